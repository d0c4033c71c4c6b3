"""The two reference networks."""

from itertools import pairwise

from classicvision.core.deep import TRAINED, torch, vgg16

nn = torch.nn
HEAD_WIDTHS = (512, 256, 128)
HEAD_DROPOUT = (0.3, 0.2, 0.2)
SCRATCH_FILTERS = (16, 32, 64)


def scratch(side: int, classes: int) -> torch.nn.Sequential:
    """Each image is standardised; then three blocks, each of which halves the resolution."""
    layers: list[torch.nn.Module] = [nn.GroupNorm(1, 3, affine=False)]
    for inputs, outputs in pairwise((3, *SCRATCH_FILTERS)):
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.Mish()]
    return nn.Sequential(
        nn.Sequential(*layers), _head(SCRATCH_FILTERS[-1] * (side // 8) ** 2, classes)
    )


def vgg16_top(side: int, classes: int) -> torch.nn.Sequential:
    """VGG16's fifth block and a new head, on the frozen blocks' output."""
    return nn.Sequential(vgg16(TRAINED), _head(512 * (side // 2) ** 2, classes))


def _head(width: int, classes: int) -> torch.nn.Sequential:
    layers: list[torch.nn.Module] = [nn.Flatten()]
    for sizes, dropout in zip(pairwise((width, *HEAD_WIDTHS)), HEAD_DROPOUT, strict=True):
        layers += [nn.Linear(*sizes), nn.Mish(), nn.BatchNorm1d(sizes[1]), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(HEAD_WIDTHS[-1], classes))
