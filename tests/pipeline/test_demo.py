"""The demo, run once by real DVC from a wheel that is installed outside the checkout."""

import csv
import io
import json
import shutil
import site
import sys
import zlib
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
import vl_convert
from helpers import (
    ROOT,
    commit,
    digit_images,
    metrics,
    noise,
    refusal,
    run,
    save_image,
    set_param,
    stages_run,
)
from packaging.requirements import Requirement
from ruamel.yaml import YAML

import classicvision
from classicvision.core.files import read_json, write_json
from classicvision.core.spreadsheet import read_csv
from classicvision.study.study import Study

RECORDED = Path(__file__).with_name("results")
UNLEARNED = {"hog", "colour_histogram", "filter_quantiles", "orientation_field"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment whose classicvision is the wheel's; other packages are borrowed."""
    folder = tmp_path_factory.mktemp("installed")
    run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    run(folder, sys.executable, "-m", "venv", "--without-pip", "venv")
    python = folder / "venv/bin/python"
    run(
        folder,
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *folder.glob("*.whl"),
    )
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert str(packages) in run(folder, python, "-c", "import classicvision as c; print(c)").stdout
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(python.parent), prepend=":")
        yield


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    study = tmp_path_factory.mktemp("demo")
    run(study, "classicvision", "init", ".", "--study", "digits")
    assert "| `hog_pca_svm`" in run(study, "dvc", "repro").stdout
    commit(study)
    return study


@pytest.fixture
def study(demo, tmp_path):
    return Path(shutil.copytree(demo, tmp_path / "study"))


def test_the_demo_learns_and_a_second_run_does_nothing(demo):
    assert metrics(demo)["hog_pca_svm"]["accuracy"] > 0.97
    assert stages_run(run(demo, "dvc", "repro")) == []
    assert str(demo.parent) not in (demo / "dvc.lock").read_text()
    assert run(demo, "git", "status", "--porcelain").stdout == ""


def test_changing_one_setting_runs_one_experiment(study):
    result = run(study, "dvc", "exp", "run", "-S", "experiments.hog_pca_svm.C=0.01")
    assert stages_run(result) == [
        "check",
        "train@hog_pca_svm",
        "evaluate@hog_pca_svm",
        "review",
        "report",
    ]
    changes = json.loads(run(study, "dvc", "metrics", "diff", "--json").stdout)
    assert list(changes) == ["metrics/hog_pca_svm.json"]


def test_a_dangling_name_is_explained_in_a_finished_study(study):
    set_param(study, "experiments.hog_pca_svm.features", "hog_pcb")
    assert "experiments.hog_pca_svm.features: unknown feature set" in refusal(study, "dvc", "repro")


def test_exported_models_give_the_predictions_that_evaluate_wrote(demo, tmp_path):
    images, _ = digit_images()
    for name in metrics(demo):
        run(demo, "classicvision", "export", name, tmp_path / name)
        rows = read_csv(io.StringIO((demo / f"data/predictions/{name}.csv").read_text()))
        model, shown = (
            classicvision.load(tmp_path / name),
            images[[int(row["id"][6:]) for row in rows]],
        )
        expected = [row["predicted"] for row in rows]
        assert model.predict(shown).tolist() == model.pipeline.predict(shown).tolist() == expected
        scores = [float(row["score"]) for row in rows]
        np.testing.assert_allclose(model.predict_proba(shown).max(axis=1), scores, atol=2e-4)
    assert "exists" in refusal(demo, "classicvision", "export", "best", tmp_path / name)


def test_predict(demo, tmp_path):
    for index, image in enumerate(digit_images(3)[0]):
        save_image(tmp_path / f'é "{index}", [x].png', image)
    output = run(demo / "metrics", "classicvision", "predict", "best", tmp_path, "--top", 2).stdout
    header, *rows = csv.reader(io.StringIO(output))
    assert header == ["path", "label", "score"]
    assert [row[:2] for row in rows[::2]] == [
        [f'{tmp_path}/é "{i}", [x].png', str(i)] for i in range(3)
    ]
    assert float(rows[0][2]) > 0.9 > float(rows[1][2])

    (tmp_path / "z.jpg").touch()
    assert "z.jpg: empty" in refusal(demo, "classicvision", "predict", "best", tmp_path)
    result = run(demo, "classicvision", "predict", "best", tmp_path, "--skip-unreadable")
    assert (len(result.stdout.splitlines()), result.stderr[:9]) == (4, "Skipped 1")
    assert "Choose from: best, hog_pca_svm" in refusal(demo, "classicvision", "predict", "x", ".")
    assert "damaged" in refusal(demo, "classicvision", "predict", "params.yaml", tmp_path)


def test_a_study_of_another_release_says_to_upgrade(study):
    (study / "classicvision-version.txt").write_text("0.2.1\n")
    assert "Run `classicvision upgrade`" in refusal(study, "dvc", "repro")
    assert "classicvision-version.txt" in run(study, "classicvision", "upgrade").stdout
    # The run cache never stands in for `check`, which also tidies up.
    assert stages_run(run(study, "dvc", "repro")) == ["check"]
    assert "up to date" in run(study, "classicvision", "upgrade").stdout


def test_an_installed_study_depends_on_the_release_and_not_on_code(demo):
    stages = YAML().load(demo / "dvc.lock")["stages"]
    for stage in stages.values():
        others = [
            dep["path"] for dep in stage["deps"] if not dep["path"].startswith(("data/", "metrics"))
        ]
        assert others == ["classicvision-version.txt"]
    assert (
        run(demo, "classicvision", "--version").stdout
        == f"classicvision {classicvision.__version__}\n"
    )


def test_a_half_updated_model_is_refused(study):
    set_param(study, "features.hog.signed", True)
    run(study, "dvc", "repro", "extract@hog")
    assert "hog.npz is missing or out of date" in refusal(
        study, "classicvision", "export", "hog_pca_svm", "x"
    )


def test_init_overwrites_nothing_and_joins_a_repository(study):
    assert "already has" in refusal(study, "classicvision", "init", ".", "--study", "signs")
    assert "Choose from: cifar10" in refusal(study, "classicvision", "init", "new", "--study", "x")
    assert run(study, "git", "status", "--porcelain").stdout == ""
    run(study, "classicvision", "init", "second", "--study", "digits")
    assert not (study / "second/.git").exists()
    assert "second/dvc.yaml:prepare" in run(study, "dvc", "stage", "list", "--all").stdout


def test_plots_diff_renders_in_a_browser(study, page):
    set_param(study, "vocabulary.models.linear_svm.C", 0.001)
    run(study, "dvc", "repro")
    commit(study)
    run(study, "dvc", "plots", "diff", "HEAD~1", "HEAD")
    # DVC's page loads Vega from the web; here it gets a local copy.
    page.route("https://**", lambda route: route.fulfill(body=""))
    page.route(
        "https://**/vega-embed*",
        lambda route: route.fulfill(
            body=vl_convert.javascript_bundle(), content_type="text/javascript; charset=utf-8"
        ),
    )
    page.add_init_script("document.addEventListener('DOMContentLoaded', () => {})")
    page.goto((study / "dvc_plots/index.html").as_uri())
    for plot, marks in (
        ("confusion_bow20_linear_svm", ".mark-rect.role-mark path"),
        ("vocabulary", ".mark-symbol.role-mark path"),
    ):
        drawn = page.locator(f"[id*={plot}] {marks}")
        drawn.first.wait_for(state="attached", timeout=20_000)
        assert drawn.count() >= (20 if "confusion" in plot else 4)
        assert "HEAD~1" in page.locator(f"[id*={plot}] svg.marks").text_content()


NAMES = ["<b>", "=1+1", "a|b", "007", "NA", "$x^$ ${y}"]


@pytest.fixture(scope="module")
def own_study(installed, tmp_path_factory):
    """Classes with awkward names, which differ only in colour."""
    folder = tmp_path_factory.mktemp("own")
    for number, name in enumerate(NAMES):
        colour = np.unpackbits(np.uint8(number + 1))[-3:] * 190
        for index in range(6):
            image = noise([number, index], (40 + index, 50, 3)) // 4 + colour
            save_image(folder / "my photos" / name / f"{index}.jpg", image)
    before = {path: path.read_bytes() for path in folder.rglob("*.jpg")}
    said = run(folder, "classicvision", "init", "study", "--images", "my photos").stdout
    assert "36 images in 6 classes" in said
    run(folder / "study", "dvc", "repro")
    assert before == {p: p.read_bytes() for p in (folder / "my photos").rglob("*") if p.is_file()}
    return folder / "study"


def test_own_images_from_folder_to_predictions(own_study):
    output = run(own_study, "classicvision", "predict", "best", "../my photos").stdout
    rows = read_csv(io.StringIO(output))
    assert [row["label"] for row in rows] == [Path(row["path"]).parent.name for row in rows]
    assert {row["label"] for row in rows} == set(NAMES)
    assert ",=1+1" not in output + (own_study / "data/predictions/majority.csv").read_text()
    run(own_study, "classicvision", "export", "classical", "../model")
    model, red = classicvision.load(own_study / "../model"), noise(0) // 4 + np.uint8([190, 0, 0])
    assert model.predict(red).tolist() == model.pipeline.predict([red]).tolist() == ["007"]


def test_fit_gives_the_studys_model(own_study):
    images = sorted((own_study / "../my photos").glob("*/*"))
    expected, fitted = Study(own_study).model("classical"), classicvision.fit(images[0].parents[1])
    assert list(fitted.steps) == list(expected.steps)
    np.testing.assert_array_equal(fitted.predict_proba(images), expected.predict_proba(images))


@pytest.mark.parametrize("fixture", ["demo", "own_study"])
def test_results_change_only_with_the_results_version(fixture, request, tmp_path):
    """Stages do not depend on core/, study/, store/ or export/. If an edit there fails this test,
    raise classicvision/results-version.txt, which makes every stage stale, and record the results.
    """
    study = Study(request.getfixturevalue(fixture))
    split, sizes = study.split, {}
    for name in study.params.feature_sets:
        sizes[name] = float(np.abs(study.workspace.features(name).read(split.test)).mean())
    rows = np.concatenate([split.labels, split.folds, split.image_rows])
    found = {
        "split": zlib.crc32(rows.astype("<i4")),
        "feature_sizes": sizes,
        "log_losses": {
            name: one["validation_log_loss"] for name, one in metrics(study.root).items()
        },
    }
    version = (ROOT / "classicvision/results-version.txt").read_text().strip()
    name = f"{fixture}-{version}.json"
    write_json(tmp_path / name, found)
    assert (RECORDED / name).exists(), f"Copy {tmp_path / name} to {RECORDED}."
    expected = read_json(RECORDED / name)
    assert found["split"] == expected["split"]
    # Processors round differently, and k-means carries that into whatever is learned.
    assert found["log_losses"] == pytest.approx(expected["log_losses"], rel=0.03, abs=0.004)
    assert sizes == pytest.approx(expected["feature_sizes"], rel=0.03)
    for name in sizes.keys() & UNLEARNED:
        assert sizes[name] == pytest.approx(expected["feature_sizes"][name], rel=1e-4)


def requirements_of(names):
    """These distributions, and all that they need."""
    found = {}
    while names:
        package = distribution(names.pop())
        if found.setdefault(package.name, package) is package:
            needs = map(Requirement, package.requires or [])
            names += [
                need.name
                for need in needs
                if not need.marker or need.marker.evaluate({"extra": ""})
            ]
    return found.values()


def test_the_light_install_predicts(own_study, demo, tmp_path):
    """Python starts without site-packages, on links to the listed packages alone."""
    listed = (ROOT / "requirements-predict.txt").read_text().splitlines()[1:]
    light = tmp_path / "light"
    light.mkdir()
    (light / "classicvision").symlink_to(ROOT / "classicvision")
    for package in requirements_of(listed):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (light / top).symlink_to(package.locate_file(top))
    assert not {"dvc", "matplotlib", "pandas", "sklearn"} & {path.name for path in light.iterdir()}
    command = (sys.executable, "-S", "-c", "from classicvision.cli import main; main()", "predict")
    photos = own_study / "../my photos/007"
    for study, name in ((own_study, "classical"), (own_study, "compact"), (demo, "hog_pca_svm")):
        run(study, "classicvision", "export", name, tmp_path / name)
        expected = run(tmp_path, "classicvision", "predict", name, photos).stdout
        assert (
            run(tmp_path, *command, name, photos, env={"PYTHONPATH": str(light)}).stdout == expected
        )
