"""Pictures as data addresses, so that the page needs no other file."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from classicvision.core.estimator import Array

THUMBNAIL_SIDE = 96
HEAT_COLOUR, HEAT_OPACITY = (255, 90, 0), 0.7


def thumbnail(image: Array) -> str:
    return _address(_shrunk(image), quality=65, method=2)


def heat_map(image: Array, heat: Array) -> str:
    """The image in grey, and in orange as far as `heat`, a grid of shares, says."""
    grey = _shrunk(image).convert("L").convert("RGB")
    mask = Image.fromarray((255 * HEAT_OPACITY * heat).astype(np.uint8))
    grey.paste(HEAT_COLOUR, mask=mask.resize(grey.size, Image.Resampling.BILINEAR))
    return thumbnail(np.asarray(grey))


def mosaic(tiles: Sequence[Array], columns: int, side: int) -> str:
    """Tiles, each drawn `side` pixels square, in rows with white gaps."""
    sheet = Image.new(
        "RGB", (columns * (side + 2), max(1, -(-len(tiles) // columns)) * (side + 2)), "white"
    )
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        scaled = Image.fromarray(tile).resize((side, side), Image.Resampling.NEAREST)
        sheet.paste(scaled, (column * (side + 2) + 1, row * (side + 2) + 1))
    return _address(sheet, lossless=True, method=1, quality=0)


def stretch(values: Array) -> Array:
    """Spread any range of values over all grey levels."""
    return (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)


def _shrunk(image: Array) -> Image.Image:
    shown = Image.fromarray(image)
    shown.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return shown


def _address(picture: Image.Image, **options: int) -> str:
    file = BytesIO()
    picture.save(file, "WEBP", **options)
    return f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
