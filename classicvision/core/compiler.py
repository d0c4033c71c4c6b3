"""Compiles kernels with Numba, and keeps their machine code between processes.

The cache extends classes that Numba does not document, so pyproject.toml bounds its version.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

# Its annotations lack the options that leave out wrappers.
_njit: Any = numba.njit


def entry_point(function: Callable[..., Any], options: dict[str, Any], files: list[str]) -> Any:
    """For calls from Python. `files` hold the kernels of other modules that it may call."""
    dispatcher = _njit(no_cfunc_wrapper=True, **options)(function)
    # Without a folder that it can write to, Numba compiles in every process.
    with suppress(RuntimeError):
        dispatcher._cache = _QuickCache(function, files)
    return dispatcher


def callee(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """For calls from another kernel, which need no wrapper and are cached as part of it."""
    # Unless it is inlined, there are two copies that round differently: the process that compiles
    # runs the callee's own, and later ones run that in the cached caller.
    inlined = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return _njit(**inlined, **options)(function)


class _CodeOnly(CompileResultCacheImpl):
    def reduce(self, result: Any) -> tuple[Any, ...]:
        # To restore a callee's environment, Numba imports its module. Most hold nothing.
        *code, environments = super().reduce(result)
        return (*code, tuple(environment for environment in environments if environment.consts))


class _QuickCache(FunctionCache):
    """Numba's cache, but it loads code without the compiler, and notices edits to other files."""

    _impl_class = _CodeOnly

    def __init__(self, function: Callable[..., Any], files: list[str]) -> None:
        super().__init__(function)
        sources = (Path(file).read_bytes() for file in (__file__, *files))
        self.digest = hashlib.sha256(b"".join(sources)).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The parent first imports all that Numba can compile, and SciPy, which takes longer than
        # most stages. Finished code needs only the runtime that allocates arrays.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), self.digest)
