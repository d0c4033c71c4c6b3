"""The frozen part of an ImageNet-trained VGG16, computed once so that the rest trains on a CPU."""

import threading
from functools import cached_property
from math import prod
from typing import Annotated

import numpy as np
from annotated_types import Ge, MultipleOf

from classicvision.core.deep import (
    FROZEN,
    VGG16_HUB_NAME,
    device,
    imagenet_weights,
    torch,
    vgg16,
    with_state,
)
from classicvision.core.estimator import Array, estimator
from classicvision.core.operations import network_operations
from classicvision.core.parallel import chunks
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
BATCH_IMAGES = 16
# The fourth block's output: each cell covers this many pixels a side, and has these channels.
CELL_SIDE, CHANNELS = 16, 512
# PyTorch uses every core by itself.
_one_at_a_time = threading.Lock()


@estimator
class VGG16Features(FixedSizeExtractor):
    """The feature maps of the fourth block of an ImageNet-trained VGG16.

    The output has (size / 16)² × 512 columns: the cells row by row, each with its 512 channels.

    Parameters
    ----------
    size : int, default=128
        Images are stretched to this many pixels square: a multiple of 16, and at least 32.
    pretrained : str, default="timm/vgg16.tv_in1k"
        A model's name on huggingface.co, or the path of a `.safetensors` file.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    state_ : dict of ndarray
        The weights of the four blocks.
    n_features_out_ : int
        The number of output columns.

    See Also
    --------
    Embedding : A pretrained network's last layer, for any classifier.
    classicvision.models.NetworkClassifier : Trains the fifth block on these maps.

    References
    ----------
    K. Simonyan and A. Zisserman, "Very deep convolutional networks for large-scale image
    recognition", ICLR, 2015.

    Examples
    --------
    >>> from classicvision.features import VGG16Features
    >>> VGG16Features(size=64)
    VGG16Features(size=64)
    """

    size: Annotated[int, Ge(32), MultipleOf(CELL_SIDE)] = 128
    pretrained: str = VGG16_HUB_NAME

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        self.state_ = imagenet_weights(FROZEN, self.pretrained)
        vars(self).pop("_network", None)

    @cached_property
    def _network(self) -> torch.nn.Module:
        return with_state(vgg16(FROZEN), self.state_)

    def _width(self) -> int:
        return (self.size // CELL_SIDE) ** 2 * CHANNELS

    def _operations(self, image: Array) -> int:
        self._check_fitted()
        return network_operations(self.state_.values(), prod(self.shape_))

    def _extract(self, images: list[Array]) -> Array:
        maps = []
        for rows in chunks(len(images), BATCH_IMAGES):
            pixels = self._stack(images[rows], 3) / np.float32(255)
            pixels = (pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION
            with _one_at_a_time, torch.inference_mode():
                output = self._network(torch.tensor(pixels, device=device()).permute(0, 3, 1, 2))
            maps.append(output.permute(0, 2, 3, 1).flatten(1).cpu().numpy())
        return np.vstack(maps)
