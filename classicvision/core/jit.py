"""Marks our inner loops for Numba, which is imported only when one of them is called."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on the first call. The code releases the GIL, and divides by zero as NumPy does."""
    return cast(Function, Kernel(function, fastmath=False))


def vectorised(function: Function) -> Function:
    """As `compiled`, but sums may be reordered, and no value may be infinite or NaN."""
    return cast(Function, Kernel(function, fastmath=True))


class Kernel:
    """A function that Python and other kernels can call."""

    def __init__(self, function: Callable[..., Any], fastmath: bool) -> None:
        self.function = function
        self.options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._entry_point(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def _entry_point(self) -> Callable[..., Any]:
        from classicvision.core.compiler import entry_point

        return entry_point(self.function, self.options, self._imported_files())

    @cached_property
    def _callee(self) -> Any:
        from classicvision.core.compiler import callee

        return callee(self.function, self.options)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it compiles a kernel that calls this one."""
        return self._callee._numba_type_

    def _imported_files(self) -> list[str]:
        """The other files whose kernels this one's module has imported."""
        kernels = (one for one in self.function.__globals__.values() if isinstance(one, Kernel))
        files = {kernel.function.__code__.co_filename for kernel in kernels}
        return sorted(files - {self.function.__code__.co_filename})
