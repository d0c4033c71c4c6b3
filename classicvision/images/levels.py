"""From stored values to the 8-bit grey or RGB pixels that every method takes."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.images.frames import CHOOSE_FRAMES
from classicvision.images.profiles import to_srgb
from classicvision.images.raster import Raster

PixelRange = Sequence[float] | Literal["image"] | None
Background = Literal["white", "black", "grey"]
Range = tuple[float, float]

BACKGROUND_LEVELS: dict[Background, int] = {"white": 255, "black": 0, "grey": 128}
# A picture that is left with fewer grey levels than this has lost its detail.
FEWEST_LEVELS = 32


def to_pixels(
    raster: Raster, pixel_range: PixelRange, channels: Sequence[int] | None, background: Background
) -> Array:
    """Return uint8 grey or RGB. `Resize` describes the arguments."""
    colours, alpha = split_channels(raster, channels)
    # Chosen channels are measurements, and no longer the colours that a profile describes.
    profile = None if channels else raster.profile
    if raster.is_eight_bit and raster.white == 255:
        colours, profile = to_srgb(colours, profile), None
    pixels = _eight_bits(colours, raster, pixel_range)
    if profile and _keeps_the_formats_scale(raster, pixel_range):
        pixels = to_srgb(pixels, profile)
    if pixels.shape[2] == 2:
        pixels = np.dstack([pixels, np.zeros_like(pixels[..., 0])])
    if alpha is not None:
        pixels = _composite(pixels, stretch(alpha, 0, raster.white), background)
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def split_channels(raster: Raster, channels: Sequence[int] | None) -> tuple[Array, Array | None]:
    """Return up to three channels, and the opacity if there is one and no channels are chosen."""
    values, count = raster.values, raster.values.shape[2]
    if channels:
        # Grey is red, green and blue alike.
        if count == 1 and max(channels) < 3:
            return values, None
        if max(channels) >= count:
            raise InputError(f"it has {count} channel(s), counted from 0, and no {max(channels)}")
        return values[..., list(channels)], None
    if count - raster.has_alpha > 3:
        if_frames = f", or, if they are slices or times, one picture with {CHOOSE_FRAMES}"
        raise InputError(
            f"it has {count} channels or pages; choose up to three of 0 to {count - 1} with "
            f"--channels (channels: under dataset){if_frames if raster.may_be_frames else ''}"
        )
    return (values[..., :-1], values[..., -1]) if raster.has_alpha else (values, None)


def stretch(values: Array, low: float | Array, high: float | Array) -> Array:
    """Map `low` to 0 and `high` to 255. Values beyond them are clipped, and NaN becomes 0."""
    precision = np.result_type(values.dtype, np.float32)
    low, high = np.asarray(low, precision), np.asarray(high, precision)
    levels = np.fmin(np.fmax(values, low), high)
    levels -= low
    levels *= 255 / np.where(high > low, high - low, 1)
    return np.rint(levels, out=levels).astype(np.uint8)


def own_range(plane: Array) -> Range:
    """The range of one channel's values, less hot pixels and values that stand for "no data"."""
    is_finite = np.isfinite(plane)
    finite = plane[is_finite]
    if finite.size == 0:
        return 0, 0
    with np.errstate(over="ignore"):
        filled = np.where(is_finite, plane, finite.min()).astype(np.float32, order="C")
    smooth = cv2.medianBlur(filled, 3)
    # A hot pixel does not pass the median filter, and "no data" is the least or greatest value.
    inner = smooth[(smooth > smooth.min()) & (smooth < smooth.max())]
    has_core = inner.size > 0 and inner.max() > inner.min()
    core = inner if has_core else finite
    return range_near(finite, float(core.min()), float(core.max()))


def range_near(values: Array, low: float, high: float) -> Range:
    """Widen a range to the values that lie within half of its width from it."""
    reach = (high - low) / 2
    near = values[(values >= np.float64(low - reach)) & (values <= np.float64(high + reach))]
    return float(near.min()), float(near.max())


def _keeps_the_formats_scale(raster: Raster, pixel_range: PixelRange) -> bool:
    """A profile describes unsigned values on their full scale. Any others are measurements."""
    is_whole = pixel_range is None or tuple(pixel_range) == (0, raster.white)
    return is_whole and raster.values.dtype.kind == "u"


def _eight_bits(colours: Array, raster: Raster, pixel_range: PixelRange) -> Array:
    if isinstance(pixel_range, str):
        lows, highs = np.transpose([own_range(plane) for plane in colours.transpose(2, 0, 1)])
        return stretch(colours, lows, highs)
    if raster.is_eight_bit:
        return colours if raster.white == 255 else stretch(colours, 0, raster.white)
    if pixel_range is None:
        pixels = stretch(colours, 0, raster.white)
        _check_detail_is_kept(colours, pixels, raster.white)
        return pixels
    lows, highs = np.reshape(pixel_range, (-1, 2)).T
    if len(lows) not in (1, colours.shape[2]):
        raise InputError(f"it has {colours.shape[2]} channel(s), and pixel_range has {len(lows)}")
    return stretch(colours, lows, highs)


def _check_detail_is_kept(values: Array, pixels: Array, white: float) -> None:
    """Refuse to take the format's range for the data's where it plainly is not."""
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    overflows = low < -0.25 * white or high > 1.25 * white
    is_narrow = np.ptp(pixels) < FEWEST_LEVELS or high <= 0.25 * white
    if overflows or (is_narrow and len(np.unique(pixels)) < len(np.unique(values))):
        raise InputError(
            f"its values, {low:g} to {high:g}, lose their detail on a scale of 0 to {white:g}; "
            "train with pixel_range: [low, high] or pixel_range: image under dataset, or give "
            "8-bit images"
        )


def _composite(pixels: Array, alpha: Array, background: Background) -> Array:
    picture = Image.fromarray(np.dstack([pixels, alpha])).convert("RGBA")
    level = BACKGROUND_LEVELS[background]
    canvas = Image.new("RGBA", picture.size, (level, level, level, 255))
    return np.asarray(Image.alpha_composite(canvas, picture))[..., : pixels.shape[2]]
