"""How bright, coloured, steep and curved an image is, from its typical pixels to its rarest."""

from collections.abc import Iterator

import cv2
import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.features.base import Extractor
from classicvision.images.arrays import to_grey, to_rgb

LOWER_TAIL = np.array([0.0003, 0.002, 0.01, 0.04, 0.12, 0.3])
QUANTILES = np.concatenate([LOWER_TAIL, [0.5], 1 - LOWER_TAIL[::-1]])
NOISE_BLUR = 0.8
# In grey levels. Keeps the noise of a nearly black image from being magnified.
DARKNESS_FLOOR = 8
# Responses are linear up to this share of the mean brightness a pixel, and logarithmic beyond.
LINEAR_RANGE = 0.005
COLOUR_UNIT = 30


@estimator
class FilterQuantiles(Extractor):
    """13 quantiles of L, a and b, and of five derivative filters at each of several scales.

    The outer quantiles respond to a crack or a spot of a few pixels, which averages would drown.
    Mirroring the image or turning it by a right angle changes almost nothing.

    Parameters
    ----------
    octaves : int, default=4
        The number of scales, each half as fine as the last.
    level : bool, default=False
        First divide the grey image by its rows' and columns' medians. That removes the stripes and
        grids of a manufactured part, which would otherwise be its most extreme pixels.

    Examples
    --------
    >>> FilterQuantiles(octaves=1).fit_transform([np.zeros((8, 8), np.uint8)]).shape
    (1, 104)
    """

    octaves: Count = 4
    level: bool = False

    def _extract(self, images: list[Array]) -> Array:
        return np.stack([np.concatenate(list(self._statistics(image))) for image in images])

    def _statistics(self, image: Array) -> Iterator[Array]:
        if self.level:
            image = levelled(image)
        lab = cv2.cvtColor(to_rgb(image[::2, ::2]), cv2.COLOR_RGB2Lab).astype(np.float32)
        for channel in range(3):
            yield _quantiles(lab[..., channel]) / COLOUR_UNIT
        grey = to_grey(image).astype(np.float32)
        grey = cv2.GaussianBlur(grey / (grey.mean() + DARKNESS_FLOOR), (0, 0), NOISE_BLUR)
        for _ in range(self.octaves):
            for response in _responses(grey):
                yield np.arcsinh(_quantiles(response) / LINEAR_RANGE)
            grey = cv2.pyrDown(grey)


def levelled(image: Array) -> Array:
    """A grey image whose every row and column has about the same median, a middle grey."""
    ratios = to_grey(image) + np.float32(DARKNESS_FLOOR)
    ratios /= np.sort(ratios, axis=1)[:, ratios.shape[1] // 2, None]
    ratios /= np.sort(ratios, axis=0)[len(ratios) // 2]
    return np.minimum(128 * ratios, 255).astype(np.uint8)


def _responses(grey: Array) -> list[Array]:
    """The slope, both principal curvatures, and the saddle's diagonal and upright parts."""
    x, y = (cv2.Sobel(grey, -1, *order, scale=1 / 8) for order in [(1, 0), (0, 1)])
    xx, yy, xy = (cv2.Sobel(grey, -1, *order, scale=1 / 4) for order in [(2, 0), (0, 2), (1, 1)])
    mean, upright = (xx + yy) / 2, xx - yy
    saddle = np.sqrt(upright * upright / 4 + xy * xy)
    return [np.sqrt(x * x + y * y), mean + saddle, mean - saddle, np.abs(xy), np.abs(upright)]


def _quantiles(values: Array) -> Array:
    # One vectorised sort is faster than selecting 13 ranks.
    return np.sort(values, axis=None)[(QUANTILES * values.size).astype(int)]
