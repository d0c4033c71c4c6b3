import multiprocessing
import shutil
import time

import numpy as np
import pytest
from helpers import blobs

from classicvision.core import memory
from classicvision.core.errors import InputError
from classicvision.core.parallel import (
    JOBS_AHEAD_A_WORKER,
    parallel_map,
    parallel_stream,
    worker_count,
)
from classicvision.models import KernelRidgeClassifier, KernelSVC, NearestNeighbours, SVMForest
from classicvision.models.kernel_ridge import solver
from classicvision.reduction import PCA, FisherLDA
from classicvision.study.feature_sets import write_matrix


@pytest.fixture
def container_of(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", tmp_path / "memory.max")
    return lambda limit: memory.CONTAINER_LIMIT.write_text(f"{limit}\n")


@pytest.mark.parametrize(
    "method", [KernelRidgeClassifier, KernelSVC, NearestNeighbours, SVMForest, PCA, FisherLDA]
)
def test_a_job_that_cannot_fit_is_refused_with_a_setting_to_change(container_of, method):
    X, y = blobs(0, 300, 100)
    container_of(100_000)
    with pytest.raises(InputError, match=r"this machine has .* (per_class|size)"):
        method().fit(X, y)
    container_of("max")
    method().fit(X, y)


def test_kernel_ridge_recomputes_a_matrix_that_the_machine_cannot_hold(container_of, monkeypatch):
    monkeypatch.setattr(solver, "MOST_DIRECT_ROWS", 0)
    X, y = blobs(0, 1200)
    expected = KernelRidgeClassifier().fit(X, y).coefficients_
    container_of(1_500_000)
    np.testing.assert_array_equal(KernelRidgeClassifier().fit(X, y).coefficients_, expected)


def test_features_that_would_overfill_the_disk_are_refused(tmp_path):
    rows = shutil.disk_usage(tmp_path).total
    with pytest.raises(InputError, match="dvc gc"):
        write_matrix(tmp_path / "features.npy", rows, [np.zeros((1, 1))])


def test_a_stream_runs_only_a_little_ahead_of_its_reader():
    started = []
    stream = parallel_stream(started.append, range(10_000))
    next(stream)
    time.sleep(0.1)
    assert len(started) <= JOBS_AHEAD_A_WORKER * worker_count() + 1
    assert len(list(stream)) == 9_999


def test_no_job_outlives_a_map_that_failed():
    finished = []

    def job(item):
        time.sleep(0.02 + 0.05 * item)
        finished.append(1 / item)

    with pytest.raises(ZeroDivisionError):
        parallel_map(job, range(10_000))
    count = len(finished)
    time.sleep(0.3)
    assert len(finished) == count <= worker_count()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_has_threads_of_its_own():
    assert parallel_map(abs, range(-50, 0))[0] == 50
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parallel_map, (abs, [-1, -2])).get(timeout=20) == [1, 2]
