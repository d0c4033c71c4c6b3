"""The one parallel map, and the chunking and progress display that go with it."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any
from weakref import WeakSet

from classicvision.core.cluster import SCHEDULER_VARIABLE, Submit, cluster_pool
from classicvision.core.threads import become_worker, is_worker, single_blas, worker_count

JOBS_AHEAD_A_WORKER = 4

# In a thread of `side_by_side`, `given_up` is set once another job has failed, or on Ctrl-C.
_thread = threading.local()


def chunks(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size` items."""
    size = max(1, size)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def progress[Item](
    items: Iterable[Item], label: str | None, total: int | None = None
) -> Iterable[Item]:
    """Show a progress bar on a terminal once the loop has run for a second."""
    if label is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=1, leave=False)


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    label: str | None = None,
    **where: bool,
) -> list[Result]:
    """All the results of `parallel_stream`."""
    return list(parallel_stream(function, items, label, **where))


def parallel_stream[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    label: str | None = None,
    *,
    portable: bool = False,
    threaded: bool = True,
) -> Iterator[Result]:
    """Yield `function` of every item in order, computing a few results ahead on all cores.

    Workers are threads, and a map inside a worker runs in that worker. Jobs that use every core by
    themselves turn `threaded` off. `portable` jobs, which share no memory or file with their
    caller, go to the cluster if the environment names one.
    """
    job = single_blas()(function)
    if len(items) <= 1 or is_worker():
        return map(job, items)
    if portable and (address := os.environ.get(SCHEDULER_VARIABLE)):
        results = _in_order(cluster_pool(address, function), items)
    else:
        results = _in_order(_thread_pool(job), items) if threaded else map(job, items)
    return iter(progress(results, label, len(items)))


def side_by_side[Result](jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run long jobs that make parallel maps of their own, so that each fills the others' gaps."""
    if len(jobs) <= 1 or is_worker():
        return [job() for job in jobs]
    given_up = threading.Event()

    @single_blas()
    def run(job: Callable[[], Result]) -> Result:
        _thread.given_up = given_up
        return job()

    executor = ThreadPoolExecutor(worker_count())
    try:
        return list(executor.map(run, jobs))
    finally:
        given_up.set()
        executor.shutdown(cancel_futures=True)


def _in_order(
    pool: AbstractContextManager[tuple[Submit, int]], items: Iterable[Any]
) -> Iterator[Any]:
    with pool as (submit, workers):
        pending: deque[Future[Any]] = deque()
        for item in items:
            if hasattr(_thread, "given_up") and _thread.given_up.is_set():
                raise CancelledError
            pending.append(submit(item))
            if len(pending) > JOBS_AHEAD_A_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _thread_pool(function: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
    workers = worker_count()
    executor = _executor(workers, os.getpid())
    started: WeakSet[Future[Any]] = WeakSet()

    def submit(item: Any) -> Future[Any]:
        future = executor.submit(function, item)
        started.add(future)
        return future

    try:
        yield submit, workers
    finally:
        wait([future for future in started if not future.cancel()])


@lru_cache(maxsize=1)
def _executor(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads outlive a map, since solvers make thousands of short ones. A fork gets its own."""
    return ThreadPoolExecutor(workers, initializer=become_worker)
