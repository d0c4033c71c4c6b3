"""The one function that turns an image file into pixels, for training and for prediction."""

import struct
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array

MAX_PIXELS = 200_000_000
BACKGROUND = "white"
# Pillow can open others, some of them by starting another program.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF", "TIFF", "AVIF")

if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def decode(file: Path | IO[bytes], at_least: int | None = None) -> Array:
    """Return the upright picture as uint8 grey or RGB, or raise `InputError` with the reason.

    A large JPEG is decoded at a reduced scale that keeps both sides `at_least` that long.
    """
    too_large = InputError(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if at_least:
                image.draft(None, (at_least, at_least))
            ImageOps.exif_transpose(image, in_place=True)
            return _pixels(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"empty, or not one of {', '.join(FORMATS)}; convert it") from None
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise InputError(f"damaged or unreadable ({error})") from None


def stored_shape(path: Path) -> tuple[int, int]:
    """Width and height, from the header of a file that `decode` can read."""
    with Image.open(path, formats=FORMATS) as image:
        return image.size


def _pixels(image: Image.Image) -> Array:
    if image.mode == "F":
        raise InputError("floating-point pixels have no fixed range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        return np.clip(np.rint(np.asarray(image) / np.float32(257)), 0, 255).astype(np.uint8)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return np.asarray(image.convert(mode))
