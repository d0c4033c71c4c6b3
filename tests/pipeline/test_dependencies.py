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


def cannot_change_a_result(path):
    """Tables of names: depending on them would re-run everything when a method is added."""
    return path.name == "registry.py" or (
        path.name == "__init__.py" and len(path.parts) <= 3 and "kernels" not in path.parts
    )


def source_of(module):
    path = Path(*module.split("."))
    return next(
        (p for p in (path.with_suffix(".py"), path / "__init__.py") if (ROOT / p).exists()), None
    )


@cache
def imports(path):
    names = set()
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {source_of(name) for name in names if name.startswith("classicvision")} - {None}


def reachable(modules):
    found, queue = set(), [source_of(f"classicvision.{module}") for module in modules]
    while queue:
        if (path := queue.pop()) not in found and not cannot_change_a_result(path):
            found.add(path)
            queue += imports(path)
    return found


def modules_used(name, dataset):
    """What a stage loads by name. In `every_stage`, an entry is named after its methods."""
    stage, _, key = name.partition("@")
    sweep = ["encoders.bag_of_words", "descriptors.dense_sift"]
    return {
        "download": [f"datasets.{dataset}"],
        "prepare": [f"datasets.{dataset}"],
        "extract": [f"features.{key}"],
        "aggregate": [
            f"{family}.{method}"
            for family, method in zip(("encoders", "descriptors"), key.split("-"), strict=False)
        ],
        "vocabulary": sweep,
        "reduce": [f"reduction.{key}"],
        **{
            s: [f"models.{key.removeprefix('10-')}"]
            for s in ("train", "evaluate", "train_bow", "evaluate_bow", "curve")
        },
        "illustrate": [
            f"{family}.{method}"
            for family in METHODS
            if family != "models"
            for method in METHODS[family]
        ],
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


def covers(stage, path):
    return any(path.is_relative_to(dependency) for dependency in stage["deps"])


@pytest.mark.parametrize("dataset", DATASETS)
def test_deps_cover_imports(tmp_path, dataset):
    stages = every_stage(tmp_path, dataset)
    del stages["check"]  # It reads every method's settings, and its output is constant.
    for name, stage in stages.items():
        used = reachable(
            [stage["cmd"].split()[2].removeprefix("classicvision."), *modules_used(name, dataset)]
        )
        assert (name, {path for path in used if not covers(stage, path)}) == (name, set())
        assert all((ROOT / d).exists() for d in stage["deps"] if d.startswith("classicvision"))


def test_a_methods_code_is_a_dependency_only_of_the_stages_that_use_it(tmp_path):
    stages = every_stage(tmp_path, "digits")
    for family in ("features", "descriptors", "encoders", "reduction", "models"):
        for module in (f"{family}.{method}" for method in METHODS[family]):
            path = source_of(f"classicvision.{module}")
            dependants = {name for name, stage in stages.items() if covers(stage, path)}
            assert dependants == {name for name in stages if module in modules_used(name, "digits")}
