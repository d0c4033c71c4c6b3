"""The features of a frozen, pretrained vision network, through transformers."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.deep import MISSING_EXTRA, device, torch
from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.operations import network_operations
from classicvision.core.parallel import chunks
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images

BATCH_IMAGES = 8
DEFAULT_SIDE = 224
# Through these keys, a configuration could have transformers fetch or import other code.
UNSAFE_KEYS = ("implementation", "auto_map", "quantization", "kernel_config", "pretrained")
# PyTorch uses every core by itself.
_one_at_a_time = threading.Lock()


@estimator
class Embedding(FixedSizeExtractor):
    """A network's last layer: its first token and the mean of the others, or its mean feature map.

    Only safetensors weights are read, and no code from the model's repository is run. The fitted
    extractor holds the weights, so an exported model needs no download.

    The output has twice the hidden size of a transformer in columns, and one column for each
    channel of a convolutional network. The default network gives 768.

    Parameters
    ----------
    pretrained : str, default="facebook/dinov2-small"
        A model's name on huggingface.co, or a folder that `save_pretrained` wrote.
    revision : str, optional
        The commit to download or, for a folder, the digest that its weights must have.
    size : int, optional
        Images are stretched to a square of this side; by default, that of the model's own crops.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    config_ : str
        The network's configuration, as JSON.
    state_ : dict of ndarray
        Its weights.

    See Also
    --------
    VGG16Features : Feature maps for a network that is trained further.

    References
    ----------
    M. Oquab and others, "DINOv2: learning robust visual features without supervision",
    arXiv:2304.07193, 2023. This is the default network.

    Examples
    --------
    >>> Embedding(pretrained="microsoft/resnet-50", size=160)  # `fit` downloads the weights
    Embedding(size=160, pretrained='microsoft/resnet-50')
    """

    pretrained: str = "facebook/dinov2-small"
    revision: str | None = None
    size: Count | None = None

    def _fit(self, images: Images) -> None:
        folder = Path(self.pretrained).expanduser()
        if folder.is_dir() and self.revision not in (None, _digest(folder)):
            raise InputError(
                f"The weights in {folder} have changed. Set revision to {_digest(folder)}."
            )
        source = str(folder) if folder.is_dir() else self.pretrained
        with _reading(self.pretrained) as transformers:
            stated, _ = transformers.PretrainedConfig.get_config_dict(
                source, revision=self.revision
            )
            network = transformers.AutoModel.from_pretrained(
                source,
                config=_configuration(json.dumps(stated)),
                revision=self.revision,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
            )
            processor, _ = transformers.ImageProcessingMixin.get_image_processor_dict(
                source, revision=self.revision
            )
        side = self.size or _side(processor)
        self.shape_ = (side, side)
        self.mean_ = 255 * np.array(processor.get("image_mean", 0), np.float32, ndmin=1)
        self.deviation_ = 255 * np.array(processor.get("image_std", 1), np.float32, ndmin=1)
        self.config_ = json.dumps({k: v for k, v in stated.items() if not k.startswith("_")})
        self.state_ = {
            key: value.numpy() for key, value in _vision_part(network).state_dict().items()
        }
        vars(self).pop("_network", None)

    @cached_property
    def _network(self) -> torch.nn.Module:
        with _reading(self.pretrained) as transformers:
            whole = transformers.AutoModel.from_config(
                _configuration(self.config_), trust_remote_code=False
            )
        network = _vision_part(whole)
        network.load_state_dict({key: torch.tensor(value) for key, value in self.state_.items()})
        return network.to(device(), _arithmetic()).eval()

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker builds its own network."""
        return {name: value for name, value in vars(self).items() if name != "_network"}

    def _operations(self, image: Array) -> int:
        self._check_fitted()
        return network_operations(self.state_.values(), prod(self.shape_))

    def _extract(self, images: list[Array]) -> Array:
        return np.vstack([self._embed(images[rows]) for rows in chunks(len(images), BATCH_IMAGES)])

    def _embed(self, images: list[Array]) -> Array:
        pixels = torch.tensor((self._stack(images, 3) - self.mean_) / self.deviation_)
        with _one_at_a_time, torch.inference_mode():
            batch = pixels.permute(0, 3, 1, 2).to(device(), _arithmetic())
            last = self._network(pixel_values=batch).last_hidden_state.float().cpu().numpy()
        if last.ndim == 4:
            return last.mean(axis=(2, 3))
        return np.hstack([last[:, 0], last[:, 1:].mean(axis=1)])


def pinned(pretrained: str) -> dict[str, str]:
    """The settings that name exactly the weights that `pretrained` stands for today."""
    folder = Path(pretrained).expanduser()
    if folder.is_dir():
        return {"pretrained": folder.resolve().as_posix(), "revision": _digest(folder)}
    with _reading(pretrained):
        from huggingface_hub import hf_hub_download

        # The cache keeps each commit's files in a folder of its name.
        commit = Path(hf_hub_download(pretrained, "config.json")).parent.name
    return {"pretrained": pretrained, "revision": commit}


@contextmanager
def _reading(pretrained: str) -> Iterator[Any]:
    try:
        import transformers
    except ImportError:
        raise InputError(MISSING_EXTRA) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError, KeyError, ImportError) as error:
        raise InputError(
            f"Cannot use {pretrained} ({error}). Give the name of a vision model on huggingface.co "
            "that has safetensors weights, or a folder with its files."
        ) from None


def _configuration(text: str) -> Any:
    from transformers import AutoConfig

    def safe(block: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in block.items() if not any(word in k for word in UNSAFE_KEYS)}

    settings = json.loads(text, object_hook=safe)
    return AutoConfig.for_model(settings.pop("model_type"), **settings)


def _vision_part(network: Any) -> Any:
    """Models of images and text, such as CLIP, have a tower for each."""
    return getattr(network, "vision_model", network)


def _side(processor: dict[str, Any]) -> int:
    size = processor.get("crop_size") or processor.get("size") or DEFAULT_SIDE
    return (
        size
        if isinstance(size, int)
        else size.get("height", size.get("shortest_edge", DEFAULT_SIDE))
    )


def _arithmetic() -> torch.dtype:
    """A processor without bfloat16 instructions emulates them, slowly."""
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if has_bfloat16 and device().type == "cpu" else torch.float32


def _digest(folder: Path) -> str:
    digest = hashlib.sha1()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha1").digest())
    return digest.hexdigest()
