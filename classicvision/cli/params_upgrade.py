"""Brings the `params.yaml` of an earlier release up to date, and keeps its comments."""

from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import FoldedScalarString

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import pins, split_pictures
from classicvision.images.ranges import survey_pixels


def upgraded_params(text: str, settings: DatasetSettings) -> str:
    """The same text, if nothing has to change."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text)
    with_epochs = [block for block in _kernel_ridges(document) if "epochs" in block]
    for block in with_epochs:
        block.pop("epochs", None)  # It had no effect.
    added = _pins(settings) if settings.can_change and not settings.dictionary_images else {}
    # Right after the first key, they come between no comment and what it describes.
    for key, value in reversed(added.items()):
        if value and key not in document["dataset"]:
            document["dataset"].insert(1, key, value)
    if not (with_epochs or added):
        return text
    yaml.dump(document, changed := StringIO())
    return changed.getvalue()


def _kernel_ridges(document: Any) -> Iterator[dict[str, Any]]:
    for section in ("experiments", "curves"):
        blocks = document.get(section, {}).values()
        yield from (block for block in blocks if block["method"] == "kernel_ridge")
    yield document.get("vocabulary", {}).get("models", {}).get("kernel_ridge") or {}


def _pins(settings: DatasetSettings) -> dict[str, Any]:
    """What `init` writes for a folder: its pixels' range, and what fixes its split."""
    try:
        samples = account_for(settings).samples
        added = survey_pixels([sample.read() for sample in samples], vars(settings))
        settings = replace(settings, **added)
        pictures, _ = read_pictures(samples, settings, lambda image: None)
        added |= pins(pictures, split_pictures(pictures, settings), settings)
    except InputError as error:
        raise InputError(
            f"{error}\nThe upgrade reads the images to pin their split. Nothing was changed."
        ) from None
    return added | {"dictionary_images": FoldedScalarString(added["dictionary_images"])}
