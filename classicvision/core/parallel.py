"""The one parallel map, and the chunking and progress display that go with it."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def worker_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def chunks(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into slices of at most `size` items."""
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar on a terminal once the loop has run for a second."""
    if label is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=1, leave=False)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """Apply `function` to every item on all cores, keeping the order.

    Workers are threads, each with a single-threaded BLAS. A lone item keeps the threaded BLAS,
    and a map inside a worker runs in that worker.
    """
    if len(items) <= 1 or getattr(_thread, "is_worker", False):
        return [function(item) for item in items]
    with (
        _thread_pools(len(sys.modules)).limit(limits=1),
        ThreadPoolExecutor(worker_count(), initializer=_become_worker) as pool,
    ):
        try:
            return list(progress(pool.map(function, items), label, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)


def _become_worker() -> None:
    _thread.is_worker = True


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    # Finding the BLAS libraries takes milliseconds, and only an import can add one.
    return ThreadpoolController()
