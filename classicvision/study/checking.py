"""Checks all of `params.yaml`, so that a mistake costs a second and not a run."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, fields
from difflib import get_close_matches
from typing import Any

from classicvision.core.errors import InputError
from classicvision.core.estimator import Count, Exponent
from classicvision.core.registry import METHODS, build, method_class
from classicvision.core.settings import check_value
from classicvision.datasets.base import DatasetSettings
from classicvision.reduction.concatenation import Concatenation
from classicvision.study.layout import IMAGE_STEP, RAW
from classicvision.study.params import (
    FEATURE_SECTIONS,
    Block,
    all_experiments,
    sweep_encoder,
    sweep_experiments,
    sweep_features,
)
from classicvision.training.candidates import candidates, choices
from classicvision.training.selection import PER_BLOCK_SETTINGS, Selection

NAMED_SECTIONS = (*FEATURE_SECTIONS, "experiments", "curves")
SECTIONS = ("dataset", "selection", "vocabulary", *NAMED_SECTIONS, "published")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def check_params(params: Any) -> None:
    """Raise `InputError` with the path of the first mistake and what would be right."""
    _check_keys("params.yaml", params, SECTIONS, required=SECTIONS)
    _check_dataset(params["dataset"])
    _check_settings("selection", params["selection"], Selection)
    for section in NAMED_SECTIONS:
        _check_names(section, params[section])
    _check_vocabulary(params["vocabulary"])
    for section, family in (("features", "features"), ("encodings", "encoders")):
        for name, block in params[section].items():
            _check_method(f"{section}.{name}", block, family)
    for name, block in params["reductions"].items():
        _check_method(f"reductions.{name}", block, "reduction", ["features"])
    for name, block in params["combinations"].items():
        _check_combination(f"combinations.{name}", block)
    for section in ("experiments", "curves"):
        for name, block in params[section].items():
            _check_experiment(f"{section}.{name}", block)
    for name, block in params["curves"].items():
        if len(choices(block)) != 1:
            raise InputError(f"curves.{name}: give a list of values for exactly one setting.")
    _check_references(params)
    check_value("published", params["published"], dict[str, Exponent], strict=True)


@contextmanager
def _at(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_choice(path: str, value: object, valid: Collection[str], noun: str) -> None:
    if not isinstance(value, str) or value not in valid:
        close = get_close_matches(str(value), valid, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(
            f"{path}: unknown {noun} {value!r}.{hint} Choose from: {', '.join(valid)}."
        )


def _check_mapping(path: str, block: object) -> None:
    if not isinstance(block, dict):
        raise InputError(f"{path}: got {block!r}; expected keys and values, or {{}} for none.")


def _check_keys(path: str, block: Any, valid: Collection[str], required: Collection[str]) -> None:
    _check_mapping(path, block)
    for key in block:
        _check_choice(f"{path}.{key}".removeprefix("params.yaml."), key, valid, "key")
    if missing := [key for key in required if key not in block]:
        raise InputError(f"{path}: the key {missing[0]!r} is missing.")


def _check_names(section: str, blocks: Any) -> None:
    _check_mapping(section, blocks)
    for name in blocks:
        if not isinstance(name, str) or not NAME.fullmatch(name) or name in (IMAGE_STEP, "best"):
            raise InputError(
                f"{section}.{name}: a name is a letter followed by letters, digits, _ or -, "
                f"and is not {IMAGE_STEP!r} or 'best'."
            )


def _check_settings(
    path: str, block: Any, cls: Any, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> None:
    settings = {setting.name: setting for setting in fields(cls) if setting.name != "blocks"}
    needed = [s.name for s in settings.values() if s.default is s.default_factory is MISSING]
    _check_keys(path, block, [*required, *settings, *optional], [*required, *needed])
    for key, value in block.items():
        if key == "descriptor":
            _check_method(f"{path}.{key}", value, "descriptors")
        elif key in settings:
            check_value(f"{path}.{key}", value, settings[key].type, strict=True)


def _check_method(
    path: str, block: Any, family: str, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> None:
    _check_mapping(path, block)
    _check_choice(f"{path}.method", block.get("method"), METHODS[family], "method")
    cls = method_class(family, block["method"])
    _check_settings(path, block, cls, ["method", *required], optional)
    with _at(path):
        build(family, {key: block[key] for key in block if key not in optional}).check_settings()


def _check_dataset(block: Any) -> None:
    _check_settings("dataset", block, DatasetSettings)
    if (block["name"] == "folder") == (block["path"] == RAW.as_posix()):
        raise InputError(
            f"dataset.path: give your folder with `name: folder`, and {RAW.as_posix()} otherwise."
        )


def _check_vocabulary(block: Any) -> None:
    keys = ("sizes", "encoder", "models")
    _check_keys("vocabulary", block, keys, required=keys)
    check_value("vocabulary.sizes", block["sizes"], list[Count], strict=True)
    _check_mapping("vocabulary.encoder", block["encoder"])
    if fixed := {"words", "method"} & set(block["encoder"]):
        raise InputError(f"vocabulary.encoder.{min(fixed)}: remove it; the sweep sets it.")
    _check_method("vocabulary.encoder", sweep_encoder(block, 1), "encoders")
    _check_keys("vocabulary.models", block["models"], METHODS["models"], required=())
    for method, settings in block["models"].items():
        path = f"vocabulary.models.{method}"
        _check_mapping(path, settings)
        if fixed := {"features", "method"} & set(settings):
            raise InputError(f"{path}.{min(fixed)}: remove it; the sweep sets it.")
        _check_experiment(path, {"features": "", "method": method, **settings})


def _check_combination(path: str, block: Any) -> None:
    _check_settings(path, block, Concatenation, ["features"])
    if not isinstance(block["features"], list) or len(block["features"]) != 2:
        raise InputError(
            f"{path}.features: list two feature sets. To join more, combine a combination."
        )


def _check_experiment(path: str, block: Any) -> None:
    _check_mapping(path, block)
    _check_choice(f"{path}.method", block.get("method"), METHODS["models"], "method")
    if empty := [key for key, values in choices(block).items() if not values]:
        raise InputError(f"{path}.{empty[0]}: the list is empty. Give at least one value.")
    for option in candidates(block):
        _check_method(path, block | option, "models", ["features"], ["per_class"])
        check_value(f"{path}.per_class", (block | option).get("per_class"), Count | None, True)


def _check_references(params: Block) -> None:
    vocabulary = params["vocabulary"]
    sets = {sweep_features(size): vocabulary["encoder"] for size in vocabulary["sizes"]}
    for section in FEATURE_SECTIONS:
        for name, block in params[section].items():
            if sets.setdefault(name, block) is not block:
                raise InputError(f"{section}.{name}: another feature set has this name.")
    if taken := set(params["experiments"]) & set(sweep_experiments(vocabulary)):
        raise InputError(f"experiments.{min(taken)}: the vocabulary sweep has this name.")
    if not all_experiments(params):
        raise InputError("experiments: there is none. Add one.")
    readers = {
        f"{section}.{name}": block
        for section in ("reductions", "combinations", "experiments", "curves")
        for name, block in params[section].items()
    }
    for path, block in readers.items():
        for name in block["features"] if path.startswith("combinations.") else [block["features"]]:
            _check_choice(f"{path}.features", name, sets, "feature set")
    for path, block in (readers | sweep_experiments(vocabulary)).items():
        _check_layout(path, block, sets)


def _check_layout(path: str, block: Block, sets: dict[str, Block]) -> None:
    """`mirror` and `weights` make claims about the columns of the features."""

    def parts(features: Any) -> list[str]:
        if isinstance(features, list):
            return [part for name in features for part in parts(name)]
        inner = sets[features].get("features")
        return parts(inner) if isinstance(inner, list) else [features]

    names = parts(block["features"])
    for option in candidates(block) if block.get("method") in METHODS["models"] else [{}]:
        settings = block | option
        if settings.get("mirror") and (plain := [n for n in names if not sets[n].get("mirror")]):
            raise InputError(f"{path}.mirror: the features {plain[0]!r} need `mirror: true` too.")
        for key in PER_BLOCK_SETTINGS:
            if len(settings.get(key) or names) != len(names):
                raise InputError(f"{path}.{key}: give one for each of {', '.join(names)}.")
