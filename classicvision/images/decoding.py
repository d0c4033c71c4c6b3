"""Reads an image's values from any source, in any format that we know."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.images.frames import Frames, chosen_frames, project
from classicvision.images.profiles import coded_profile, conversion
from classicvision.images.raster import (
    MAX_PIXELS,
    TOO_LARGE,
    Raster,
    check_size,
    is_preview,
    is_tiff,
    upright,
)
from classicvision.images.sources import ImageSource, is_file, opened

# Pillow can open others, some of them by starting another program.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF", "TIFF", "AVIF")
HEIC_SIGNATURE = re.compile(rb"....ftyp(he[iv][cxms]|m[is]f1)", re.DOTALL)
NO_HEIC = "a HEIC file, which needs pillow-heif; run `pip install 'classicvision[heic]'`"
# The further images in a JPEG or a HEIC file are previews, depth maps and the like.
FILM_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
# Pillow does not pass on the box in which an AVIF names its primaries and its tone curve.
AVIF_COLOUR_CODES = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
AVIF_HEADER_BYTES = 4096
# Where Pillow keeps the metadata that may hold an orientation. It turns a TIFF by itself.
METADATA_KEYS = {"exif", "Raw profile type exif", "xmp", "XML:com.adobe.xmp"}

if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_raster(
    source: ImageSource,
    at_least: int | None = None,
    frames: Frames = None,
    chooses_channels: bool = False,
) -> Raster:
    """Return the upright picture, or raise `InputError` with the reason.

    A large JPEG is decoded at a reduced scale that keeps both sides `at_least` that long. If the
    caller `chooses_channels`, a TIFF's plain pages and its alpha are channels as they were stored.
    """

    def from_file(file: IO[bytes]) -> Raster:
        if is_tiff(file):
            from classicvision.images.tiff import read_tiff

            if raster := read_tiff(file, frames, chooses_channels):
                return raster
        with open_image(file) as image:
            check_size(image.width * image.height)
            places = _frame_places(image)
            if len(places) > 1:
                raster = _read_film(image, places, frames)
            else:
                raster = read_image(image, file, at_least)
            if image.format == "AVIF" and not raster.profile:
                return replace(raster, profile=_avif_profile(file))
            return raster

    return decode_source(source, from_file, read_frame)


def decode_source(
    source: ImageSource,
    from_file: Callable[[IO[bytes]], Raster],
    from_pillow: Callable[[Image.Image], Raster],
) -> Raster:
    """Call the reader that suits the source, and turn any failure into an `InputError`."""
    if not is_file(source) and not isinstance(source, Image.Image):
        return Raster.from_array(source)
    try:
        if isinstance(source, Image.Image) and not _is_unread(source):
            return from_pillow(source)
        with opened(vars(source)["fp"] if isinstance(source, Image.Image) else source) as file:
            return from_file(file)
    except InputError, MemoryError, ImportError:
        raise
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(f"empty, or not one of {', '.join(FORMATS)}, HEIC; convert it") from None
    except Exception as error:  # Decoders raise errors of every kind on damaged input.
        raise InputError(f"damaged or unreadable ({error})") from None


def open_image(file: IO[bytes]) -> Image.Image:
    """Read a file's header with Pillow."""
    file.seek(0)
    signature = file.read(12)
    if signature[4:8] != b"ftyp":
        return Image.open(file, formats=FORMATS)
    try:
        return Image.open(file, formats=["AVIF"])
    except UnidentifiedImageError:
        if not HEIC_SIGNATURE.match(signature):
            raise
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise InputError(NO_HEIC) from None
    register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def read_image(
    image: Image.Image, file: IO[bytes], at_least: int | None, full_depth: bool = True
) -> Raster:
    """Decode the main picture of a file that was just opened."""
    if full_depth and _has_sixteen_bit_colour(image):
        return _sixteen_bit_colour(image, file)
    # A HEIC's draft would be its thumbnail, which is another encoding of the picture.
    if at_least and min(image.size) >= 2 * at_least and image.format != "HEIF":
        image.draft(None, (at_least, at_least))
    return read_frame(image)


def read_frame(image: Image.Image, mode: str | None = None) -> Raster:
    """Decode the frame that a PIL image is at. 8-bit values get `mode`, or else the nearest."""
    image.load()
    orientation, profile = _orientation(image), _profile(image)
    if image.mode.startswith(("I", "F")):
        values = np.atleast_3d(upright(np.asarray(image), orientation))
        return Raster(values, 1 if image.mode == "F" else 65535, profile=profile)
    # Only the four inks can be converted, so this profile cannot wait as the others do.
    if image.mode == "CMYK" and profile and (convert := conversion(profile, 4)):
        image, profile = Image.fromarray(convert(np.asarray(image))), None
    mode = mode or _plain_mode(image)
    converted = image if image.mode == mode else image.convert(mode)
    values = np.atleast_3d(upright(np.asarray(converted), orientation))
    return Raster(values, 255, mode.endswith("A"), profile)


def _is_unread(image: Image.Image) -> bool:
    """Whether this is a file that was only opened, and so can be read as that file."""
    return bool(getattr(image, "tile", None) and getattr(image, "fp", None)) and image.tell() == 0


def _plain_mode(image: Image.Image) -> str:
    return ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data


def _frame_places(image: Any) -> Sequence[int]:
    """Where to seek for each of the file's pictures."""
    if image.format in FILM_FORMATS:
        # An APNG may start with a still for viewers that cannot play it.
        return range(bool(image.info.get("default_image")), image.n_frames)
    if image.format != "TIFF":
        return [0]
    places, size = [0], image.size
    for place in range(1, image.n_frames):
        image.seek(place)
        is_reduced_or_mask = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 0b101
        if not is_reduced_or_mask and not is_preview(image.size, size):
            places.append(place)
    image.seek(0)
    return places


def _read_film(image: Image.Image, places: Sequence[int], frames: Frames) -> Raster:
    chosen = chosen_frames(frames, [len(places)], f"a film or volume of {len(places)} frames")
    check_size(image.width * image.height, image.width * image.height * (chosen[-1] + 1))
    # A GIF's later frames may bring colour to a grey first one.
    is_mixed = image.format == "GIF" and len(chosen) > 1
    mode = "RGB" + "A" * image.has_transparency_data if is_mixed else None

    def read(number: int) -> Raster:
        image.seek(places[number])
        check_size(image.width * image.height)
        return read_frame(image, mode)

    first = read(chosen[0])
    pictures = (first.values if n == chosen[0] else read(n).values for n in chosen)
    return replace(first, values=project(pictures, frames))


def _profile(image: Image.Image) -> bytes | None:
    if isinstance(profile := image.info.get("icc_profile"), bytes) and profile:
        return profile
    if codes := image.info.get("nclx_profile"):
        return coded_profile(codes["color_primaries"], codes["transfer_characteristics"])
    return None


def _avif_profile(file: IO[bytes]) -> bytes | None:
    file.seek(0)
    codes = AVIF_COLOUR_CODES.search(file.read(AVIF_HEADER_BYTES))
    return coded_profile(ord(codes[1]), ord(codes[2])) if codes else None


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
    raster = Raster.from_array(upright(stored[..., blue_to_red], _orientation(image)))
    return replace(raster, profile=_profile(image))
