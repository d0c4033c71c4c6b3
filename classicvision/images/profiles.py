"""Converts colours to sRGB from the profile that a file carries."""

import struct
from collections.abc import Callable
from functools import cache, lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from classicvision.core.estimator import Array

Conversion = Callable[[Array], Array]

MODES = {1: "L", 3: "RGB", 4: "CMYK"}
# Makers' versions of sRGB differ by rounding. These are mean differences, in grey levels.
ROUNDING, NAMED_SRGB_ROUNDING = 0.5, 3
# A profile that leaves less than this between its darkest and its lightest colour is broken.
LEAST_CONTRAST = 64

# HEIC and AVIF may name a colour space by its codes in ITU-T H.273. These are the chromaticities
# of red, green and blue, and the codes of the tone curves that viewers treat as sRGB's.
SRGB_PRIMARIES = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),  # Display P3
}
SRGB_CURVES = (1, 2, 6, 13, 14, 15)
D65 = (0.3127, 0.329)


def to_srgb(pixels: Array, profile: bytes | None) -> Array:
    """Convert uint8 (height, width, channels), unless `conversion` finds nothing to do."""
    convert = conversion(profile, pixels.shape[2]) if profile else None
    return convert(pixels) if convert else pixels


@lru_cache(maxsize=32)
def conversion(profile: bytes, channels: int) -> Conversion | None:
    """A function from grey, RGB or CMYK values to sRGB, which threads may share.

    It is None if the profile is sRGB already, is broken, or is for other channels.
    """
    if channels not in MODES:
        return None
    mode = MODES[channels]
    # Little CMS remembers the last pixel by default, which threads would overwrite.
    flags = ImageCms.Flags.NOCACHE
    if mode == "L":
        flags |= ImageCms.Flags.NOOPTIMIZE  # its shortcut is coarse in the shadows
    probe = _all_kinds_of_colour(channels)

    def convert(pixels: Array) -> Array:
        image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
        return np.asarray(transform.apply(image))

    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        transform = ImageCms.buildTransform(source, _srgb(), mode, "RGB", flags=flags)
        converted = convert(probe)
        is_named_srgb = "srgb" in (source.profile.profile_description or "").lower()
    except OSError, ValueError, ImageCms.PyCMSError:
        return None
    if np.ptp(converted) < LEAST_CONTRAST:
        return None
    if mode != "CMYK":
        change = np.abs(converted.astype(int) - probe).mean()
        if change <= (NAMED_SRGB_ROUNDING if is_named_srgb else ROUNDING):
            return None
    # Grey stays grey, and its 256 results are already known.
    return converted[0, :, 1].take if mode == "L" else convert


@cache
def coded_profile(primaries: int, curve: int) -> bytes | None:
    """The ICC profile for the H.273 codes of a wide gamut: sRGB's, with other primaries."""
    if primaries not in WIDE_PRIMARIES or curve not in SRGB_CURVES:
        return None
    profile = bytearray(_srgb().tobytes())
    # After 128 bytes of header, a table gives each tag's name, offset and size.
    (count,) = struct.unpack_from(">I", profile, 128)
    offsets = dict(struct.iter_unpack(">4sI4x", profile[132 : 132 + 12 * count]))
    places = [offsets[name] + 8 for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
    srgb = np.array([struct.unpack_from(">3i", profile, place) for place in places])
    # Each new primary is a mix of sRGB's, since the spaces have one white.
    mixes = np.linalg.solve(_to_xyz(SRGB_PRIMARIES), _to_xyz(WIDE_PRIMARIES[primaries])).T
    for place, xyz in zip(places, mixes @ srgb, strict=True):
        struct.pack_into(">3i", profile, place, *np.rint(xyz).astype(int))
    return bytes(profile)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    """The matrix from linear RGB to XYZ, scaled so that equal parts give white."""
    x, y = np.transpose([*primaries, D65])
    xyz = np.array([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


def _srgb() -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


def _all_kinds_of_colour(channels: int) -> Array:
    """One row of pixels: every grey, or an even grid of colours."""
    levels = np.arange(0, 256, 1 if channels == 1 else 51, dtype=np.uint8)
    return np.stack(np.meshgrid(*[levels] * channels), axis=-1).reshape(1, -1, channels)
