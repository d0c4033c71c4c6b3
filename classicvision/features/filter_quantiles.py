"""How bright, coloured, steep and curved an image is, from its typical pixels to its rarest."""

import cv2
import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.jit import vectorised
from classicvision.features.base import Extractor
from classicvision.images.arrays import to_grey, to_rgb
from classicvision.numerics.ranks import values_at_ranks

LOWER_TAIL = np.array([0.0003, 0.002, 0.01, 0.04, 0.12, 0.3])
QUANTILES = np.concatenate([LOWER_TAIL, [0.5], 1 - LOWER_TAIL[::-1]])
COLOUR_CHANNELS, FILTERS = 3, 5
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

    The output has 13 × (3 + 5 × octaves) columns.

    Parameters
    ----------
    octaves : int, default=4
        The number of scales, each half as fine as the last.
    level : bool, default=False
        First divide the grey image by its rows' and columns' medians. That removes the stripes and
        grids of a manufactured part, which would otherwise be its most extreme pixels.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    LocalBinaryPatterns : Texture as the shares of small patterns.
    ColourHistogram : Colours as a joint histogram.

    Examples
    --------
    >>> FilterQuantiles(octaves=1).fit_transform([np.zeros((8, 8), np.uint8)]).shape
    (1, 104)
    """

    octaves: Count = 4
    level: bool = False

    def _width(self) -> int:
        return len(QUANTILES) * (COLOUR_CHANNELS + FILTERS * self.octaves)

    def _operations(self, image: Array) -> int:
        # Each octave has a quarter of the last one's pixels, so together they have 4/3.
        return FILTERS * super()._operations(image) * 4 // 3

    def _extract(self, images: list[Array]) -> Array:
        return np.stack([self._statistics(image) for image in images])

    def _statistics(self, image: Array) -> Array:
        if self.level:
            image = levelled(image)
        lab = cv2.cvtColor(to_rgb(image[::2, ::2]), cv2.COLOR_RGB2Lab)
        colours = _quantiles(lab.reshape(-1, 3).T.astype(np.float32, order="C"))
        grey = to_grey(image).astype(np.float32)
        levels = [cv2.GaussianBlur(grey / (grey.mean() + DARKNESS_FLOOR), (0, 0), NOISE_BLUR)]
        while len(levels) < self.octaves:
            levels.append(cv2.pyrDown(levels[-1]))
        bordered = (
            cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_REFLECT_101) for level in levels
        )
        responses = np.concatenate([_quantiles(_responses(level)) for level in bordered])
        return np.concatenate([colours / COLOUR_UNIT, np.arcsinh(responses / LINEAR_RANGE)])


def levelled(image: Array) -> Array:
    """A grey image whose every row and column has about the same median, a middle grey."""
    ratios = to_grey(image) + np.float32(DARKNESS_FLOOR)
    ratios /= np.sort(ratios, axis=1)[:, ratios.shape[1] // 2, None]
    ratios /= np.sort(ratios, axis=0)[len(ratios) // 2]
    return np.minimum(128 * ratios, 255).astype(np.uint8)


@vectorised
def _responses(bordered: Array) -> Array:
    """The slope, both principal curvatures, and the saddle's diagonal and upright parts.

    They come from Sobel's 3×3 derivatives, and have shape (5, pixels inside the border).
    """
    height, width = bordered.shape[0] - 2, bordered.shape[1] - 2
    responses = np.empty((FILTERS, height, width), np.float32)
    half, quarter, two = np.float32(0.5), np.float32(0.25), np.float32(2)
    for y in range(height):
        above, line, below = bordered[y], bordered[y + 1], bordered[y + 2]
        for x in range(width):
            left = quarter * (above[x] + two * line[x] + below[x])
            middle = quarter * (above[x + 1] + two * line[x + 1] + below[x + 1])
            right = quarter * (above[x + 2] + two * line[x + 2] + below[x + 2])
            top = quarter * (above[x] + two * above[x + 1] + above[x + 2])
            centre = quarter * (line[x] + two * line[x + 1] + line[x + 2])
            bottom = quarter * (below[x] + two * below[x + 1] + below[x + 2])
            xx, yy = left - two * middle + right, top - two * centre + bottom
            xy = quarter * (above[x] - above[x + 2] - below[x] + below[x + 2])
            saddle = np.sqrt(quarter * (xx - yy) ** 2 + xy**2)
            responses[0, y, x] = half * np.sqrt((right - left) ** 2 + (bottom - top) ** 2)
            responses[1, y, x] = half * (xx + yy) + saddle
            responses[2, y, x] = half * (xx + yy) - saddle
            responses[3, y, x] = abs(xy)
            responses[4, y, x] = abs(xx - yy)
    return responses.reshape((FILTERS, -1))


def _quantiles(rows: Array) -> Array:
    """One row's quantiles after another's."""
    return values_at_ranks(rows, (QUANTILES * rows.shape[1]).astype(int)).ravel()
