"""A run that is disturbed in every stage ends with the same files as an undisturbed one."""

from pathlib import Path

import archives
import pytest
from helpers import make_study, metrics, run, small_params, stages_run

from classicvision.datasets import scenes

STAGES = (
    "check download prepare extract vocabulary reduce novelty train evaluate review illustrate "
    "report"
)
PARAMS = small_params(
    dataset={"name": "scenes", "path": "data/raw", "size": 16},
    reductions={"pca": {"features": "hog", "method": "pca", "components": 3}},
    experiments={"knn": {"features": "pca", "method": "knn"}},
)
PARAMS["vocabulary"] |= {"sizes": [4], "models": {}}
PARAMS["vocabulary"]["encoder"]["descriptor"] = {"method": "colour", "bin_sizes": [2]}


def outputs(study):
    """Every finished file. Scratch files, and everything in scratch folders, start with a dot."""
    paths = [
        path for folder in ("data", "metrics", "reports") for path in (study / folder).rglob("*")
    ]
    names = [path.relative_to(study) for path in paths if path.is_file()]
    return {name: (study / name).read_bytes() for name in names if "/." not in name.as_posix()}


@pytest.fixture
def environment(publisher, tmp_path):
    archives.scenes(tmp_path / "tree", {"train": 4, "test": 1})
    source = archives.publish(
        scenes.SOURCE, tmp_path / "tree", publisher.folder, [["train", "test"]]
    )
    saboteur = Path(__file__).with_name("saboteur")
    return {"PYTHONPATH": str(saboteur), "ARCHIVE_CHECKSUM": source.archives[0].checksum}


def test_recovery(environment, publisher, tmp_path):
    calm, disturbed = (make_study(tmp_path / name, PARAMS) for name in ("calm", "disturbed"))
    own_cache = {"CLASSICVISION_CACHE": str(tmp_path / "calm-cache")}
    run(calm, "dvc", "repro", env=environment | own_cache)
    expected = outputs(calm)

    def fail(stage, **fault):
        result = run(disturbed, "dvc", "repro", env=environment | fault, check=False)
        assert result.returncode != 0
        assert "Traceback" not in result.stderr
        assert stages_run(result)[-1].partition("@")[0] == stage
        assert outputs(disturbed).items() <= expected.items()
        return result

    for stage in STAGES.split():
        if stage == "download":
            publisher.faults += ["cut", "cut", "corrupt"]
            assert "wrong checksum" in fail(stage).stderr
        assert "File too large" in fail(stage, FAULT="FULL_DISK", FAULT_STAGE=stage).stderr
        for fault in ("SIGINT", "SIGKILL"):
            assert len(stages_run(fail(stage, FAULT=fault, FAULT_STAGE=stage))) == 1

    assert stages_run(run(disturbed, "dvc", "repro", env=environment)) == ["report"]
    assert metrics(disturbed) == metrics(calm) != {}
    assert outputs(disturbed) == expected
    assert (disturbed / "dvc.lock").read_text() == (calm / "dvc.lock").read_text()
