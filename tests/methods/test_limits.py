import multiprocessing
import os
import shutil
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, blobs, run
from threadpoolctl import ThreadpoolController

from classicvision.core import cgroups, memory, threads
from classicvision.core.errors import InputError
from classicvision.core.parallel import (
    JOBS_AHEAD_A_WORKER,
    parallel_map,
    parallel_stream,
)
from classicvision.core.threads import single_blas, worker_count
from classicvision.models import KernelRidgeClassifier, KernelSVC, NearestNeighbours, SVMForest
from classicvision.models.kernel_ridge import solver
from classicvision.reduction import PCA, FisherLDA
from classicvision.workflow.feature_sets import write_matrix


@pytest.fixture
def control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.fixture
def container_of(control_groups):
    return lambda limit: control_groups({"membership": "0::/", "memory.max": limit})


NESTED_V2 = {
    "membership": "0::/batch/job/step",
    "batch/cpu.max": "400000 100000",
    "batch/job/cpu.max": "150000 100000",
    "batch/job/step/cpu.max": "max 100000",
    "batch/memory.max": 5000,
    "batch/job/step/memory.max": "max",
    "batch/other/memory.max": 1,
}
NESTED_V1 = {
    "membership": "4:memory:/batch/job\n3:cpuset:/other\n2:cpu,cpuacct:/batch/job\n0::/",
    "cpu/batch/cpu.cfs_quota_us": 75000,
    "cpu/batch/cpu.cfs_period_us": 50000,
    "cpu/batch/job/cpu.cfs_quota_us": -1,
    "cpu/batch/job/cpu.cfs_period_us": 100000,
    "memory/batch/memory.limit_in_bytes": 2**63 - 4096,
    "memory/batch/job/memory.limit_in_bytes": 5000,
}
# A container sees its own group at the root of the mount, whatever its path on the host.
CONTAINER_V1 = {
    "membership": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
    "cpu/cpu.cfs_quota_us": 150000,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 5000,
}


@pytest.mark.parametrize("files", [NESTED_V2, NESTED_V1, CONTAINER_V1])
def test_the_tightest_enclosing_control_group_sets_the_limits(control_groups, files, monkeypatch):
    monkeypatch.delenv(threads.THREADS_VARIABLE, raising=False)
    monkeypatch.setattr(threads, "_cpu_limit", cgroups.cpu_limit)
    monkeypatch.setattr(threads, "_visible_cores", lambda: 64)
    assert worker_count() == 64
    control_groups(files)
    assert (worker_count(), memory.machine_bytes()) == (2, 5000)


@pytest.mark.parametrize("used", ["anon", "total_rss"])
def test_memory_that_a_groups_other_processes_hold_is_not_free(control_groups, monkeypatch, used):
    plenty = SimpleNamespace(total=10**13, available=10**13)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: plenty)
    group = {"membership": "0::/job", "memory.max": 10**12}
    control_groups(group | {"memory.stat": f"file {9 * 10**11}\n{used} 0"})
    memory.require_memory(5 * 10**11, "The job")
    control_groups({"memory.stat": f"file 0\n{used} {9 * 10**11}"})
    with pytest.raises(InputError, match="GB are free"):
        memory.require_memory(5 * 10**11, "The job")


def test_a_busy_machine_refuses_a_job_but_keeps_its_budget(control_groups, monkeypatch):
    busy = SimpleNamespace(total=10**13, available=10**9)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: busy)
    with pytest.raises(InputError, match="Close other programs"):
        memory.require_memory(10**12, "The job")
    assert memory.budget_bytes(None) == busy.total // 2


def test_a_variable_sets_the_number_of_threads(monkeypatch):
    monkeypatch.setenv(threads.THREADS_VARIABLE, "5")
    together = threading.Barrier(5, timeout=20)

    def meet(_):
        together.wait()
        return threading.get_ident()

    assert len(set(parallel_map(meet, range(20)))) == 5
    monkeypatch.setenv(threads.THREADS_VARIABLE, "many")
    with pytest.raises(InputError, match="CLASSICVISION_THREADS"):
        worker_count()


def test_libraries_keep_to_the_number_of_threads(tmp_path):
    script = (
        "import threadpoolctl; from classicvision.core import program;"
        "program.as_program().__enter__(); import numpy, cv2;"
        "print({cv2.getNumThreads(), *(p['num_threads'] for p in threadpoolctl.threadpool_info())})"
    )
    result = run(tmp_path, sys.executable, "-c", script, env={threads.THREADS_VARIABLE: "1"})
    assert result.stdout == "{1}\n"


def test_blas_has_one_thread_until_the_last_overlapping_use_ends():
    blas = ThreadpoolController().select(user_api="blas")
    before = [library.num_threads for library in blas.lib_controllers]
    if max(before, default=1) == 1:
        pytest.skip("BLAS has one thread")
    second_started, first_ended = threading.Event(), threading.Event()

    def second():
        with single_blas():
            second_started.set()
            first_ended.wait(20)
            seen.extend(library.num_threads for library in blas.lib_controllers)

    seen, thread = [], threading.Thread(target=second)
    with single_blas():
        thread.start()
        second_started.wait(20)
    first_ended.set()
    thread.join()
    assert set(seen) == {1}
    assert [library.num_threads for library in blas.lib_controllers] == before


def test_a_blas_with_a_limit_for_each_thread_is_limited_in_the_workers(monkeypatch):
    class PerThread(threading.local):
        filepath, num_threads = "mkl", 8

    library = PerThread()

    def limit(limits):
        library.num_threads = limits
        return SimpleNamespace(restore_original_limits=vars(library).clear)

    blas = SimpleNamespace(lib_controllers=[library], limit=limit)
    nothing = ThreadpoolController().select(filepath=[])
    blas.select = lambda filepath: blas if filepath else nothing
    monkeypatch.setattr(threads, "_blas_libraries", lambda _: blas)
    assert set(parallel_map(lambda _: library.num_threads, range(9))) == {1}
    assert library.num_threads == 8


def test_an_install_that_numba_cannot_write_to_predicts(tmp_path):
    # Nobody, not even root, can make a folder where a file is.
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "classicvision", tmp_path / "classicvision", ignore=ignore)
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    script = (
        "import numpy as np; from classicvision.models import NearestNeighbours;"
        "X = np.eye(2); print(NearestNeighbours(k=1).fit(X, np.array([4, 7])).predict(X))"
    )
    assert run(tmp_path, sys.executable, "-c", script, env=nowhere).stdout == "[4 7]\n"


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
    expected = KernelRidgeClassifier().fit(X, y).dual_coef_
    container_of(1_500_000)
    np.testing.assert_array_equal(KernelRidgeClassifier().fit(X, y).dual_coef_, expected)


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
