"""PyTorch for the two reference networks, and VGG16's layers (Simonyan and Zisserman, 2015)."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from classicvision.core.errors import InputError

MISSING_EXTRA = (
    "Networks need the deep extra. In classicvision's folder, run: pip install '.[deep]'"
)

try:
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors import SafetensorError, safe_open
except ImportError:
    raise InputError(MISSING_EXTRA) from None

VGG16_HUB_NAME = "timm/vgg16.tv_in1k"
# Output channels of each convolution, block by block.
VGG16_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
# The last four layers, which are trained, are the fifth block: three convolutions and a pooling.
FROZEN, TRAINED = slice(0, 24), slice(24, 31)

State = dict[str, NDArray[Any]]


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def vgg16(part: slice) -> torch.nn.Module:
    """Some of the convolutional layers, without weights, numbered as in the published file."""
    layers: list[torch.nn.Module] = []
    channels = 3
    for block in VGG16_BLOCKS:
        for width in block:
            convolution = torch.nn.Conv2d(channels, width, 3, padding=1, device="meta")
            layers += [convolution, torch.nn.ReLU(inplace=True)]
            channels = width
        layers.append(torch.nn.MaxPool2d(2))
    return torch.nn.Sequential(*layers)[part].to_empty(device="cpu")


def imagenet_weights(part: slice, source: str) -> State:
    """Read `part`'s weights from a safetensors file, or from that model on huggingface.co."""
    try:
        is_file = source.endswith(".safetensors")
        path = (
            Path(source).expanduser() if is_file else hf_hub_download(source, "model.safetensors")
        )
        with safe_open(path, "numpy") as file:
            return {key: file.get_tensor(f"features.{key}") for key in vgg16(part).state_dict()}
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"Cannot read VGG16's weights from {source} ({error}). Download model.safetensors from "
            f"https://huggingface.co/{VGG16_HUB_NAME} and set pretrained to its path."
        ) from None


def with_state(network: torch.nn.Module, state: State) -> torch.nn.Module:
    """Load the weights, and put the network on the device, ready to predict."""
    network.load_state_dict({key: torch.tensor(value) for key, value in state.items()})
    return network.to(device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
