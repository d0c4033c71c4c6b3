"""Volumes and films, and the files that only resemble them."""

import io

import numpy as np
import pytest
import tifffile
from helpers import noise, refusal, run
from pictures import film, saved, smooth, tiff
from PIL import Image

from classicvision.core.errors import InputError
from classicvision.images.ranges import survey_pixels
from classicvision.images.resize import Resize

SLICES = np.stack([255 * smooth(seed) for seed in range(5)]).astype("u1")
COLOUR = np.stack([SLICES, 255 - SLICES, SLICES // 2], axis=-1)
GREEN = np.outer([0, 257, 0], np.arange(256)).astype("u2")


def with_axes(values, axes, **options):
    return tiff(values, metadata={"axes": axes}, **options)


def pages(*pictures, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for picture in pictures:
            writer.write(picture)
    return file.getvalue()


STACKS = {
    "gif": (film(COLOUR, "GIF"), COLOUR),
    "apng": (film(COLOUR, "PNG"), COLOUR),
    "apng with a still": (film([COLOUR[4], *COLOUR], "PNG", default_image=True), COLOUR),
    "webp": (film(COLOUR, "WEBP", lossless=True), COLOUR),
    "colour pages": (film(COLOUR, "TIFF"), COLOUR),
    "colour series": (pages(*COLOUR), COLOUR),
    "grey pages": (film(SLICES, "TIFF"), SLICES),
    "grey array": (tiff(SLICES), SLICES),
    "imagej film": (with_axes(COLOUR, "TYXS", imagej=True), COLOUR),
    "one header": (with_axes(SLICES, "ZYX", imagej=True, truncate=True), SLICES),
    "tinted": (with_axes(SLICES, "ZYX", imagej=True, colormap=GREEN), SLICES),
    "three slices": (with_axes(SLICES[:3], "ZYX", imagej=True), SLICES[:3]),
    "slices as samples": (
        with_axes(SLICES[:4], "ZYX", photometric="rgb", planarconfig=2),
        SLICES[:4],
    ),
    "slices last": (with_axes(SLICES.transpose(1, 2, 0), "YXZ"), SLICES),
    "ome positions": (pages(*SLICES[:2], ome=True), SLICES[:2]),
    "ome zc": (with_axes(COLOUR.transpose(0, 3, 1, 2), "ZCYX", ome=True, photometric=1), COLOUR),
    "ome cz": (with_axes(COLOUR.transpose(3, 0, 1, 2), "CZYX", ome=True, photometric=1), COLOUR),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_is_refused_until_frames_chooses(name):
    content, stack = STACKS[name]
    with pytest.raises(InputError, match="--frames"):
        Resize().load(content)
    with pytest.raises(InputError, match="--frames"):
        survey_pixels([content], {})
    with pytest.raises(InputError, match="no 5"):
        Resize(frames=5).load(content)
    mean = np.rint(stack.mean(axis=0))
    choices = {0: stack[0], 1: stack[1], "middle": stack[len(stack) // 2], "max": stack.max(axis=0)}
    for frames, expected in (choices | {"mean": mean}).items():
        np.testing.assert_array_equal(Resize(frames=frames).load(content), expected)


def test_a_grey_gif_volume():
    image = Resize(frames="max").load(film(SLICES, "GIF"))
    np.testing.assert_array_equal(image, np.dstack([SLICES.max(axis=0)] * 3))


def test_a_gif_that_stores_only_what_changed_is_read_whole():
    frames = np.stack([COLOUR[0] // 64 * 64] * 3)
    frames[1, 2, 2] = frames[2, 30, 30] = 255
    content = film(frames, "GIF", optimize=True)
    np.testing.assert_array_equal(Resize(frames=2).load(content), frames[2])
    np.testing.assert_array_equal(Resize(frames="max").load(content), frames.max(axis=0))


def test_the_middle_of_a_film_of_volumes_is_that_of_each_axis():
    values = noise(0, (2, 5, 8, 8))
    content = with_axes(values, "TZYX", imagej=True)
    with pytest.raises(InputError, match="time series of 2 frames, each a z-stack of 5 slices"):
        Resize().load(content)
    np.testing.assert_array_equal(Resize(frames="middle").load(content), values[1, 2])


def test_two_axes_without_names_are_refused():
    with pytest.raises(InputError, match="axes named"):
        Resize(frames="max", channels=[0]).load(tiff(noise(0, (5, 2, 8, 8))))


def test_pages_of_different_sizes_are_frames():
    content = film([COLOUR[0], COLOUR[1, :30]], "TIFF")
    with pytest.raises(InputError, match="--frames"):
        Resize().load(content)
    with pytest.raises(InputError, match="differ in size"):
        Resize(frames="max").load(content)
    np.testing.assert_array_equal(Resize(frames=1).load(content), COLOUR[1, :30])


def test_stated_axes_say_where_the_channels_are():
    cube, step = noise(0, (16, 16, 40)), Resize(channels=[39, 2, 1])
    np.testing.assert_array_equal(step.load(with_axes(cube, "YXC")), cube[..., [39, 2, 1]])
    with pytest.raises(InputError, match="40 channels"):
        Resize().load(with_axes(cube, "YXC"))
    tinted = with_axes(SLICES[:3], "CYX", imagej=True, colormap=GREEN)
    np.testing.assert_array_equal(Resize().load(tinted), SLICES[:3].transpose(1, 2, 0))


def test_an_imagej_palette_is_applied_unless_it_is_a_ramp():
    palette = noise(0, (256, 3))
    indexed = tiff(SLICES[0], imagej=True, colormap=palette.T * np.uint16(257))
    np.testing.assert_array_equal(Resize().load(indexed), palette[SLICES[0]])
    tinted = tiff(SLICES[0], imagej=True, colormap=GREEN)
    np.testing.assert_array_equal(Resize().load(tinted), SLICES[0])


@pytest.mark.parametrize("files", [["a"], ["a", "b"]])
def test_an_ome_file_is_read_alone_whichever_files_it_names(files):
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{name}.ome.tif">urn:uuid:{name}</UUID></TiffData>'
        for c, name in enumerate(files)
    )
    description = (
        '<?xml version="1.0"?><OME><Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="40" '
        f'SizeY="32" SizeC="{len(files)}" SizeZ="1" SizeT="1">{planes}</Pixels></Image></OME>'
    )
    content = tiff(SLICES[0], description=description, metadata=None)
    np.testing.assert_array_equal(Resize().load(content), SLICES[0])


@pytest.mark.parametrize("frames", [None, 3, "mean"])
def test_previews_and_pyramids_are_not_frames(frames):
    picture, load = COLOUR[0], Resize(frames=frames).load
    levels = [picture, picture[::2, ::2], picture[::4, ::4]]
    with tifffile.TiffWriter(pyramid := io.BytesIO(), ome=True) as writer:
        writer.write(picture, subifds=1)
        writer.write(levels[1], subfiletype=1)
    for content in (pyramid.getvalue(), film(levels, "TIFF"), pages(*levels)):
        np.testing.assert_array_equal(load(content), picture)
    np.testing.assert_array_equal(load(film(COLOUR, "MPO")), load(saved(picture, "JPEG")))
    inks = [Image.fromarray(level).convert("CMYK") for level in levels]
    content = saved(inks[0], "TIFF", save_all=True, append_images=inks[1:])
    np.testing.assert_array_equal(load(content), picture)


def test_a_heic_is_read_and_not_its_thumbnail():
    picture, load = noise(0, (128, 128, 3)), Resize(size=16).load
    np.testing.assert_array_equal(
        load(saved(picture, "HEIF", thumbnails=[32])), load(saved(picture, "HEIF"))
    )


def test_init_names_the_option_and_writes_it(tmp_path):
    for number in range(12):
        path = tmp_path / "images" / "ab"[number % 2] / f"{number}.gif"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(film(noise(number, (3, 32, 32)), "GIF"))
    command = ("classicvision", "init", "study", "--images", "images")
    assert "12 of the 12 files" in refusal(tmp_path, *command)
    assert "expected middle, max" in refusal(tmp_path, *command, "--frames", "last")
    run(tmp_path, *command, "--frames", "0")
    assert "\n  frames: 0 " in (tmp_path / "study/params.yaml").read_text()
