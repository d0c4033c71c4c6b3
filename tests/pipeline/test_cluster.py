"""A cluster of worker processes, on loopback, gives the files that threads give."""

import threading
import time

import pytest
from distributed import Client, LocalCluster
from helpers import make_study, refusal, run, small_params

from classicvision.core import cluster as cluster_module
from classicvision.core.cluster import SCHEDULER_VARIABLE
from classicvision.core.errors import InputError
from classicvision.core.parallel import parallel_map

PARAMS = small_params(
    experiments={
        "svm": {"features": "hog", "method": "svm", "C": [0.1, 10]},
        "forest": {"features": "bow10", "method": "forest", "trees": 8},
    }
)
PARAMS["vocabulary"] |= {"sizes": [10], "models": {}}


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kill_a_busy_worker(client, killed, stop):
    scheduler = client.cluster.scheduler
    while not stop.is_set():
        for nanny in client.cluster.workers.values():
            worker = scheduler.workers.get(nanny.worker_address)
            if worker and any(task.key.startswith("_run") for task in list(worker.processing)):
                nanny.process.process._process.kill()
                return killed.set()
        time.sleep(0.002)


def test_same_outputs_as_threads_though_a_worker_is_killed(client, tmp_path):
    threads, spread = (make_study(tmp_path / name, PARAMS) for name in ("threads", "spread"))
    run(threads, "dvc", "repro", "evaluate")
    killed, stop = threading.Event(), threading.Event()
    threading.Thread(target=kill_a_busy_worker, args=[client, killed, stop], daemon=True).start()
    before = client.run(lambda dask_worker: dask_worker.id)
    run(spread, "dvc", "repro", "evaluate", env={SCHEDULER_VARIABLE: client.scheduler.address})
    stop.set()
    assert killed.is_set()
    assert client.run(lambda dask_worker: dask_worker.id) != before
    # Two chunks each to extract and encode, two candidates, seven batches of class pairs and
    # eight trees.
    assert client.cluster.scheduler.task_prefixes["run"].state_counts["memory"] >= 21
    assert (spread / "dvc.lock").read_text() == (threads / "dvc.lock").read_text()


def test_a_worker_with_other_code_is_refused(client, monkeypatch):
    monkeypatch.setenv(SCHEDULER_VARIABLE, client.scheduler.address)
    assert parallel_map(abs, range(-30, 0), portable=True) == list(range(30, 0, -1))
    monkeypatch.setattr(cluster_module, "_code_digest", lambda: "edited")
    with pytest.raises(InputError, match="other classicvision code"):
        parallel_map(abs, [1, 2], portable=True)


def test_a_mistyped_address_is_named(tmp_path):
    study = make_study(tmp_path / "study", PARAMS)
    message = refusal(study, "env", f"{SCHEDULER_VARIABLE}=tpc://127.0.0.1", "dvc", "repro")
    assert f"{SCHEDULER_VARIABLE} is tpc://127.0.0.1" in message
