"""Joint colour histograms."""

from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Le

from classicvision.core.estimator import Array, Count, estimator
from classicvision.features.base import Extractor
from classicvision.images.arrays import grid_cells, to_rgb

CONVERSIONS = {"hsv": cv2.COLOR_RGB2HSV_FULL, "lab": cv2.COLOR_RGB2Lab}


@estimator
class ColourHistogram(Extractor):
    """The share of the image that each colour covers, in each cell of a grid.

    The output has grid² × bins³ columns.

    Parameters
    ----------
    bins : int, default=8
        The levels of each channel.
    space : {"hsv", "lab", "rgb"}, default="hsv"
        The colour space whose channels are binned.
    grid : int, default=1
        The number of cells along each side.
    root : bool, default=True
        Give the square roots of the shares, which suit Euclidean distances.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    classicvision.descriptors.ColourDescriptor : Colour statistics of small windows.

    References
    ----------
    M. J. Swain and D. H. Ballard, "Color indexing", International Journal of Computer Vision 7(1),
    1991.

    Examples
    --------
    >>> black = np.zeros((4, 4, 3), np.uint8)
    >>> ColourHistogram(bins=2).fit_transform([black]).tolist()
    [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
    """

    bins: Annotated[Count, Le(32)] = 8
    space: Literal["hsv", "lab", "rgb"] = "hsv"
    grid: Count = 1
    root: bool = True

    def _width(self) -> int:
        return self.grid**2 * self.bins**3

    def _extract(self, images: list[Array]) -> Array:
        shares = np.stack([self._histograms(to_rgb(image)) for image in images])
        return np.sqrt(shares) if self.root else shares

    def _histograms(self, image: Array) -> Array:
        if self.space in CONVERSIONS:
            image = cv2.cvtColor(image, CONVERSIONS[self.space])
        counts = [
            cv2.calcHist([image[cell]], [0, 1, 2], None, [self.bins] * 3, [0, 256] * 3)
            for cell in grid_cells(image, self.grid)
        ]
        return np.ravel(counts) / (image.shape[0] * image.shape[1])
