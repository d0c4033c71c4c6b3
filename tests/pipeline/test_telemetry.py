"""No library reports on the user, whichever way classicvision is started.

These tests lift the suite's own opt-outs, so they run where there is no network to reach.
"""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import class_folders, run, set_param

NO_NETWORK = ("unshare", "--map-root-user", "--net")
# A second layer this wide, on images of this size, is enough work to load ONNX Runtime.
TWO_LAYERS = {"patch_sizes": [3, 3], "atoms": [64, 256], "channels": [32, 8], "grids": [16, 2]}
KEPT_VARIABLES = ("PATH", "PYTHONPATH", "NUMBA_CACHE_DIR", "OPENBLAS_THREAD_TIMEOUT")


@pytest.fixture
def home(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("unshare cannot cut a process off from the network here")
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def as_new_user(home, folder, *command):
    kept = [f"{name}={os.environ[name]}" for name in KEPT_VARIABLES if name in os.environ]
    variables = (*kept, f"HOME={home}", "PYTHONPROFILEIMPORTTIME=1")
    return run(folder, *NO_NETWORK, "env", "-i", *variables, *command)


def others_files(home):
    """Every file in a home folder, apart from our own cache."""
    names = [path.relative_to(home) for path in home.rglob("*") if path.is_file()]
    return [name for name in names if "classicvision" not in name.parts]


def test_a_study_leaves_no_telemetry_file(home, tmp_path):
    """The study joins a repository that has DVC's own defaults, in which analytics are on."""
    images = class_folders(tmp_path / "images", {"a": 8, "b": 8})
    run(tmp_path, "git", "init", "team")
    run(tmp_path / "team", "dvc", "init")
    study = tmp_path / "team/study"
    as_new_user(
        home, tmp_path, "classicvision", "init", study, "--images", images, "--track-images"
    )
    set_param(study, "features", {"patches": {"method": "patches", "size": 96} | TWO_LAYERS})
    set_param(study, "experiments", {"knn": {"features": "patches", "method": "knn"}})
    for section in ("encodings", "combinations"):
        set_param(study, section, {})
    for command in (("dvc", "repro"), ("classicvision", "predict", "knn", images)):
        assert "onnxruntime.capi" in as_new_user(home, study, *command).stderr
    assert others_files(home) == []


def test_importing_the_package_turns_reporting_off(home, tmp_path):
    code = (
        "import classicvision.core.parallel, onnxruntime, os;"
        "print(*(name for name, value in os.environ.items() if value == '1'))"
    )
    names = as_new_user(home, tmp_path, sys.executable, "-c", code).stdout.split()
    assert {"DVC_NO_ANALYTICS", "HF_HUB_DISABLE_TELEMETRY"} < set(names)
    assert {"ORT_DISABLE_TELEMETRY", "DISABLE_SAFETENSORS_CONVERSION"} < set(names)
    assert others_files(home) == []


def test_an_onnx_runtime_that_came_first_is_told_to_stop(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("def disable_telemetry_events(): print('stopped')")
    result = run(tmp_path, sys.executable, "-c", "import onnxruntime, classicvision")
    assert result.stdout == "stopped\n"
