"""Tells opacity from a band, such as near infrared, that a file has only tagged as opacity."""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.images.raster import Raster

# A value within this share of either end of the range counts as clear or as opaque.
NEARLY = 0.02
# Of a cut-out's visible pixels, at least this share is opaque, however small its object is.
LEAST_OPAQUE = 0.01
# A bright band may saturate in places, but more than this share of it lies between the ends.
MOSTLY_BETWEEN = 0.75
LARGEST_SAMPLE_SIDE = 512

ALPHA_IS_A_BAND = (
    "its last channel is seldom opaque, so it looks like a band, such as near infrared, and not "
    "like transparency; train with up to three bands, such as --channels {channels} (channels: "
    "under dataset), or with --alpha-is-opacity (alpha_is_opacity: true) if it is transparency"
)


def band_advice(channels: int) -> str:
    return ALPHA_IS_A_BAND.format(channels="0,1" if channels == 2 else "0,1,2 or 3,0,1")


def is_plainly_a_band(raster: Raster) -> bool:
    """Whether this image alone shows that its alpha is not opacity."""
    colours, opacity = _sample(raster)
    is_visible = opacity > 0
    visible = opacity[is_visible]
    if np.count_nonzero(visible >= 1 - NEARLY) >= LEAST_OPAQUE * visible.size:
        return False
    is_even_veil = visible.min() == visible.max() > 0.25
    # Faint strokes of one ink are drawn by their opacity alone.
    is_one_ink = (colours[is_visible] == colours[is_visible][0]).all()
    return not (is_even_veil or is_one_ink)


def may_be_a_band(raster: Raster) -> bool:
    """A looser test, for the images of a data set to vote with."""
    colours, opacity = _sample(raster)
    if is_plainly_a_band(raster):
        return True
    if (colours == colours[0, 0]).all():
        return False
    if opacity.min() == opacity.max():
        return bool(opacity.max() == 0)
    return bool(np.mean((opacity > NEARLY) & (opacity < 1 - NEARLY)) > MOSTLY_BETWEEN)


def _sample(raster: Raster) -> tuple[Array, Array]:
    """The colours and the opacity, from 0 to 1, of an even grid of pixels."""
    down, across = (-(-side // LARGEST_SAMPLE_SIDE) for side in raster.values.shape[:2])
    values = raster.values[::down, ::across]
    alpha = np.nan_to_num(values[..., -1].astype(np.float64), posinf=0, neginf=0)
    # Floating point may be on any scale.
    return values[..., :-1], alpha / max(raster.white, alpha.max())
