"""DVC does not follow imports, so each stage's deps are held against them."""

import ast
from functools import cache
from pathlib import Path

import pytest
from dvc.parsing import DataResolver
from dvc.repo import Repo
from helpers import ROOT, small_params
from ruamel.yaml import YAML

from classicvision.core.registry import METHODS

DATASETS = ["cifar10", "digits", "scenes", "dogs", "signs", "folder"]
# Covered by the results version, which test_demo.py guards.
PLUMBING = ("core", "study", "store", "export", "cli")
RESULTS_VERSION = "classicvision/results-version.txt"
# Stages use these for their types and settings, or to read what an earlier stage wrote.
READERS = {
    Path(f"classicvision/{name}.py")
    for name in ("datasets/base", "datasets/split", "datasets/packed_images", "images/opencv")
} | {
    Path(f"classicvision/workflow/{name}.py")
    for name in ("features", "feature_sets", "params", "workspace")
}
# These serve several kinds of stage, and each kind runs only a part of what they import.
SHARED = {Path(f"classicvision/workflow/{name}.py") for name in ("extraction", "derivation")}


def source_of(module):
    path = Path(*module.split("."))
    choices = (path.with_suffix(".py"), path / "__init__.py")
    return next((choice for choice in choices if (ROOT / choice).exists()), None)


@cache
def imports(path):
    names, tree = set(), ast.parse((ROOT / path).read_bytes())
    tree.body = [node for node in tree.body if "if TYPE_CHECKING:" not in ast.unparse(node)]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {source_of(name) for name in names if name.startswith("classicvision.")} - {None}


def computes(path):
    is_index = path.name == "__init__.py" and len(path.parts) == 3
    return path.parts[1] not in PLUMBING and not is_index and path not in READERS


def reachable(paths):
    found, queue = set(), list(paths)
    while queue:
        if (path := queue.pop()) not in found and computes(path):
            found.add(path)
            queue += [] if path in SHARED else imports(path)
    return found


def modules_used(name, dataset):
    """What a stage loads by name. In `every_stage`, an entry is named after its methods."""
    stage, _, key = name.partition("@")
    encoder, _, descriptor = key.partition("-")
    classifier = [f"models.{key.removeprefix('10-')}"]
    return {
        "download": [f"datasets.{dataset}"],
        "prepare": [f"datasets.{dataset}"],
        "extract": [f"features.{key}", "workflow.extraction"],
        "encode": [f"encoders.{encoder}", f"descriptors.{descriptor}", "workflow.extraction"],
        "vocabulary": [
            "encoders.sweep",
            "encoders.bag_of_words",
            "descriptors.dense_sift",
            "workflow.extraction",
        ],
        "reduce": [f"reduction.{key}", "workflow.derivation"],
        "combine": ["reduction.concatenation", "workflow.derivation"],
        **dict.fromkeys(("evaluate", "evaluate_bow"), classifier),
        **dict.fromkeys(("train", "train_bow", "curve"), (*classifier, "training.selection")),
    }.get(stage, [])


def every_stage(folder, dataset):
    def named(family, **block):
        return {method: {"method": method} | block for method in METHODS[family]}

    params = small_params(
        dataset={"name": dataset, "path": "data/raw"},
        features=named("features"),
        encodings={
            f"{encoder}-{descriptor}": {"method": encoder, "descriptor": {"method": descriptor}}
            for encoder in METHODS["encoders"]
            for descriptor in METHODS["descriptors"]
        },
        reductions=named("reduction", features="hog"),
        combinations={"both": {"features": ["hog", "lbp"]}},
        experiments=named("models", features="hog"),
        curves=named("models", features="hog"),
    )
    params["vocabulary"] |= {"sizes": [10], "models": {method: {} for method in METHODS["models"]}}
    YAML().dump(params, folder / "params.yaml")
    with Repo.init(folder, no_scm=True) as repo:
        return DataResolver(repo, str(folder), YAML().load(ROOT / "dvc.yaml")).resolve()["stages"]


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    return every_stage(tmp_path_factory.mktemp("stages"), "digits")


def covers(stage, path):
    return any(path.is_relative_to(dependency) for dependency in stage["deps"])


def dependants(stages, path):
    return {name for name, stage in stages.items() if covers(stage, Path(path))}


@pytest.mark.parametrize("dataset", DATASETS)
def test_deps_cover_imports(tmp_path, dataset):
    missing = {}
    for name, stage in every_stage(tmp_path, dataset).items():
        code = [path for path in stage["deps"] if path.startswith(("classicvision", "stages"))]
        assert RESULTS_VERSION in code
        assert [path for path in code if not (ROOT / path).exists()] == []
        # These only show what the steps and models that they depend on hold.
        if name in ("illustrate", "report") or (name == "download" and dataset == "folder"):
            continue
        command = stage["cmd"] if isinstance(stage["cmd"], str) else stage["cmd"][-1]
        script = source_of(command.split()[2].removeprefix("classicvision."))
        loaded = [source_of(f"classicvision.{module}") for module in modules_used(name, dataset)]
        for path in reachable([script, *loaded]):
            if not covers(stage, path):
                missing.setdefault(name.partition("@")[0], set()).add(str(path))
    assert not missing, str(missing)


def test_the_report_and_the_commands_make_no_other_stage_stale(stages):
    for folder in ("report", *PLUMBING):
        for path in (ROOT / "classicvision" / folder).rglob("*.*"):
            allowed = {"illustrate", "report"} if folder == "report" else set()
            assert dependants(stages, path.relative_to(ROOT)) <= allowed


def test_a_methods_code_is_a_dependency_only_of_the_stages_that_use_it(stages):
    # Other methods build on these, and dvc.yaml cannot say which.
    shared = {
        "models.kernel_ridge",
        "models.kernel_sum",
        "descriptors.dense_sift",
        "features.patches",
    }
    for family in ("features", "descriptors", "encoders", "reduction", "models"):
        for module in {f"{family}.{method}" for method in METHODS[family]} - shared:
            users = {name for name in stages if module in modules_used(name, "digits")}
            assert dependants(stages, source_of(f"classicvision.{module}")) == users


def test_another_data_set_is_downloaded_anew(stages):
    assert stages["download"]["params"] == ["dataset.name"]
