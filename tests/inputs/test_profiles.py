"""A colour is the same pixel in whichever space its file stores it."""

import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from helpers import noise
from pictures import (
    ADOBE,
    P3,
    SRGB,
    grey_profile,
    light_in,
    linear,
    neutral_ink_profile,
    rgb_profile,
    saved,
    smooth,
    srgb_curve,
    tiff,
)
from PIL import Image, ImageCms

from classicvision.images.ranges import survey_pixels
from classicvision.images.resize import Resize

load = Resize().load
GAMMA, FINE = 563 / 256, {"quality": 95}
RED = np.rint(np.multiply.outer(0.8 + 0.2 * smooth(0), (220, 70, 50))).astype("u1")
IN_P3, P3_PROFILE = light_in(P3, RED) ** (1 / GAMMA), rgb_profile(P3, GAMMA)


def eight(values):
    return np.rint(255 * values).astype("u1")


def assert_is_red(image):
    assert np.abs(image.astype(int) - RED).mean() < 2


@pytest.mark.parametrize("primaries", [P3, ADOBE])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_a_wide_gamut_becomes_srgb(format, primaries):
    stored = eight(light_in(primaries, RED) ** (1 / GAMMA))
    assert np.abs(stored.astype(int) - RED).mean() > 8
    profile = rgb_profile(primaries, GAMMA)
    content = saved(stored, format, icc_profile=profile, **({} if format == "TIFF" else FINE))
    assert_is_red(load(content))
    for image in (Image.open(io.BytesIO(content)), Image.open(io.BytesIO(content)).copy()):
        np.testing.assert_array_equal(load(image), load(content))


def test_a_palette_and_a_cut_out_are_converted_too():
    stored = Image.fromarray(eight(IN_P3))
    assert_is_red(load(saved(stored.quantize(), "PNG", icc_profile=P3_PROFILE)))
    assert_is_red(load(saved(stored.convert("RGBA"), "PNG", icc_profile=P3_PROFILE)))


def test_a_gamut_that_is_named_by_its_codes():
    stored = eight(srgb_curve(light_in(P3, RED)))
    codes = {"color_primaries": 12, "transfer_characteristics": 13}
    assert_is_red(load(saved(stored, "HEIF", quality=95, save_nclx_profile=True, **codes)))
    assert_is_red(load(saved(stored, "AVIF", quality=95).replace(b"nclx\0\1", b"nclx\0\x0c")))


def test_sixteen_bit_photographs_keep_the_scale_of_their_profile():
    stored = np.rint(65535 * IN_P3).astype("u2")
    png = cv2.imencode(".png", stored[..., ::-1])[1].tobytes()
    chunk = b"iCCPp3\0\0" + zlib.compress(P3_PROFILE)
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    for content in (tiff(stored, iccprofile=P3_PROFILE), png[:33] + chunk + png[33:]):
        assert_is_red(load(content))
        assert_is_red(Resize(**survey_pixels([content], {})).load(content))
    dim = tiff(20000 + stored // 10, iccprofile=P3_PROFILE)
    assert survey_pixels([dim], {}) == {"pixel_range": [0, 65535]}


def test_a_grey_profile_gives_grey():
    grey = eight(0.4 + 0.6 * smooth(1))
    content = saved(eight(linear(grey)), "PNG", icc_profile=grey_profile(1))
    np.testing.assert_allclose(load(content), grey, atol=1)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_inks_are_converted_by_their_profile(format):
    inks = Image.new("CMYK", (8, 8), (200, 0, 0, 128))
    # A lightness of 50 is 119 in sRGB.
    image = load(saved(inks, format, icc_profile=neutral_ink_profile()))
    np.testing.assert_allclose(image, np.full((8, 8, 3), 119), atol=2)


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"not a profile",
        P3_PROFILE[:200],
        rgb_profile(SRGB, 0),
        grey_profile(1),
        neutral_ink_profile(),
    ],
    ids=["srgb", "text", "cut", "flat", "grey", "inks"],
)
def test_srgb_and_a_profile_that_cannot_apply_change_nothing(profile):
    np.testing.assert_array_equal(load(saved(noise(0), "PNG", icc_profile=profile)), noise(0))


@pytest.mark.parametrize(
    ("values", "given"),
    [
        ((4095 * IN_P3).astype("u2"), {}),
        (IN_P3.astype("f4"), {}),
        ((65535 * IN_P3).astype("u2"), {"pixel_range": "image"}),
        (eight(IN_P3), {"channels": [2, 1, 0]}),
    ],
)
def test_measurements_are_not_converted(values, given):
    tagged = tiff(values, photometric="rgb", iccprofile=P3_PROFILE)
    step = Resize(**survey_pixels([tagged], given))
    np.testing.assert_array_equal(step.load(tagged), step.load(values))


def test_threads_share_a_conversion():
    files = [
        saved(noise(i, (128, 128, 3)) // 64 * 64, "PNG", icc_profile=P3_PROFILE) for i in range(8)
    ]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(load, files * 8)), list(map(load, files)) * 8)
