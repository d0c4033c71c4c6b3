"""Image classification with classical methods, as a DVC pipeline."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from classicvision.export.model import Model

__version__ = "0.2.0"


def load(file: str | os.PathLike[str]) -> "Model":
    """Open a file written by `classicvision export`."""
    from classicvision.export.model import Model

    return Model.load(file)
