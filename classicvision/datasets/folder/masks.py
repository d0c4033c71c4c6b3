"""Notices segmentation masks among the images, which would give their labels away."""

import re
from collections import defaultdict
from collections.abc import Collection
from glob import escape
from pathlib import Path

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.folder.wording import option
from classicvision.images.resize import Resize

MASK_WORD = re.compile(
    r"(?<![a-z])(mask|seg|segmentation|gt|ground.?truth|label|annotation|trimap)s?(?![a-z])",
    re.IGNORECASE,
)
ENDING = re.compile(r"([-_. ][A-Za-z]+)?\.\w+$")
KINDS_INSPECTED = 12
PAIRS_INSPECTED = 5
SIDE = 48
# In a mask, this many values cover this share of the pixels.
MASK_VALUES, MASK_SHARE = 8, 0.9
# Compression changes hardly any pixel of a copy by more than this.
COPY_TOLERANCE = 48


def refuse_masks(root: Path, images: Collection[str]) -> None:
    """Refuse if some images are masks. Names suggest them, and a few of their pixels decide."""
    suspects = _twins(images) | _named_as_masks(images)
    for glob in sorted(suspects, key=lambda glob: -len(suspects[glob]))[:KINDS_INSPECTED]:
        pairs = suspects[glob]
        pairs = pairs[:: max(1, len(pairs) // PAIRS_INSPECTED)]
        masks = [mask for mask, picture in pairs if _is_mask(root / mask, root / picture)]
        if 2 * len(masks) > len(pairs):
            raise InputError(
                f"Images such as {masks[0]} look like segmentation masks, but classicvision gives "
                "one label to a whole picture. To classify the pictures, leave the masks out with "
                f"{option('exclude', glob)}, or list the images to use in a table and give "
                f"{option('labels', 'TABLE')}."
            )


def _twins(images: Collection[str]) -> dict[str, list[tuple[str, str]]]:
    """Pairs whose paths differ only in a last word or the suffix, by a glob for the first."""
    first: dict[str, str] = {}
    pairs = defaultdict(list)
    for image in images:
        stem = ENDING.sub("", image)
        twin = first.setdefault(stem, image)
        if twin != image:
            pairs["*" + image[len(stem) :]].append((image, twin))
            pairs["*" + twin[len(stem) :]].append((twin, image))
    pairs.pop("*", None)
    return pairs


def _named_as_masks(images: Collection[str]) -> dict[str, list[tuple[str, str]]]:
    """Images with a word such as "mask" in their path, each paired with one that lacks it."""
    named = defaultdict(list)
    for image in images:
        for match in MASK_WORD.finditer(image):
            start, end = image.rfind("/", 0, match.start()) + 1, image.find("/", match.end())
            named[f"*{match[0]}*.*" if end < 0 else escape(image[start:end])].append(image)
    pairs = {}
    for glob in sorted(named, key=lambda glob: -len(named[glob]))[:KINDS_INSPECTED]:
        members = set(named[glob])
        others = (image for image in images if image not in members)
        pairs[glob] = list(zip(named[glob], others, strict=False))
    return pairs


def _is_mask(suspect: Path, picture: Path) -> bool:
    try:
        first, second = _some_pixels(suspect), _some_pixels(picture)
    except InputError:
        return False  # Unreadable files are reported when all are read.
    is_copy = np.percentile(np.abs(first - second), 99) < COPY_TOLERANCE
    return _has_few_values(first) and not _has_few_values(second) and not is_copy


def _some_pixels(path: Path) -> Array:
    image = Resize(pixel_range="image", channels=[0]).decode(path)
    rows, columns = (np.linspace(0, side - 1, SIDE).astype(int) for side in image.shape)
    return image[np.ix_(rows, columns)].astype(int)


def _has_few_values(pixels: Array) -> bool:
    counts = np.sort(np.unique(pixels, return_counts=True)[1])
    return bool(counts[-MASK_VALUES:].sum() >= MASK_SHARE * pixels.size)
