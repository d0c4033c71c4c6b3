"""Histograms of oriented gradients (Dalal and Triggs, 2005), of an image or of its edge map."""

from typing import Literal

import cv2
import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, NonNegative, Positive, estimator
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images
from classicvision.images.opencv import require_opencv

# Grey levels for a jump as large as the mean response.
EDGE_GAIN = 40


@estimator
class HOG(FixedSizeExtractor):
    """Histograms of gradient directions in cells, normalised in blocks that overlap.

    Blocks lie one cell apart, and each gives block² × orientations columns. So a square image of n
    cells a side has (n − block + 1)² × block² × orientations.

    Parameters
    ----------
    cell : int, default=8
        The side of a cell, in pixels.
    block : int, default=2
        The side of a block, in cells.
    orientations : int, default=9
        The bins of each histogram.
    signed : bool, default=False
        Tell a gradient from its opposite.
    colour : bool, default=False
        At each pixel, use the channel with the strongest gradient in place of the grey image.
    library : {"opencv", "skimage"}, default="opencv"
        OpenCV interpolates votes between cells and orientations, and scikit-image does not.
    edge_sigma : float, optional
        Describe the grey image's Laplacian-of-Gaussian edge map, at this blur in pixels.
    edge_threshold : float, default=0.5
        The least jump of an edge, as a share of the image's mean absolute response.
    size
        See `FixedSizeExtractor`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    OrientationField : Directions of detail under uneven light.
    classicvision.descriptors.DenseSIFT : Similar histograms, as local descriptors.

    References
    ----------
    N. Dalal and B. Triggs, "Histograms of oriented gradients for human detection", CVPR, 2005.

    D. Marr and E. Hildreth, "Theory of edge detection", Proceedings of the Royal Society B 207,
    1980.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> HOG().fit_transform(images).shape
    (2, 324)
    """

    cell: Count = 8
    block: Count = 2
    orientations: Count = 9
    signed: bool = False
    colour: bool = False
    library: Literal["opencv", "skimage"] = "opencv"
    edge_sigma: Positive | None = None
    edge_threshold: NonNegative = 0.5

    def check_settings(self) -> None:
        super().check_settings()
        if self.signed and self.library == "skimage":
            raise InputError("signed needs library: opencv.")
        if self.colour and self.edge_sigma:
            raise InputError("Edges are found in the grey image: drop colour or edge_sigma.")

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        self._require_side(self.cell * self.block, "cell × block")

    def _width(self) -> int | None:
        if self.size is None:
            return None
        blocks = self.size // self.cell - self.block + 1
        return blocks**2 * self.block**2 * self.orientations

    def _extract(self, images: list[Array]) -> Array:
        inputs = self._stack(images, 3 if self.colour else 1)
        if self.edge_sigma:
            inputs = laplacian_edges(inputs[..., 0], self.edge_sigma, self.edge_threshold)[
                ..., None
            ]
        return self._opencv(inputs) if self.library == "opencv" else self._skimage(inputs)

    def _opencv(self, images: Array) -> Array:
        height, width = (side - side % self.cell for side in self.shape_)
        cell, block = (self.cell,) * 2, (self.cell * self.block,) * 2
        require_opencv("HOGDescriptor")
        # The window is Dalal and Triggs's, twice as wide as OpenCV's default.
        descriptor = cv2.HOGDescriptor(
            (width, height),
            block,
            cell,
            cell,
            self.orientations,
            _winSigma=block[0] / 2,
            _gammaCorrection=True,  # the default of OpenCV 5, but not of 4
            _signedGradient=self.signed,
        )
        # One call on a column of images, each between its own borders, frees other threads to run.
        bordered = np.pad(images[:, :height, :width], [(0, 0), (1, 1), (0, 0), (0, 0)], "reflect")
        corners = [(0, 1 + index * (height + 2)) for index in range(len(images))]
        values = descriptor.compute(np.concatenate(bordered), locations=corners)
        return np.reshape(values, (len(images), -1))

    def _skimage(self, images: Array) -> Array:
        from skimage.feature import hog

        cell, block = (self.cell,) * 2, (self.block,) * 2
        return np.stack(
            [hog(image, self.orientations, cell, block, channel_axis=-1) for image in images]
        )


def laplacian_edges(images: Array, sigma: float, threshold: float) -> Array:
    """Marr–Hildreth edges of grey images (count, height, width).

    An edge is a zero crossing whose jump exceeds `threshold` times the image's mean absolute
    response. Unlike in the usual one-pixel binary map, both sides of a crossing are marked, as
    bright as the jump is large: gradients of thin binary lines have only four directions.
    """
    from scipy.ndimage import gaussian_laplace

    response = gaussian_laplace(images.astype(np.float32), sigma, mode="nearest", axes=(1, 2))
    padded = np.pad(response, [(0, 0), (1, 1), (1, 1)], mode="edge")
    around = padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]
    opposite = np.where(response < 0, np.maximum.reduce(around), np.minimum.reduce(around))
    unit = np.abs(response).mean(axis=(1, 2), keepdims=True) + 1e-6
    jump = np.abs(opposite - response) / unit
    is_edge = (opposite * response < 0) & (jump > threshold)
    return (is_edge * np.minimum(jump * EDGE_GAIN, 255)).astype(np.uint8)
