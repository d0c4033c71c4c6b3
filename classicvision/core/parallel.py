"""The one parallel map, and the chunking and progress display that go with it."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache
from math import ceil
from typing import Any, TypeVar
from weakref import WeakSet

from threadpoolctl import ThreadpoolController

from classicvision.core.cgroups import cpu_limit
from classicvision.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Any], Future[Any]]

SCHEDULER_VARIABLE = "CLASSICVISION_SCHEDULER"
THREADS_VARIABLE = "CLASSICVISION_THREADS"
# What OpenMP, OpenBLAS, MKL, Accelerate and OpenCV read as they start.
LIBRARY_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
JOBS_AHEAD_A_WORKER = 4

_thread = threading.local()
_blas_lock = threading.RLock()


def worker_count() -> int:
    """`CLASSICVISION_THREADS`, or else the cores that this process may use."""
    stated = os.environ.get(THREADS_VARIABLE)
    if not stated:
        return ceil(min(_visible_cores(), _cpu_limit()))
    if not stated.isdecimal() or int(stated) == 0:
        raise InputError(f"{THREADS_VARIABLE} is {stated!r}. Set it to 1 or more, or unset it.")
    return int(stated)


def limit_libraries() -> None:
    """Hold BLAS, OpenMP and OpenCV to `worker_count` threads for the rest of this process.

    By themselves, they start a thread for every core that they can see.
    """
    workers = worker_count()
    if workers < _visible_cores():
        for variable in LIBRARY_VARIABLES:
            os.environ.setdefault(variable, str(workers))
        for library in ThreadpoolController().lib_controllers:
            library.set_num_threads(min(workers, library.num_threads))


def chunks(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size` items."""
    size = max(1, size)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar on a terminal once the loop has run for a second."""
    if label is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=1, leave=False)


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    label: str | None = None,
    **where: bool,
) -> list[Result]:
    """All the results of `parallel_stream`."""
    return list(parallel_stream(function, items, label, **where))


def parallel_stream(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    label: str | None = None,
    *,
    portable: bool = False,
    threaded: bool = True,
) -> Iterator[Result]:
    """Yield `function` of every item in order, computing a few results ahead on all cores.

    Workers are threads, each with a single-threaded BLAS. A lone item keeps the threaded BLAS, and
    a map inside a worker runs in that worker. Jobs that use every core by themselves turn
    `threaded` off. `portable` jobs, which share no memory or file with their caller, go to the
    cluster if the environment names one.
    """
    if len(items) <= 1 or getattr(_thread, "is_worker", False):
        return map(function, items)
    if portable and (address := os.environ.get(SCHEDULER_VARIABLE)):
        from classicvision.core.cluster import cluster_pool

        results = _in_order(cluster_pool(address, function), items)
    else:
        results = _in_order(_thread_pool(function), items) if threaded else map(function, items)
    return iter(progress(results, label, len(items)))


def become_worker() -> None:
    _thread.is_worker = True


def single_blas() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread, from now until the returned context ends.

    Loops that mix NumPy and SciPy need this too: each one's idle BLAS threads slow the other's.
    """
    return _limit_to_one(_blas_libraries(len(sys.modules)))


def _limit_to_one(blas: ThreadpoolController) -> ExitStack:
    undo = ExitStack()
    with _blas_lock:
        # A library that another thread has limited is left alone. Restoring the limit that we
        # found, after that thread has lifted it, would leave it in place for good.
        threaded = [library.filepath for library in blas.lib_controllers if library.num_threads > 1]
        if threaded:
            limit = blas.select(filepath=threaded).limit(limits=1)
            undo.callback(_restore, limit)
    return undo


def _restore(limit: Any) -> None:
    with _blas_lock:
        limit.restore_original_limits()


def _visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


# Solvers ask for the worker count thousands of times.
_cpu_limit = cache(cpu_limit)


def _in_order(
    pool: AbstractContextManager[tuple[Submit, int]], items: Iterable[Any]
) -> Iterator[Any]:
    with pool as (submit, workers):
        pending: deque[Future[Any]] = deque()
        for item in items:
            pending.append(submit(item))
            if len(pending) > JOBS_AHEAD_A_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _thread_pool(function: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
    workers = worker_count()
    executor = _executor(workers, os.getpid())
    blas = _blas_libraries(len(sys.modules))
    started: WeakSet[Future[Any]] = WeakSet()

    def job(item: Any) -> Any:
        # MKL's limit, unlike OpenBLAS's, holds only in the thread that set it.
        with _limit_to_one(blas):
            return function(item)

    def submit(item: Any) -> Future[Any]:
        future = executor.submit(job, item)
        started.add(future)
        return future

    with _limit_to_one(blas):
        try:
            yield submit, workers
        finally:
            wait([future for future in started if not future.cancel()])


@lru_cache(maxsize=1)
def _executor(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads outlive a map, since solvers make thousands of short ones. A fork gets its own."""
    return ThreadPoolExecutor(workers, initializer=become_worker)


@lru_cache(maxsize=1)
def _blas_libraries(modules_loaded: int) -> ThreadpoolController:
    # Finding the BLAS libraries takes milliseconds, and only an import can add one.
    return ThreadpoolController().select(user_api="blas")
