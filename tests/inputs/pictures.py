"""Builds image files in memory, and the colour profiles to tag them with."""

import io
import struct

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

pillow_heif.register_heif_opener()

# Chromaticities of red, green and blue.
SRGB = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
ADOBE = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
D65, D50 = np.array([0.95046, 1, 1.08906]), np.array([0.9642, 1, 0.8249])
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def saved(pixels, format, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def film(frames, format, **options):
    first, *rest = map(Image.fromarray, frames)
    return saved(first, format, save_all=True, append_images=rest, **options)


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def smooth(seed, shape=(32, 40)):
    """Waves with values from 0 to 1."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    return 0.5 + 0.5 * np.sin(x * rng.uniform(0.2, 0.5) + y * rng.uniform(0.1, 0.4) + seed)


def linear(pixels):
    values = np.asarray(pixels) / 255
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def srgb_curve(light):
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def to_xyz(primaries):
    columns = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    return columns * np.linalg.solve(columns, D65)


def light_in(primaries, pixels):
    """The linear values that show these sRGB pixels' colours with other primaries."""
    return (linear(pixels) @ np.linalg.solve(to_xyz(primaries), to_xyz(SRGB)).T).clip(0)


def rgb_profile(primaries, gamma):
    adapt = np.linalg.solve(BRADFORD, np.diag((BRADFORD @ D50) / (BRADFORD @ D65)) @ BRADFORD)
    colorants = (adapt @ to_xyz(primaries)).T
    tags = {f"{name}XYZ": _xyz(xyz) for name, xyz in zip("rgb", colorants, strict=True)}
    return _profile(b"mntrRGB XYZ ", tags | {f"{name}TRC": _curve(gamma) for name in "rgb"})


def grey_profile(gamma):
    return _profile(b"mntrGRAYXYZ ", {"kTRC": _curve(gamma)})


def neutral_ink_profile():
    """A press on which black ink alone darkens the paper, from a lightness of 100 to 0."""
    ramp = bytes(range(256))
    corners = b"".join(bytes([255 * (1 - corner % 2), 128, 128]) for corner in range(16))
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + 4 * ramp + corners + 3 * ramp
    return _profile(b"prtrCMYKLab ", {"A2B0": table})


def _xyz(values):
    return b"XYZ " + struct.pack(">4x3i", *np.rint(65536 * values).astype(int))


def _curve(gamma):
    return b"curv" + struct.pack(">4xIH2x", 1, round(256 * gamma))


def _profile(kind, tags):
    tags = tags | {"wtpt": _xyz(D50)}
    ends = 132 + 12 * len(tags) + np.cumsum([len(tag) for tag in tags.values()])
    header = struct.pack(">I4xI12s12x4s28x12s48x", ends[-1], 2 << 24, kind, b"acsp", _xyz(D50)[8:])
    table = [
        struct.pack(">4sII", name.encode(), end - len(tag), len(tag))
        for (name, tag), end in zip(tags.items(), ends, strict=True)
    ]
    return b"".join([header, struct.pack(">I", len(tags)), *table, *tags.values()])
