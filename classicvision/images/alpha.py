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

ALPHA_IS_A_BAND = (
    "its last channel is seldom opaque, so it looks like a band, such as near infrared, and not "
    "like transparency; train with up to three bands, such as --channels {channels} (channels: "
    "under dataset), or with --alpha-is-opacity (alpha_is_opacity: true) if it is transparency"
)


def band_advice(channels: int) -> str:
    return ALPHA_IS_A_BAND.format(channels="0,1" if channels == 2 else "0,1,2 or 3,0,1")


def is_plainly_a_band(raster: Raster) -> bool:
    """Whether this image alone shows that its alpha is not opacity."""
    alpha, opaque = _alpha(raster)
    is_visible = alpha > 0
    solid = np.count_nonzero(alpha >= (1 - NEARLY) * opaque)
    if solid >= LEAST_OPAQUE * np.count_nonzero(is_visible):
        return False
    visible = raster.values[is_visible]
    is_even_veil = visible[:, -1].min() == visible[:, -1].max() > opaque / 4
    # Faint strokes of one ink are drawn by their opacity alone.
    is_one_ink = (visible[:, :-1] == visible[0, :-1]).all()
    return not (is_even_veil or is_one_ink)


def may_be_a_band(raster: Raster) -> bool:
    """A looser test, for the images of a data set to vote with."""
    if is_plainly_a_band(raster):
        return True
    alpha, opaque = _alpha(raster)
    if (raster.values[..., :-1] == raster.values[0, 0, :-1]).all():
        return False
    if alpha.min() == alpha.max():
        return bool(alpha.max() == 0)
    is_between = (alpha > NEARLY * opaque) & (alpha < (1 - NEARLY) * opaque)
    return bool(is_between.mean() > MOSTLY_BETWEEN)


def _alpha(raster: Raster) -> tuple[Array, float]:
    """The last channel, and the value that means opaque. Floating point may be on any scale."""
    alpha = np.nan_to_num(raster.values[..., -1], posinf=0, neginf=0)
    return alpha, max(raster.white, float(alpha.max()))
