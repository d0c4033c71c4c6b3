"""Marks our inner loops for Numba, which is imported only when one of them is called."""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, cast


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on the first call. The code releases the GIL, and divides by zero as NumPy does."""
    return cast(Function, JitFunction(function, fastmath=False))


def vectorised[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, but sums may be reordered, and no value may be infinite or NaN."""
    return cast(Function, JitFunction(function, fastmath=True))


class JitFunction:
    """A function that Numba compiles on demand. Python and other such functions can call it."""

    def __init__(self, function: Callable[..., Any], fastmath: bool) -> None:
        self.function, self.name = function, function.__qualname__
        self.options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._entry_point(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.name

    @cached_property
    def callee(self) -> Any:
        """For calls from other compiled code, which is cached with this function inside it."""
        # Unless it is inlined, there are two copies that round differently: the process that
        # compiles runs the callee's own, and later ones run that in the cached caller.
        return _numba().njit(forceinline=True, **self.options)(self.function)

    @cached_property
    def _entry_point(self) -> Callable[..., Any]:
        """For calls from Python. The machine code is kept on disk for later processes."""
        # Numba notices edits to the function's own file only. It names the cache after the
        # function, so a digest in the name covers the callees' files and the options above.
        files = sorted({__file__, *_callee_files(self.function)})
        digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files))
        self.function.__qualname__ = f"{self.name}_{digest.hexdigest()[:12]}"
        try:
            return _numba().njit(cache=True, **self.options)(self.function)
        except RuntimeError:
            # There is no folder that Numba can write to, so every process compiles.
            return _numba().njit(**self.options)(self.function)


@cache
def _numba() -> Any:
    """Import Numba, and tell it what a `JitFunction` is when compiled code calls one."""
    import numba
    from numba.extending import typeof_impl

    typeof_impl.register(JitFunction, lambda function, _: numba.typeof(function.callee))
    return numba


def _callee_files(function: Callable[..., Any]) -> set[str]:
    """The files of the compiled functions that this one could reach, directly or through others."""
    files, waiting = set(), [function]
    while waiting:
        caller = waiting.pop()
        if caller.__code__.co_filename not in files:
            files.add(caller.__code__.co_filename)
            names = list(caller.__globals__.values())
            waiting += [one.function for one in names if isinstance(one, JitFunction)]
    return files
