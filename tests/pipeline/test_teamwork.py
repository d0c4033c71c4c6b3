"""One person runs and pushes; others pull, change, and review."""

import shutil
from pathlib import Path

import pytest
from helpers import (
    ROOT,
    commit,
    digit_images,
    make_study,
    refusal,
    run,
    save_image,
    set_param,
    small_params,
    stages_run,
)
from moto.server import ThreadedMotoServer

from classicvision.report.markdown import code

PARAMS = small_params(
    features={"hog": {"method": "hog", "cell": 4}, "pixels": {"method": "pixels"}},
    experiments={
        "hog_knn": {"features": "hog", "method": "knn", "k": 5},
        "pixels_knn": {"features": "pixels", "method": "knn", "k": 5},
    },
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("team") / "study", PARAMS)
    run(study, "dvc", "repro")
    commit(study)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "a"))


@pytest.fixture(params=["folder", "s3"])
def remote(request, study, tmp_path):
    if request.param == "folder":
        yield run(study, "dvc", "remote", "add", "--default", "team", tmp_path / "shared")
        return
    import s3fs

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    s3fs.S3FileSystem(endpoint_url=address).mkdir("bucket")
    run(study, "dvc", "remote", "add", "--default", "team", "s3://bucket/study")
    yield run(study, "dvc", "remote", "modify", "team", "endpointurl", address)
    server.stop()


def clone(study, name):
    run(study.parent, "git", "clone", study, f"elsewhere/{name}")
    return study.parent / "elsewhere" / name


def test_sharing_a_cache(study, remote, tmp_path):
    commit(study)
    run(study, "dvc", "push")
    everything = clone(study, "b")
    run(everything, "dvc", "pull")
    assert run(everything, "dvc", "status", "--json").stdout.strip() == "{}"
    assert stages_run(run(everything, "dvc", "repro")) == []
    seven = save_image(tmp_path / "seven.png", digit_images(8)[0][7])
    assert "seven.png,7," in run(everything, "classicvision", "predict", "best", seven).stdout

    little = clone(study, "c")
    set_param(little, "experiments.hog_knn.k", 1)
    run(little, "dvc", "pull", "evaluate", "evaluate_bow", "curve")
    result = run(little, "dvc", "repro", "--pull", "--allow-missing")
    assert stages_run(result) == ["check", "train@hog_knn", "evaluate@hog_knn", "report"]
    assert [path.name for path in little.glob("data/features/*")] == ["hog"]
    assert [path.name for path in little.glob("data/models/*")] == ["hog_knn.npz"]
    assert "| paired" in run(little, "classicvision", "compare", "HEAD").stdout


def verdict_row(output, name):
    [row] = [line for line in output.splitlines() if line.startswith(f"| `{name}`")]
    return [cell.strip() for cell in row.split("|")[-3:-1]]


def test_review(study):
    gates = ("--fail-on-regression", "--fail-on-stale")
    assert "No result changed" in run(study, "classicvision", "compare", "HEAD", *gates).stdout
    set_param(study, "experiments.hog_knn.k", 9)
    set_param(study, "experiments.pixels_knn.k", 900)
    run(study, "dvc", "repro")
    commit(study)
    for folder, evidence in ((study, "paired"), (clone(study, "no-cache"), "counts")):
        result = run(folder, "classicvision", "compare", "HEAD~1", *gates, check=False)
        assert verdict_row(result.stdout, "pixels_knn") == [evidence, "**worse**"]
        assert verdict_row(result.stdout, "hog_knn") == [evidence, "within noise"]
        assert "`experiments.hog_knn.k`" in result.stdout
        assert (result.returncode, "stale" in result.stdout) == (1, False)

    set_param(folder, "experiments.hog_knn.k", 3)
    result = run(folder, "classicvision", "compare", "HEAD", "--fail-on-stale", check=False)
    assert (result.returncode, "is stale" in result.stdout) == (1, True)
    assert "no revision 'nowhere'" in refusal(folder, "classicvision", "compare", "nowhere")


def test_different_test_sets_are_not_compared(study):
    set_param(study, "dataset.seed", 1)
    run(study, "dvc", "repro", "evaluate@hog_knn")
    output = run(study, "classicvision", "compare", "HEAD", "--fail-on-regression").stdout
    assert verdict_row(output, "hog_knn") == ["", "test sets differ"]


def test_text_cannot_break_out_of_a_markdown_cell():
    assert code("a|b\n`<b>`") == "`` a\\|b `<b>` ``"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_is_valid():
    assert run(ROOT, "actionlint", ".github/workflows/review.yml").stdout == ""
