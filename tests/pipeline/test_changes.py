"""What a change to a user's folder costs, and that it never leaves a wrong answer behind."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    class_folders,
    commit,
    metrics,
    noise,
    refusal,
    run,
    run_stages,
    save_image,
    set_param,
    small_params,
    stages_run,
)
from ruamel.yaml import YAML

from classicvision.core.errors import InputError
from classicvision.core.spreadsheet import read_csv
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.features import PatchFeatures
from classicvision.images.resize import Resize
from classicvision.stages import prepare
from classicvision.store import Store
from classicvision.study.survey import survey

FISHER = {
    "method": "fisher",
    "gaussians": 2,
    "components": 8,
    "descriptor": {"method": "dense_sift"},
}
SECTIONS = {
    "features": {"patches": {"method": "patches", "atoms": [16], "channels": [8]}},
    "encodings": {"fisher": FISHER},
    "combinations": {"both": {"features": ["patches", "fisher"]}},
    "experiments": {"ridge": {"features": "both", "method": "kernel_ridge"}},
}


def pinned_params(images):
    given = {"name": "folder", "path": str(images)}
    store = Store(images.with_name("surveyed"))
    dataset = survey(account_for(DatasetSettings(**given)).samples, given, store).dataset
    return small_params(dataset=dataset, **SECTIONS)


def outputs(root):
    paths = [path for folder in ("data", "metrics") for path in (root / folder).rglob("*")]
    return {
        p.relative_to(root): p.read_bytes()
        for p in paths
        if p.is_file() and ".store" not in p.parts
    }


def parts(root):
    with (root / "data/samples.csv").open() as file:
        return {row["content"]: row["part"] for row in read_csv(file)}


def test_only_added_images_are_described_and_a_cold_run_gives_the_same_bytes(tmp_path, monkeypatch):
    images = class_folders(tmp_path / "images", {"a": 30, "b": 30})
    params = pinned_params(images)
    before = parts(run_stages(tmp_path / "warm", params).root)
    class_folders(images, {"a": 3, "b": 4}, seed=1)
    described, describe = [], PatchFeatures._describe
    monkeypatch.setattr(
        PatchFeatures,
        "_describe",
        lambda self, some: described.extend(some) or describe(self, some),
    )
    decoded, load = [], Resize.load
    monkeypatch.setattr(Resize, "load", lambda self, one: decoded.append(one) or load(self, one))
    run_stages(tmp_path / "warm", params)
    assert len(described) == len(decoded) == 7
    assert parts(tmp_path / "warm").items() > before.items()
    assert outputs(tmp_path / "warm") == outputs(run_stages(tmp_path / "cold", params).root)


def test_a_changed_label_describes_no_image(tmp_path, monkeypatch):
    images = class_folders(tmp_path / "images", {"a": 20, "b": 20})
    params = pinned_params(images)
    run_stages(tmp_path / "warm", params)
    (images / "a/0-3.png").rename(images / "b/moved.png")
    expected = outputs(run_stages(tmp_path / "cold", params).root)
    monkeypatch.delattr(PatchFeatures, "_describe")
    assert outputs(run_stages(tmp_path / "warm", params).root) == expected


def test_a_flipped_bit_in_any_stored_file_ends_in_a_cold_runs_bytes(tmp_path):
    params = pinned_params(class_folders(tmp_path / "images", {"a": 8, "b": 8}))
    study = run_stages(tmp_path / "study", params)
    expected, files = outputs(study.root), sorted(study.store.folder.glob("[!.]*/*"))
    assert len(files) > 10
    for file in files:
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.unlink()
        file.write_bytes(content)
        assert outputs(run_stages(study.root, params).root) == expected, file


def test_another_setting_is_not_answered_from_the_store(tmp_path):
    params = pinned_params(class_folders(tmp_path / "images", {"a": 8, "b": 8}))
    before = run_stages(tmp_path / "study", params).workspace.features("fisher").read(slice(None))
    params["encodings"] = {
        "fisher": FISHER | {"descriptor": {"method": "dense_sift", "root": True}}
    }
    after = run_stages(tmp_path / "study", params).workspace.features("fisher").read(slice(None))
    assert np.abs(after - before).max() > 0.01
    params["dataset"]["size"] = 40
    assert run_stages(tmp_path / "study", params).workspace.images(slice(1))[0].shape == (40, 40, 3)


@pytest.mark.parametrize("arrivals", [1, 99])
def test_images_that_arrive_during_prepare_are_read_or_stop_it(tmp_path, monkeypatch, arrivals):
    images = class_folders(tmp_path / "images", {"a": 8, "b": 8})
    params, seeds, pack = pinned_params(images), list(range(arrivals)), prepare.prepare

    def pack_while_copying(*arguments):
        if seeds:
            save_image(images / f"a/late{len(seeds)}.png", noise(seeds.pop()))
        return pack(*arguments)

    monkeypatch.setattr(prepare, "prepare", pack_while_copying)
    if arrivals == 1:
        assert len(run_stages(tmp_path / "study", params).split.labels) == 17
    else:
        with pytest.raises(InputError, match="keeps changing"):
            run_stages(tmp_path / "study", params)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Its labels are in a table outside the images' folder."""
    folder = tmp_path_factory.mktemp("changes")
    names = [save_image(folder / f"images/{i}.png", noise(i)).name for i in range(40)]
    rows = [f"{name},{'ab'[i % 2]}\n" for i, name in enumerate(names)]
    (folder / "labels.csv").write_text("path,label\n" + "".join(rows))
    run(folder, "classicvision", "init", "study", "--images", "images", "--labels", "labels.csv")
    dataset = YAML().load(folder / "study/params.yaml")["dataset"]
    # Every section that DVC can do without is left out.
    sections = {key: small_params()[key] for key in ("features", "experiments", "selection")}
    YAML().dump(
        {"dataset": dataset, "vocabulary": {"sizes": []}} | sections, folder / "study/params.yaml"
    )
    run(folder / "study", "dvc", "repro")
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "copy")) / "study"


def test_a_changed_table_of_labels_is_noticed(study):
    table = study / "../labels.csv"
    table.write_text(table.read_text().replace("1.png,b", "1.png,a"))
    assert {"prepare", "train@hog_knn"} <= set(stages_run(run(study, "dvc", "repro")))


def test_after_any_edit_a_pushed_study_is_up_to_date_in_a_clone(study):
    def publish(clone):
        run(study, "dvc", "repro")
        commit(study)
        run(study, "dvc", "push")
        run(study.parent, "git", "clone", study, clone)
        run(study.with_name(clone), "dvc", "pull")
        assert run(study.with_name(clone), "dvc", "status", "--json").stdout.strip() == "{}"

    run(study, "dvc", "remote", "add", "--default", "team", study.with_name("remote"))
    first = (study / "params.yaml").read_bytes()
    set_param(study, "features", {"lbp": {"method": "lbp"}})
    set_param(study, "experiments", {"renamed": {"features": "lbp", "method": "knn"}})
    publish("renamed")
    assert list(metrics(study)) == ["renamed"]
    # Going back restores stages from the run cache, without running them.
    (study / "params.yaml").write_bytes(first)
    publish("reverted")
    assert list(metrics(study)) == ["hog_knn"]


def test_best_is_refused_unless_the_results_are_whole_and_current(study):
    def refused():
        return refusal(study, "classicvision", "predict", "best", "../images/0.png")

    run(study, "classicvision", "predict", "best", "../images/0.png")
    new = save_image(study / "../images/new.png", noise(99))
    assert "../images has changed" in refused()
    new.unlink()
    set_param(study, "experiments.hog_knn.k", 1)
    assert "params.yaml has changed" in refused()
    set_param(study, "experiments.hog_svm", {"features": "hog", "method": "svm"})
    assert "hog_svm did not finish" in refused()
    run(study, "classicvision", "predict", "hog_knn", "../images/0.png")


def test_a_stage_that_runs_without_the_check_still_refuses_a_wrong_setting(study):
    set_param(study, "experiments.hog_knn.k", 0)
    assert "k: got 0" in refusal(study, "dvc", "repro", "--single-item", "train@hog_knn")


def test_without_its_images_a_study_says_so_and_still_predicts(study):
    before = metrics(study)
    moved = (study / "../images").rename(study / "../elsewhere")
    assert "images" in refusal(study, "dvc", "repro")
    assert "0.png," in run(study, "classicvision", "predict", "best", moved / "0.png").stdout
    set_param(study, "experiments.hog_knn.k", 1)
    assert "there is no folder ../images here" in refusal(study, "dvc", "repro")
    assert metrics(study) == before


def test_clutter_in_a_dependency_makes_no_stage_stale(study):
    for folder in ("data/images", "data/features/hog", "metrics"):
        (study / folder / ".DS_Store").write_text("x")
    assert run(study, "dvc", "status", "--json").stdout.strip() == "{}"
