import struct
import zlib

import cv2
import numpy as np
import pytest
from helpers import noise, save_image
from PIL import Image

from classicvision.core.errors import InputError
from classicvision.images.decoding import decode
from classicvision.images.listing import image_files

RED_OVER_BLUE = np.repeat([[(255, 0, 0)] * 16, [(0, 0, 255)] * 16], 16, axis=0).astype(np.uint8)


def assert_shows_red_over_blue(image):
    assert image.shape == RED_OVER_BLUE.shape
    np.testing.assert_allclose(image[[2, -2]], RED_OVER_BLUE[[2, -2]], atol=12)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("CMYK", {"format": "JPEG"}),
        ("RGB", {"format": "JPEG", "progressive": True}),
        ("P", {"format": "PNG"}),
        *(("RGB", {"format": name}) for name in ("BMP", "PPM", "WEBP", "GIF", "TIFF", "PNG")),
    ],
)
def test_formats_are_read_by_content(tmp_path, mode, options):
    path = tmp_path / "é, '图' [1].JPG"
    Image.fromarray(RED_OVER_BLUE).convert(mode).save(path, **options)
    assert_shows_red_over_blue(decode(path))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_sideways_photo_is_read_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save_image(tmp_path / f"a{suffix}", np.rot90(RED_OVER_BLUE), exif=exif)
    assert_shows_red_over_blue(decode(path))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bit_grey(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), np.full((4, 4), 30000, np.uint16))
    assert decode(tmp_path / name).tolist() == [[117] * 4] * 4


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_pixels_are_white(tmp_path, mode):
    hidden = np.dstack([noise(0), np.zeros((32, 32), np.uint8)])
    Image.fromarray(hidden).convert(mode).save(tmp_path / "a.png")
    assert (decode(tmp_path / "a.png") == 255).all()


def test_a_large_jpeg_is_decoded_no_smaller_than_asked(tmp_path):
    path = save_image(tmp_path / "a.jpg", noise(0, (400, 800, 3)))
    assert decode(path, at_least=90).shape == (100, 200, 3)


@pytest.mark.parametrize("side", [14_200, 60_000])
def test_the_pixel_limit_is_checked_before_decoding(tmp_path, side):
    content = save_image(tmp_path / "a.png", noise(0)).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(InputError, match="200 megapixels"):
        decode(tmp_path / "a.png")


def test_clutter_is_not_listed(tmp_path):
    names = [".DS_Store", "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", ".ipynb_checkpoints/a.jpg"]
    for name in [*names, "notes.txt", "b/c/a.JPEG", "a.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert image_files(tmp_path) == [tmp_path / "a.png", tmp_path / "b/c/a.JPEG"]
