"""Finds, from a sample of a data set's images, how their values should become pixels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.images.alpha import band_advice, may_be_a_band
from classicvision.images.decoding import read_raster
from classicvision.images.frames import ManyFramesError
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
from classicvision.images.profiles import conversion
from classicvision.images.sources import ImageSource

SAMPLE_IMAGES = 200
# Room at each end of a range, as a share of its width, for the images that were not sampled.
MARGIN = 0.05
# Up to this share of a set, odd files are listed one by one, and can be skipped.
ODD_SHARE = 0.1


@dataclass(frozen=True)
class _Look:
    """What one image shows. An image of 8 bits has no `ranges`.

    `alpha` is None if it is absent or wholly opaque. `profiled_white` is the format's white, in a
    deep photograph whose colour profile has to be applied.
    """

    name: str
    channels: int
    ranges: list[Range]
    has_detail: list[bool]
    vanishes_on: list[Background]
    alpha: Literal["opacity", "band"] | None
    profiled_white: float | None


def survey_pixels(sources: Sequence[ImageSource], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of `Resize` that these images need, apart from their size.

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
    # Each file that is looked at stands for this share of the set.
    weight = len(candidates) / max(1, len(sample) * len(sources))
    looks = _looks(sample, given, weight)
    bands = [look for look in looks if look.alpha == "band"]
    cut_outs = sum(look.alpha == "opacity" for look in looks)
    # The set decides as one, so that no image is read otherwise than its neighbours.
    if len(bands) > cut_outs and len(bands) * weight > ODD_SHARE:
        raise InputError(f"{bands[0].name}: {band_advice(bands[0].channels + 1)}.")
    found = {
        "pixel_range": _pixel_range([look for look in looks if look.ranges]),
        # Stated, so that the second channel of an array is not later taken for opacity.
        "channels": [0, 1] if max((look.channels for look in looks), default=0) == 2 else None,
        "background": _background(looks),
        "alpha_is_opacity": True if cut_outs >= max(1, len(bands)) else None,
    }
    settings = {key: given.get(key) or value for key, value in found.items()}
    return {key: value for key, value in settings.items() if value not in (None, "white")}


def _is_jpeg(source: ImageSource) -> bool:
    """A JPEG has 8 bits and no opacity, so it need not be opened."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and str(source).lower().endswith((".jpg", ".jpeg"))


def _looks(sample: list[ImageSource], given: Mapping[str, Any], weight: float) -> list[_Look]:
    """Refuse a set of volumes or films once, and not file by file."""
    results = parallel_map(lambda source: _look(source, given), sample)
    films = [result for result in results if isinstance(result, str)]
    if len(films) * weight > ODD_SHARE:
        raise InputError(
            f"{len(films)} of the {len(sample)} files that were looked at have several frames or "
            f"slices. {films[0]}."
        )
    return [result for result in results if isinstance(result, _Look)]


def _look(source: ImageSource, given: Mapping[str, Any]) -> _Look | str | None:
    """Of a volume or a film, give the refusal. Of any other unreadable file, give None."""
    name = str(source) if isinstance(source, str | os.PathLike) else "An image"
    channels = given.get("channels")
    try:
        raster = read_raster(source, None, given.get("frames"), bool(channels))
    except ManyFramesError as error:
        return f"{name}: {error}"
    except InputError:
        return None
    try:
        colours, alpha = split_channels(raster, channels)
    except InputError as error:
        raise InputError(f"{name}: {error}.") from None
    planes = [] if raster.is_eight_bit else list(colours.transpose(2, 0, 1))
    ranges = [own_range(plane) for plane in planes]
    has_detail = [_has_detail(stretch(p, *r)) for p, r in zip(planes, ranges, strict=True)]
    kind: Literal["opacity", "band"] | None = None
    if alpha is not None and not given.get("alpha_is_opacity") and may_be_a_band(raster):
        kind = "band"
    elif alpha is not None and alpha.min() < raster.white:
        kind = "opacity"
    is_deep_colour = len(planes) == 3 and colours.dtype.kind == "u" and not channels
    is_profiled = is_deep_colour and raster.profile and conversion(raster.profile, 3)
    return _Look(
        name=name,
        channels=colours.shape[2],
        ranges=ranges,
        has_detail=has_detail,
        vanishes_on=_vanishes_on(colours, alpha, raster.white),
        alpha=kind,
        profiled_white=raster.white if is_profiled else None,
    )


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
    # A profile holds only on the format's scale. Values that stay far below it are measurements.
    for look in looks:
        if look.profiled_white and np.max(look.ranges) > look.profiled_white / 4:
            return [0, look.profiled_white]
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
