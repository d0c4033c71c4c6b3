"""A map of the directions of fine detail, which changes little with the lighting."""

import cv2
import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images

# In grey levels. Keeps the logarithm from magnifying the noise in shadows.
DARKNESS_FLOOR = 2
# Detail lies between these two blurs, in pixels. What is coarser is taken for lighting.
FINE_BLUR, COARSE_BLUR = 0.7, 2.0
# A gradient counts half if it is these shares of the mean near it and of the whole image's mean.
LOCAL_SHARE, GLOBAL_SHARE = 0.5, 0.05
# The cosine and sine of a gradient's angle, and of twice that angle.
PLANES = 4


@estimator
class OrientationField(FixedSizeExtractor):
    """For each cell, the mean direction of the detail's gradients, with and without their sign.

    Lighting multiplies an image by something smooth, so a band-pass filter on the logarithm
    removes most of it. Faint gradients count nearly as much as strong ones. This suits aligned
    objects under uneven light, such as faces and parts in a fixture.

    The output has four columns for each cell: 4 × (size // cell)² in all.

    Parameters
    ----------
    cell : int, default=4
        The side of a cell, in pixels.
    size
        See `FixedSizeExtractor`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    HOG : Histograms of directions, in which strong gradients count more.

    Examples
    --------
    >>> OrientationField(size=16).fit_transform([np.eye(20, dtype=np.uint8)]).shape
    (1, 64)
    """

    precision = np.float16

    cell: Count = 4

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        self._require_side(self.cell, "cell")

    def _width(self) -> int | None:
        return PLANES * (self.size // self.cell) ** 2 if self.size else None

    def _operations(self, image: Array) -> int:
        return PLANES * super()._operations(image)

    def _extract(self, images: list[Array]) -> Array:
        return np.stack([self._field(grey[..., 0]) for grey in self._stack(images, 1)])

    def _field(self, grey: Array) -> Array:
        logarithm = np.log(grey + np.float32(DARKNESS_FLOOR))
        detail = _blur(logarithm, FINE_BLUR) - _blur(logarithm, COARSE_BLUR)
        dx, dy = (cv2.Sobel(detail, -1, *order, ksize=1) for order in [(1, 0), (0, 1)])
        lengths = np.sqrt(dx * dx + dy * dy) + 1e-9
        usual = LOCAL_SHARE * _blur(lengths, COARSE_BLUR) + GLOBAL_SHARE * lengths.mean()
        strengths = lengths / (lengths + usual + 1e-4)
        cos, sin = dx / lengths, dy / lengths
        # The doubled angle is the same on both sides of an edge, whichever is the brighter.
        planes = [cos, sin, cos * cos - sin * sin, 2 * cos * sin]
        field = _blur(cv2.merge([strengths * plane for plane in planes]), self.cell / 3)
        rows, columns = (side // self.cell for side in self.shape_)
        return cv2.resize(field, (columns, rows), interpolation=cv2.INTER_AREA).ravel()


def _blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)
