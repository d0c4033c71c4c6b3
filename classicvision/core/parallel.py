"""The one parallel map, and the chunking and progress display that go with it."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakSet

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Any], Future[Any]]

SCHEDULER_VARIABLE = "CLASSICVISION_SCHEDULER"
JOBS_AHEAD_A_WORKER = 4

_thread = threading.local()


def worker_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
    """Also for loops that mix NumPy and SciPy: each one's idle BLAS threads slow the other's."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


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
    executor = _executor(workers := worker_count(), os.getpid())
    started: WeakSet[Future[Any]] = WeakSet()

    def submit(item: Any) -> Future[Any]:
        started.add(future := executor.submit(function, item))
        return future

    with single_blas():
        try:
            yield submit, workers
        finally:
            wait([future for future in started if not future.cancel()])


@lru_cache(maxsize=1)
def _executor(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads outlive a map, since solvers make thousands of short ones. A fork gets its own."""
    return ThreadPoolExecutor(workers, initializer=become_worker)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    # Finding the BLAS libraries takes milliseconds, and only an import can add one.
    return ThreadpoolController()
