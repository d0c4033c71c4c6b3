"""Reads an image's values from any source, in any format that we know."""

from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.images.raster import MAX_PIXELS, TOO_LARGE, Raster, upright
from classicvision.images.small_png import read_small_png
from classicvision.images.sources import ImageSource, is_file, opened

# Pillow can open others, some of them by starting another program.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF", "TIFF", "AVIF")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Where Pillow keeps the metadata that may hold an orientation. It turns a TIFF by itself.
METADATA_KEYS = {"exif", "Raw profile type exif", "xmp", "XML:com.adobe.xmp"}

if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_raster(
    source: ImageSource, at_least: int | None = None, full_depth: bool = True
) -> Raster:
    """Return the upright picture, or raise `InputError` with the reason.

    A large JPEG is decoded at a reduced scale that keeps both sides `at_least` that long. Without
    `full_depth`, Pillow reads every file: it sees one page, and 8 bits of each colour.
    """
    if not is_file(source) and not isinstance(source, Image.Image):
        return Raster.from_array(source)
    try:
        if isinstance(source, Image.Image) and not _is_unread(source):
            return _from_pillow(source)
        with opened(vars(source)["fp"] if isinstance(source, Image.Image) else source) as file:
            return _from_file(file, at_least, full_depth)
    except (InputError, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(f"empty, or not one of {', '.join(FORMATS)}, HEIC; convert it") from None
    except Exception as error:  # Decoders raise errors of every kind on damaged input.
        raise InputError(f"damaged or unreadable ({error})") from None


def _is_unread(image: Image.Image) -> bool:
    """Whether this is a file that was only opened, and so can be read as that file."""
    return bool(getattr(image, "tile", None) and getattr(image, "fp", None)) and image.tell() == 0


def _formats(signature: bytes) -> tuple[str, ...]:
    """The formats for Pillow to try."""
    if not signature.endswith(b"ftyp"):
        return FORMATS
    from pi_heif import register_heif_opener

    register_heif_opener()
    return "AVIF", "HEIF"


def _from_file(file: IO[bytes], at_least: int | None, full_depth: bool) -> Raster:
    if raster := read_small_png(file):
        return raster
    signature = file.read(8)
    file.seek(0)
    is_tiff = signature.startswith(TIFF_SIGNATURES)
    if is_tiff and full_depth:
        from classicvision.images.tiff import read_tiff

        if raster := read_tiff(file):
            return raster
        file.seek(0)
    # Given a turned TIFF by name, Pillow scrambles it. That is what format-1 models learned from.
    by_name = is_tiff and not full_depth and hasattr(file, "name")
    with Image.open(file.name if by_name else file, formats=_formats(signature)) as image:
        if image.width * image.height > MAX_PIXELS:
            raise InputError(TOO_LARGE)
        if full_depth and _has_sixteen_bit_colour(image):
            return _sixteen_bit_colour(image, file)
        if at_least and min(image.size) >= 2 * at_least:
            image.draft(None, (at_least, at_least))
        return _from_pillow(image)


def _from_pillow(image: Image.Image) -> Raster:
    image.load()
    orientation = _orientation(image)
    if image.mode.startswith(("I", "F")):
        values = np.atleast_3d(upright(np.asarray(image), orientation))
        return Raster(values, white=1 if image.mode == "F" else 65535)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    has_alpha = image.has_transparency_data
    if has_alpha:
        mode += "A"
    converted = image if image.mode == mode else image.convert(mode)
    return Raster(np.atleast_3d(upright(np.asarray(converted), orientation)), 255, has_alpha)


def _orientation(image: Image.Image) -> Any:
    if METADATA_KEYS.isdisjoint(image.info):
        return None
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Malformed metadata says nothing about the pixels.
        return None


def _has_sixteen_bit_colour(image: Any) -> bool:
    """Whether this is a PNG or PPM file of which Pillow would keep only the high bytes."""
    if image.format not in ("PNG", "PPM"):
        return False
    return image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B", ("RGB", 65535))


def _sixteen_bit_colour(image: Image.Image, file: IO[bytes]) -> Raster:
    file.seek(0)
    stored: Array | None = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise ValueError("its pixels cannot be decoded")
    blue_to_red = [2, 1, 0, 3][: stored.shape[2]]
    return Raster.from_array(upright(stored[..., blue_to_red], _orientation(image)))
