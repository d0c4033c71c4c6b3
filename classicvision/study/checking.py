"""Checks all of `params.yaml`, so that a mistake costs a second and not a run."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, fields
from difflib import get_close_matches
from typing import Any

from classicvision.core.errors import InputError
from classicvision.core.estimator import Count, Exponent
from classicvision.core.registry import build, is_method, method_class, methods
from classicvision.core.settings import check_value
from classicvision.datasets.base import DatasetSettings
from classicvision.export.graph import IMAGE_STEP
from classicvision.reduction.concatenation import Concatenation
from classicvision.study.layout import RAW
from classicvision.training.experiment import Experiment, Settings
from classicvision.training.selection import Selection
from classicvision.training.trainer import PER_BLOCK_SETTINGS
from classicvision.workflow.params import FAMILY_OF_SECTION, Combination, Params, Vocabulary

FEATURE_SECTIONS = (*FAMILY_OF_SECTION, "combinations")
NAMED_SECTIONS = (*FEATURE_SECTIONS, "experiments", "curves")
SECTIONS = ("dataset", "selection", "vocabulary", *NAMED_SECTIONS, "published")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def check_params(source: Any) -> Params:
    """Raise `InputError` with the path of the first mistake and what would be right."""
    _check_keys("params.yaml", source, SECTIONS, required=["dataset"])
    sections: Settings = {name: {} for name in SECTIONS} | source
    check_dataset(sections["dataset"])
    _check_settings("selection", sections["selection"], Selection)
    for section in NAMED_SECTIONS:
        _check_names(section, sections[section])
    _check_vocabulary(sections["vocabulary"])
    for section, family in FAMILY_OF_SECTION.items():
        for name, block in sections[section].items():
            required = ["features"] if section == "reductions" else []
            _check_method(f"{section}.{name}", block, family, required)
    for name, block in sections["combinations"].items():
        _check_combination(f"combinations.{name}", block)
    for section in ("experiments", "curves"):
        for name, block in sections[section].items():
            _check_experiment(f"{section}.{name}", block)
    check_value("published", sections["published"], dict[str, Exponent], strict=True)
    params = Params.from_source(source)
    _check_distinct_names(sections, params.vocabulary)
    _check_references(sections, params)
    return params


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
    if not is_method(family, str(block.get("method"))):
        _check_choice(f"{path}.method", block.get("method"), methods(family), "method")
    cls = method_class(family, block["method"])
    _check_settings(path, block, cls, ["method", *required], optional)
    with _at(path):
        build(family, {key: block[key] for key in block if key not in optional}).check_settings()


def check_dataset(block: Any) -> None:
    _check_settings("dataset", block, DatasetSettings)
    if DatasetSettings(**block).is_read_in_place == (block["path"] == RAW.as_posix()):
        raise InputError(
            f"dataset.path: give your folder with `name: folder`, and {RAW.as_posix()} otherwise."
        )


def _check_vocabulary(block: Any) -> None:
    _check_keys("vocabulary", block, ("sizes", "encoder", "models"), required=())
    vocabulary = Vocabulary(**block)
    check_value("vocabulary.sizes", vocabulary.sizes, list[Count], strict=True)
    _check_mapping("vocabulary.encoder", vocabulary.encoder)
    if fixed := {"words", "method"} & set(vocabulary.encoder):
        raise InputError(f"vocabulary.encoder.{min(fixed)}: remove it; the sweep sets it.")
    if vocabulary.sizes or vocabulary.encoder:
        encoder = {"method": "bag_of_words", **vocabulary.encoder}
        _check_method("vocabulary.encoder", encoder, "encoders")
    _check_keys("vocabulary.models", vocabulary.models, methods("models"), required=())
    for method, settings in vocabulary.models.items():
        path = f"vocabulary.models.{method}"
        _check_mapping(path, settings)
        if fixed := {"features", "method"} & set(settings):
            raise InputError(f"{path}.{min(fixed)}: remove it; the sweep sets it.")
        _check_experiment(path, {"features": "", "method": method, **settings})


def _check_combination(path: str, block: Any) -> None:
    _check_settings(path, block, Concatenation, ["features"])
    if not isinstance(block["features"], list) or len(block["features"]) < 2:
        raise InputError(f"{path}.features: list two feature sets or more.")


def _check_experiment(path: str, block: Any) -> None:
    _check_mapping(path, block)
    _check_choice(f"{path}.method", block.get("method"), methods("models"), "method")
    settings = {key: value for key, value in block.items() if key != "features"}
    experiment = Experiment("", block["method"], settings)
    if empty := [key for key, values in experiment.choices().items() if not values]:
        raise InputError(f"{path}.{empty[0]}: the list is empty. Give at least one value.")
    for option in experiment.candidates():
        _check_method(path, block | option, "models", ["features"], ["per_class"])
        check_value(f"{path}.per_class", (block | option).get("per_class"), Count | None, True)
    if path.startswith("curves.") and len(experiment.choices()) != 1:
        raise InputError(f"{path}: give a list of values for exactly one setting.")


def _check_distinct_names(sections: Settings, vocabulary: Vocabulary) -> None:
    taken = set(vocabulary.feature_sets())
    for section in FEATURE_SECTIONS:
        if twice := taken & set(sections[section]):
            raise InputError(f"{section}.{min(twice)}: another feature set has this name.")
        taken |= set(sections[section])
    if twice := set(sections["experiments"]) & set(vocabulary.experiments()):
        raise InputError(f"experiments.{min(twice)}: the vocabulary sweep has this name.")


def _check_references(sections: Settings, params: Params) -> None:
    if not params.experiments:
        raise InputError("experiments: there is none. Add one.")
    for section in ("reductions", "combinations", "experiments", "curves"):
        for name, block in sections[section].items():
            for source in block["features"] if section == "combinations" else [block["features"]]:
                _check_choice(
                    f"{section}.{name}.features", source, params.feature_sets, "feature set"
                )
    params.needed_for(params.feature_sets)  # refuses a circle
    for name, entry in params.feature_sets.items():
        if isinstance(entry, Combination):
            _check_members(f"combinations.{name}", entry, params)
            _check_columns(f"combinations.{name}", vars(entry), name, params)
        elif entry.source:
            _check_columns(f"reductions.{name}", entry.settings, entry.source, params)
    for section, experiments in (("experiments", params.experiments), ("curves", params.curves)):
        for name, experiment in experiments.items():
            for option in experiment.candidates():
                settings = experiment.settings | option
                _check_columns(f"{section}.{name}", settings, experiment.features, params)


def _check_members(path: str, combination: Combination, params: Params) -> None:
    # dvc.yaml can name only so many of a list's items. It finds extracted sets by their folder.
    for name in combination.features[2:-2]:
        entry = params.feature_sets[name]
        if entry.sources:
            raise InputError(
                f"{path}.features: move {name!r} to the first two or the last two places, which "
                "are those for reductions and combinations. To join more, combine combinations."
            )
    blocks = [block for name in combination.features for block in params.blocks(name)]
    if twice := [block for block in blocks if blocks.count(block) > 1]:
        raise InputError(f"{path}.features: {twice[0]!r} is in it twice. Use weights instead.")


def _check_columns(path: str, settings: Settings, features: str, params: Params) -> None:
    """`mirror` and `weights` make claims about the columns of the features."""
    names = params.blocks(features)
    plain = [name for name in names if not params.method(name).settings.get("mirror")]
    if settings.get("mirror") and plain:
        raise InputError(f"{path}.mirror: the features {plain[0]!r} need `mirror: true` too.")
    for key in PER_BLOCK_SETTINGS:
        if len(settings.get(key) or names) != len(names):
            raise InputError(f"{path}.{key}: give one for each of {', '.join(names)}.")
