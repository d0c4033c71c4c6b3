"""How many threads there are, and what keeps their number from changing a result.

BLAS rounds differently when it splits a product between threads of its own. So it gets one, and we
share work between ours in pieces that are the same on every machine.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache
from math import ceil
from typing import cast

from threadpoolctl import ThreadpoolController

from classicvision.core.cgroups import cpu_limit
from classicvision.core.errors import InputError

THREADS_VARIABLE = "CLASSICVISION_THREADS"
# What OpenBLAS and Accelerate read as they start. PyTorch obeys MKL's variable, so that stays.
BLAS_VARIABLES = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
LIBRARY_VARIABLES = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")

_thread = threading.local()
_blas_lock = threading.RLock()
_blas_users = _blas_searched_at = 0
_blas_limits = ExitStack()


def worker_count() -> int:
    """`CLASSICVISION_THREADS`, or else the cores that this process may use."""
    stated = os.environ.get(THREADS_VARIABLE)
    if not stated:
        return ceil(min(_visible_cores(), _cpu_limit()))
    if not stated.isdecimal() or int(stated) == 0:
        raise InputError(f"{THREADS_VARIABLE} is {stated!r}. Set it to 1 or more, or unset it.")
    return int(stated)


def become_worker() -> None:
    _thread.is_worker = True


def is_worker() -> bool:
    return getattr(_thread, "is_worker", False)


def start_blas_alone() -> None:
    """Have each BLAS that this process is yet to load start no threads, which would only spin."""
    os.environ.update(dict.fromkeys(BLAS_VARIABLES, "1"))


def limit_libraries() -> None:
    """Hold OpenMP and OpenCV to `worker_count` threads. They would start one for every core."""
    workers = worker_count()
    if workers < _visible_cores():
        for variable in LIBRARY_VARIABLES:
            os.environ.setdefault(variable, str(workers))


@contextmanager
def single_blas(after_import: bool = False) -> Iterator[None]:
    """Give BLAS one thread, until the last of any overlapping uses ends.

    SciPy has a BLAS of its own, so code that imports it enters this again with `after_import`.
    """
    global _blas_users, _blas_searched_at
    with _blas_lock:
        # Finding the libraries takes milliseconds, and only an import can add one.
        if after_import or not _blas_users:
            _blas_searched_at = len(sys.modules)
        blas = _blas_libraries(_blas_searched_at)
        threaded = [library.filepath for library in blas.lib_controllers if library.num_threads > 1]
        if threaded:
            with _changing_limits():
                limit = blas.select(filepath=threaded).limit(limits=1)
            _blas_limits.callback(limit.restore_original_limits)
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                with _changing_limits():
                    _blas_limits.close()


def _changing_limits() -> AbstractContextManager[object]:
    """A limit on no library, whose end lets other threads change the limits again.

    threadpoolctl ignores every other thread until the one that last set a limit leaves a `with`.
    """
    libraries = _blas_libraries(_blas_searched_at).select(filepath=[])
    return cast(AbstractContextManager[object], libraries.limit(limits=None))


def _visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


# Solvers ask for the worker count thousands of times.
_cpu_limit = cache(cpu_limit)


@lru_cache(maxsize=1)
def _blas_libraries(modules_loaded: int) -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
