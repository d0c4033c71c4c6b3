"""The frozen part of an ImageNet-trained VGG16, computed once so that the rest trains on a CPU."""

import threading
from typing import Annotated
from weakref import WeakKeyDictionary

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
from classicvision.core.parallel import chunks
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
BATCH_IMAGES = 16
# PyTorch uses every core by itself.
_one_at_a_time = threading.Lock()
# Kept apart from the extractors, whose attributes are stored.
_networks: "WeakKeyDictionary[VGG16Features, torch.nn.Module]" = WeakKeyDictionary()


@estimator
class VGG16Features(FixedSizeExtractor):
    """The output of the fourth block: (size / 16)² cells of 512 channels.

    `pretrained` is a model's name on huggingface.co or the path of a `.safetensors` file.
    """

    size: Annotated[int, Ge(32), MultipleOf(16)] = 128
    pretrained: str = VGG16_HUB_NAME

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        self.state_ = imagenet_weights(FROZEN, self.pretrained)
        _networks.pop(self, None)

    def _network(self) -> torch.nn.Module:
        if self not in _networks:
            _networks[self] = with_state(vgg16(FROZEN), self.state_)
        return _networks[self]

    def _extract(self, images: list[Array]) -> Array:
        maps = []
        for rows in chunks(len(images), BATCH_IMAGES):
            pixels = (
                self._stack(images[rows], 3) / np.float32(255) - IMAGENET_MEAN
            ) / IMAGENET_DEVIATION
            with _one_at_a_time, torch.inference_mode():
                output = self._network()(torch.tensor(pixels, device=device()).permute(0, 3, 1, 2))
            maps.append(output.permute(0, 2, 3, 1).flatten(1).cpu().numpy())
        return np.vstack(maps)
