"""Finds, from a sample of a data set's images, how their values should become pixels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.images.decoding import read_raster
from classicvision.images.levels import (
    BACKGROUND_LEVELS,
    FEWEST_LEVELS,
    Background,
    Range,
    own_range,
    range_near,
    split_channels,
    stretch,
)
from classicvision.images.sources import ImageSource

SAMPLE_IMAGES = 200
# Room at each end of a range, as a share of its width, for the images that were not sampled.
MARGIN = 0.05


@dataclass(frozen=True)
class _Look:
    """What one image shows. An image of 8 bits has no `ranges`."""

    channels: int
    ranges: list[Range]
    has_detail: list[bool]
    vanishes_on: list[Background]


def survey_pixels(sources: Sequence[ImageSource], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `pixel_range`, `channels` and `background` that differ from the defaults.

    Those in `given` are kept. Files that cannot be read are passed over, for the caller to report.

    Examples
    --------
    >>> twelve_bit = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    >>> survey_pixels([twelve_bit], {})
    {'pixel_range': [0, 4095]}
    """
    candidates = [source for source in sources if not _is_jpeg(source)]
    chosen = np.random.default_rng(0).permutation(len(candidates))[:SAMPLE_IMAGES]
    sample = [candidates[index] for index in chosen]
    results = parallel_map(lambda source: _look(source, given.get("channels")), sample)
    looks = [look for look in results if look]
    found = {
        "pixel_range": _pixel_range([look for look in looks if look.ranges]),
        # Stated, so that the second channel of an array is not later taken for opacity.
        "channels": [0, 1] if max((look.channels for look in looks), default=0) == 2 else None,
        "background": _background(looks),
    }
    settings = {key: given.get(key) or value for key, value in found.items()}
    return {key: value for key, value in settings.items() if value not in (None, "white")}


def _is_jpeg(source: ImageSource) -> bool:
    """A JPEG has 8 bits and no opacity, so it need not be opened."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and str(source).lower().endswith((".jpg", ".jpeg"))


def _look(source: ImageSource, channels: Sequence[int] | None) -> _Look | None:
    try:
        raster = read_raster(source)
    except InputError:
        return None
    try:
        colours, alpha = split_channels(raster, channels)
    except InputError as error:
        name = source if isinstance(source, str | os.PathLike) else "An image"
        raise InputError(f"{name}: {error}.") from None
    planes = [] if raster.is_eight_bit else list(colours.transpose(2, 0, 1))
    ranges = [own_range(plane) for plane in planes]
    has_detail = [_has_detail(stretch(p, *r)) for p, r in zip(planes, ranges, strict=True)]
    return _Look(colours.shape[2], ranges, has_detail, _vanishes_on(colours, alpha, raster.white))


def _has_detail(pixels: Array) -> bool:
    """Whether neighbouring pixels are more alike than in a blank frame's noise."""
    if min(pixels.shape) < 2:
        return False
    values = pixels.astype(np.float32)
    difference = min(np.mean(np.diff(values, axis=axis) ** 2) for axis in (0, 1))
    # Between independent pixels it is twice the variance.
    return bool(difference < 1.5 * values.var())


def _vanishes_on(colours: Array, alpha: Array | None, white: float) -> list[Background]:
    if alpha is None or alpha.min() == alpha.max():
        return []
    visible = stretch(colours[alpha > alpha.max() / 2], 0, white).astype(np.int16)
    distances = {name: np.abs(visible - level).mean() for name, level in BACKGROUND_LEVELS.items()}
    return [name for name, distance in distances.items() if distance < 16]


def _background(looks: list[_Look]) -> Background:
    return min(BACKGROUND_LEVELS, key=lambda name: sum(name in look.vanishes_on for look in looks))


def _pixel_range(looks: list[_Look]) -> list[float] | str | None:
    """One range for all if that keeps the detail; else one for each channel, or for each image."""
    if not looks:
        return None
    choices = [[_common_range([pair for look in looks for pair in look.ranges])]]
    if len({look.channels for look in looks}) == 1:
        by_channel = zip(*(look.ranges for look in looks), strict=True)
        choices.append([_common_range(pairs) for pairs in by_channel])
    for ranges in choices:
        if np.mean([_is_crushed(look, ranges) for look in looks]) < 0.25:
            return [bound for pair in ranges for bound in pair]
    return "image"


def _is_crushed(look: _Look, ranges: list[Range]) -> bool:
    levels = 255 * np.ptp(look.ranges, axis=1) / np.ptp(ranges, axis=1)
    return bool(np.any((levels < FEWEST_LEVELS) & look.has_detail))


def _common_range(ranges: Sequence[Range]) -> Range:
    """A range in round numbers that covers all but a few far-off images."""
    bounds, far_off = np.sort(ranges, axis=0), len(ranges) // 50
    low, high = range_near(bounds, bounds[far_off, 0], bounds[-1 - far_off, 1])
    # Data that fills half of 12 bits, say, is 12-bit data. One bit gives floating point's 0 to 1.
    white = 2 ** max(1, int(np.ceil(high)).bit_length()) - 1
    if low >= 0 and high - low >= white / 2:
        return 0, white
    margin = MARGIN * (high - low) or 1
    digits = -int(np.floor(np.log10(margin)))
    low, high = round(low - margin, digits), round(high + margin, digits)
    return (low, high) if digits > 0 else (int(low), int(high))
