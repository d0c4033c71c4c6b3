"""Runs the parallel map's portable jobs on a dask.distributed cluster."""

import atexit
import hashlib
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from classicvision.core.errors import InputError
from classicvision.core.threads import become_worker, single_blas

Submit = Callable[[Any], Future[Any]]

SCHEDULER_VARIABLE = "CLASSICVISION_SCHEDULER"
PATIENCE_SECONDS = 15


@contextmanager
def cluster_pool(address: str, function: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
    """Yield a way to start `function` on an item, and the number of the cluster's threads."""
    try:
        from distributed import KilledWorker
    except ImportError:
        raise InputError(
            f"{SCHEDULER_VARIABLE} is set, which needs the dask extra. "
            "Unset it or, in classicvision's folder, run: pip install '.[dask]'"
        ) from None
    client = _connect(address)
    warnings.filterwarnings("ignore", "Sending large graph")
    # As a task, unlike as scattered data, the function outlives the workers that hold it.
    shared = client.submit(lambda: function, pure=False)
    try:
        yield (
            lambda item: client.submit(_run, shared, item, _code_digest(), pure=False),
            sum(client.nthreads().values()),
        )
    except KilledWorker:
        raise InputError(
            "One job killed several of the cluster's workers in turn. "
            "Give each worker more memory or fewer threads."
        ) from None


@cache
def _connect(address: str) -> Any:
    import asyncio

    from distributed import Client

    try:
        # In a thread of its own, since a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _knock(address)).result()
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        atexit.register(client.close)
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{SCHEDULER_VARIABLE} is {address}, but no cluster with a worker answers there "
            f"({error}). Start one, or unset the variable."
        ) from None
    return client


async def _knock(address: str) -> None:
    """A `Client` that fails to connect hangs on its way out."""
    from distributed import connect

    await (await connect(address, timeout=PATIENCE_SECONDS)).close()


def _run(function: Callable[[Any], Any], item: Any, code_digest: str) -> Any:
    if code_digest != _code_digest():
        raise InputError(
            "A worker has other classicvision code than this machine. "
            "Install the same on every worker, and restart them."
        )
    become_worker()
    with single_blas():
        return function(item)


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
