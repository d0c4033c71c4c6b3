"""SIFT (Lowe, 2004) at difference-of-Gaussian keypoints, from OpenCV."""

import cv2
import numpy as np

from classicvision.core.estimator import Array, NonNegative, estimator
from classicvision.descriptors.base import Descriptor
from classicvision.images.arrays import to_grey
from classicvision.numerics.linalg import unit_rows


@estimator
class KeypointSIFT(Descriptor):
    """SIFT at the blobs of an image, each at its own scale and angle.

    A descriptor has 128 values.

    Parameters
    ----------
    contrast : float, default=0.04
        The least contrast of a keypoint. A lower value finds more.
    root : bool, default=False
        Give RootSIFT: the square roots of the descriptor's shares.

    See Also
    --------
    DenseSIFT : Describes every window of a grid.

    References
    ----------
    D. G. Lowe, "Distinctive image features from scale-invariant keypoints", International Journal
    of Computer Vision 60(2), 2004.

    R. Arandjelović and A. Zisserman, "Three things everyone should know to improve object
    retrieval", CVPR, 2012.

    Examples
    --------
    >>> KeypointSIFT().describe(np.zeros((32, 32), np.uint8))[0].shape
    (0, 128)
    """

    length = 128
    contrast: NonNegative = 0.04
    root: bool = False

    def describe(self, image: Array) -> tuple[Array, Array]:
        sift = cv2.SIFT.create(contrastThreshold=self.contrast)
        keypoints, descriptors = sift.detectAndCompute(to_grey(image), None)
        if not keypoints:
            return np.empty((0, self.length), np.float32), np.empty((0, 2), np.float32)
        positions = np.array([keypoint.pt for keypoint in keypoints]) / image.shape[1::-1]
        descriptors = np.sqrt(descriptors) if self.root else descriptors
        return unit_rows(descriptors), positions.astype(np.float32)
