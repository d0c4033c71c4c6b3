"""Trains the default study's model in Python, by running its stages in a scratch folder."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from classicvision.core.errors import InputError
from classicvision.core.estimator import Fraction
from classicvision.core.files import write_text
from classicvision.core.settings import check_value
from classicvision.datasets.base import Account, DatasetSettings, Sample, account_for
from classicvision.export.model import Model
from classicvision.images.sources import ImageSource, as_sources
from classicvision.stages import combine, extract, novelty, prepare, reduce, train  # type: ignore[attr-defined]
from classicvision.study.bank import CLASSICAL, COMBINED
from classicvision.study.checking import check_dataset
from classicvision.study.layout import PARAMS
from classicvision.study.params import Combination, parse_yaml
from classicvision.study.planning import plan
from classicvision.study.study import Study


def fit(
    images: str | os.PathLike[str] | Iterable[ImageSource],
    labels: Iterable[object] | None = None,
    *,
    groups: Iterable[object] | None = None,
    pretrained: str | None = None,
    recall: Mapping[Any, float] | None = None,
    **dataset: Any,
) -> Model:
    """Train the model that `classicvision init --images` and `dvc repro` would, without DVC.

    Parameters
    ----------
    images : path or iterable of images
        A folder in any layout that `init` reads, whose test images are left out as in a study. Or
        paths, arrays, PIL images or bytes, all of which are learned from.
    labels : iterable, optional
        One for each image, unless `images` is a folder. They become text.
    groups : iterable, optional
        One for each image, such as its patient. A group is never split between folds.
    pretrained : str, optional
        A vision model on huggingface.co or in a folder, whose features join the classical ones.
    recall : dict, optional
        For some classes, the share of their images that must be caught, such as
        `{"defect": 0.95}`. It is `selection.recall` in `params.yaml`.
    **dataset
        Keys of `dataset` in `params.yaml`, such as `exclude` or `pixel_range`.

    Returns
    -------
    Model
    """
    is_folder = isinstance(images, str | os.PathLike)
    if is_folder != (labels is None) or (is_folder and groups is not None):
        raise InputError("Give either a folder alone, or images with their labels and any groups.")
    given: dict[str, Any] = {
        "name": "folder",
        "path": str(Path(images).resolve()) if isinstance(images, str | os.PathLike) else "",
    }
    given["follow_links"] = True  # there is no DVC here to miss a change behind one
    check_dataset(given | dataset)
    recall = {str(label): share for label, share in (recall or {}).items()}
    check_value("recall", recall, dict[str, Fraction], strict=True)
    if labels is None:
        account = account_for(DatasetSettings(**given | dataset))
    else:
        account = Account(_samples(as_sources(images), list(labels), groups))
    with TemporaryDirectory(prefix="classicvision-") as scratch:
        study = Study(Path(scratch))
        params = parse_yaml(plan(account.samples, given | dataset, pretrained)[0])
        params["selection"]["recall"] = recall
        write_text(study.root / PARAMS, json.dumps(params, ensure_ascii=False))
        prepare.prepare(study, account)
        # A mistaken class is refused before the slow part.
        study.params.selection.recalls(study.split)
        experiment = COMBINED if pretrained else CLASSICAL
        _make(study, study.params.experiments[experiment].features)
        novelty.main(study)
        train.main(study, experiment)
        return study.model(experiment)


def _samples(
    sources: list[ImageSource], labels: list[object], groups: Iterable[object] | None
) -> list[Sample]:
    names = [None] * len(sources) if groups is None else [str(group) for group in groups]
    if not len(sources) == len(labels) == len(names) or not sources:
        raise InputError(
            f"Got {len(sources)} images and {len(labels)} labels. Give one for each image."
        )
    samples = [
        Sample(f"image {index}", str(label), _constant(source), "train", group)
        for index, (source, label, group) in enumerate(zip(sources, labels, names, strict=True))
    ]
    # A study must have a test set. This stand-in is never scored.
    return [*samples, replace(samples[0], part="test")]


def _constant(source: ImageSource) -> Any:
    return lambda: source


def _make(study: Study, name: str) -> None:
    """Run the stages that a feature set needs."""
    entry = study.params.feature_sets[name]
    if isinstance(entry, Combination):
        for member in entry.features:
            _make(study, member)
        combine.main(study, name)
    elif entry.source:
        _make(study, entry.source)
        reduce.main(study, name)
    else:
        extract.main(study, name)
