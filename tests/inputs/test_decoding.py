import io
import struct
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import noise, save_image
from pictures import saved, tiff
from PIL import Image, ImageOps, PngImagePlugin

from classicvision.core.errors import InputError
from classicvision.features import HOG
from classicvision.images.listing import image_files
from classicvision.images.resize import Resize
from classicvision.images.sources import as_sources

decode = Resize().decode
RED_OVER_BLUE = np.repeat([[(255, 0, 0)] * 16, [(0, 0, 255)] * 16], 16, axis=0).astype(np.uint8)
COLOUR = noise(0, (20, 28, 3))
GREY = COLOUR[..., 0].copy()
PALETTE = noise(2, (256, 3))
RGBA = noise(1, (20, 28, 4))


def deep(pixels):
    return pixels * np.uint16(257)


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


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_every_orientation_is_undone_as_pillow_does(tmp_path, suffix, orientation):
    image = Image.fromarray(GREY)
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / f"a{suffix}", exif=image.getexif())
    np.testing.assert_array_equal(decode(tmp_path / f"a{suffix}"), ImageOps.exif_transpose(image))


@pytest.mark.parametrize("shape", [(9, 255), (20, 7, 3)])
def test_a_small_png_has_the_pixels_that_pillow_gives(tmp_path, shape):
    path = save_image(tmp_path / "a.png", noise(0, shape), dpi=(72, 72))
    np.testing.assert_array_equal(decode(path), np.asarray(Image.open(path)))


def test_a_small_pngs_transparent_colour_and_xmp_orientation_count(tmp_path):
    clear = save_image(tmp_path / "clear.png", RED_OVER_BLUE, transparency=(255, 0, 0))
    assert decode(clear)[0, 0].tolist() == [255, 255, 255]
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", '<rdf:Description tiff:Orientation="6"/>', zip=True)
    turned = save_image(tmp_path / "turned.png", np.rot90(RED_OVER_BLUE), pnginfo=text)
    assert_shows_red_over_blue(decode(turned))


def test_malformed_exif_does_not_fail_a_picture(tmp_path):
    turned = struct.pack("<HHI4s", 0x0112, 3, 1, b"\6")
    resolution_as_text = struct.pack("<HHI4s", 282, 2, 3, b"72")
    mistyped = b"II*\0" + struct.pack("<IH", 8, 2) + turned + resolution_as_text + bytes(4)
    for stored, exif in ((np.rot90(RED_OVER_BLUE), mistyped), (RED_OVER_BLUE, bytes(20))):
        path = save_image(tmp_path / "a.jpg", stored, exif=b"Exif\0\0" + exif, dpi=(72, 72))
        assert_shows_red_over_blue(decode(path))


def test_a_sideways_heic_is_read_upright():
    # RED_OVER_BLUE, turned and tagged, as pillow-heif saves it.
    assert_shows_red_over_blue(decode(Path(__file__).with_name("red_over_blue.heic")))


def test_a_heic_with_a_damaged_name_of_a_metadata_block_is_read():
    content = Path(__file__).with_name("red_over_blue.heic").read_bytes()
    assert_shows_red_over_blue(decode(content.replace(b"Exif", b"\xff\xfe\xfd\xfc", 1)))


def test_without_its_decoder_a_heic_names_the_extra_and_an_avif_is_read(monkeypatch):
    heic, avif = saved(RED_OVER_BLUE, "HEIF"), saved(RED_OVER_BLUE, "AVIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"pillow-heif.*classicvision\[heic\]"):
        decode(heic)
    assert_shows_red_over_blue(decode(avif))


@pytest.mark.parametrize(
    ("stored", "options", "shown"),
    [
        (deep(COLOUR).transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": 2}, COLOUR),
        (deep(255 - GREY), {"photometric": "miniswhite"}, GREY),
        (GREY > 99, {"photometric": "miniswhite"}, (GREY <= 99) * 255),
        (GREY * np.uint32(0x01010101), {}, GREY),
        (GREY / 255, {}, GREY),
        (np.rint(GREY / 255 * 4095).astype("u2"), {"bitspersample": 12}, GREY),
        (deep(GREY), {"byteorder": ">", "bigtiff": True, "compression": "lzw"}, GREY),
        (COLOUR, {"tile": (16, 16), "compression": "zlib"}, COLOUR),
        (COLOUR.transpose(2, 0, 1), {"imagej": True, "metadata": {"axes": "CYX"}}, COLOUR),
        (COLOUR, {"photometric": "minisblack"}, COLOUR),
        (GREY, {"colormap": deep(PALETTE.T)}, PALETTE[GREY]),
    ],
)
def test_a_tiff_is_read_as_a_viewer_shows_it(stored, options, shown):
    np.testing.assert_array_equal(Resize().load(tiff(stored, **options)), shown)


def test_premultiplied_opacity():
    half_red = np.full((2, 2, 4), (128, 0, 0, 128), np.uint8)
    content = tiff(half_red, photometric="rgb", extrasamples=["assocalpha"])
    assert Resize().load(content)[0, 0].tolist() == [255, 127, 127]


@pytest.mark.parametrize("suffix", [".png", ".ppm", ".tif"])
def test_sixteen_bit_colour_keeps_its_low_bits(suffix):
    content = cv2.imencode(suffix, COLOUR[..., ::-1] + np.uint16(1000))[1].tobytes()
    step = Resize(pixel_range=[1000, 1255])
    np.testing.assert_array_equal(step.load(content), COLOUR)
    np.testing.assert_array_equal(step.load(Image.open(io.BytesIO(content))), COLOUR)


@pytest.mark.parametrize(
    "content",
    [tiff(deep(GREY)), tiff(COLOUR, compression="lzw"), tiff(COLOUR, rowsperstrip=4)],
    ids=len,
)
def test_a_cut_tiff_is_refused(content):
    for length in range(4, len(content) - 10, 53):
        with pytest.raises(InputError):
            decode(content[:length])


@pytest.mark.parametrize("pixels", [GREY, COLOUR, RGBA, RGBA[..., :2], deep(GREY)])
def test_every_kind_of_source_gives_the_files_pixels(tmp_path, pixels):
    path, step = save_image(tmp_path / "a.png", pixels), Resize(size=16)
    with path.open("rb") as file, Image.open(path) as unread:
        sources = [str(path), path.read_bytes(), file, unread, Image.fromarray(pixels), pixels]
        sources.append(np.atleast_3d(pixels / np.iinfo(pixels.dtype).max))
        for source in sources * 2:
            (image,) = step.transform(as_sources(source))
            np.testing.assert_array_equal(image, step.load(path), strict=True)


def test_one_image_or_many():
    stack = np.zeros((5, 8, 13), np.uint8)
    for many in (stack, np.zeros((5, 8, 8, 4)), np.array(["a.png"] * 5), iter([b""] * 5)):
        assert len(as_sources(many)) == 5
    assert len(as_sources(stack, many_bands=True)) == 1


@pytest.mark.parametrize("source", [None, 7, np.zeros((0, 4)), io.StringIO("a"), b"", "missing"])
def test_what_is_no_image_is_refused(source):
    with pytest.raises(InputError):
        Resize().transform(as_sources(source))


def test_a_clash_of_opencv_packages_is_explained(monkeypatch):
    monkeypatch.delattr(cv2, "HOGDescriptor")
    with pytest.raises(InputError, match="pip uninstall opencv-python"):
        HOG().fit([GREY])
