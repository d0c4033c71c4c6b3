import cv2
import numpy as np
import pytest
from pictures import tiff

from classicvision.core.errors import InputError
from classicvision.export.migrations import upgrade_state
from classicvision.images.ranges import survey_pixels
from classicvision.images.resize import Resize


def stripes(seed):
    """A picture with values from 0 to 1."""
    rng = np.random.default_rng(seed)
    wave = np.sin(np.arange(40) * rng.uniform(0.4, 0.8) + rng.uniform(0, 6))
    return np.clip(0.5 + 0.45 * wave + rng.normal(0, 0.02, (32, 40)), 0, 1)


PICTURES = [stripes(seed) for seed in range(12)]


def surveyed(sources, **given):
    return Resize(**survey_pixels(sources, given)).fit([]).transform(sources)


def assert_show(images, pictures):
    """Below its first rows, where tests put their faults, each image is its picture."""
    for image, picture in zip(images, pictures, strict=True):
        assert np.ptp(image[8:]) > 120
        assert np.corrcoef(image[8:].ravel(), picture[8:].ravel())[0, 1] > 0.999


@pytest.mark.parametrize(
    ("dtype", "low", "width"),
    [
        ("u2", 0, 1023),
        ("u2", 0, 16383),
        ("u2", 7900, 200),
        ("i2", -1000, 1400),
        ("i4", 10**9, 500),
        ("f4", 0, 255),
        ("f4", -3e-7, 1e-6),
        ("f8", 293.15, 0.01),
    ],
)
def test_one_range_keeps_the_detail(dtype, low, width):
    files = [tiff((low + width * picture).astype(dtype)) for picture in PICTURES]
    assert len(survey_pixels(files, {})["pixel_range"]) == 2
    assert_show(surveyed(files), PICTURES)


def test_a_twelve_bit_copy_gives_the_pixels_of_the_original():
    originals = [np.rint(picture * 255).astype("u1") for picture in PICTURES]
    copies = [np.rint(image / 255 * 4095).astype("u2") for image in originals]
    np.testing.assert_array_equal(surveyed(copies + originals), originals * 2)
    assert survey_pixels(originals, {}) == {}


@pytest.mark.parametrize("given", [{}, {"pixel_range": "image"}])
@pytest.mark.parametrize("fault", ["hot", -9999, np.nan, np.inf, -1.7e308])
def test_hot_pixels_and_missing_data_do_not_set_the_range(given, fault):
    images = [300 + 100 * picture for picture in PICTURES]
    for image in images:
        if fault == "hot":
            image[2, ::4] = np.linspace(5000, 60000, 10)
        else:
            image[:6] = fault
    assert_show(surveyed(images, **given), PICTURES)


def test_drifting_levels_and_mixed_depths_get_a_range_for_each_image():
    drifting = [(7900 + 300 * i + 100 * p).astype("u2") for i, p in enumerate(PICTURES)]
    mixed = [(p * (1023, 65535)[i % 2]).astype("u2") for i, p in enumerate(PICTURES)]
    for images in (drifting, mixed):
        assert survey_pixels(images, {}) == {"pixel_range": "image"}
        assert_show(surveyed(images), PICTURES)


def test_flat_images_keep_their_level():
    rng = np.random.default_rng(0)
    images = [rng.normal(level, 5, (32, 32)).astype("u2") for level in range(2000, 8000, 500)]
    assert (np.diff([image.mean() for image in surveyed(images)]) > 10).all()


def test_a_weak_channel_gets_its_own_range():
    images = [np.dstack([60000 * p, 100 + 300 * p]).astype("u2") for p in PICTURES]
    files = [tiff(image.transpose(2, 0, 1), photometric="minisblack") for image in images]
    step = Resize(**survey_pixels(files, {}))
    assert_show([image[..., 1] for image in step.transform(files)], PICTURES)
    np.testing.assert_array_equal(step.transform(images), step.transform(files))


def test_many_bands_are_refused_until_some_are_chosen():
    bands = (np.dstack([*PICTURES, PICTURES[0]]) * 4000).astype("u2")
    files = [tiff(bands, photometric="minisblack", planarconfig="contig"), tiff(bands), bands]
    for file in files:
        with pytest.raises(InputError, match=r"13 channels.*--channels"):
            survey_pixels([file], {})
        with pytest.raises(InputError, match="no 13"):
            survey_pixels([file], {"channels": [13]})
    for image in surveyed(files, channels=[7, 3, 2]):
        assert_show(image.transpose(2, 0, 1), [PICTURES[7], PICTURES[3], PICTURES[2]])


@pytest.mark.parametrize(("inks", "found"), [([0], None), ([255], "black"), ([0, 255], "grey")])
def test_strokes_show_against_the_background(inks, found):
    alpha = (PICTURES[0] > 0.5) * np.uint8(255)
    images = [np.dstack([np.full((32, 40, 3), ink, np.uint8), alpha]) for ink in inks]
    assert survey_pixels(images, {}).get("background") == found
    assert all(np.ptp(image) > 120 for image in surveyed(images))


@pytest.mark.parametrize(
    ("dtype", "low", "width"),
    [("u2", 0, 4095), ("u2", 0, 16383), ("u2", 40000, 300), ("i2", -999, 1400), ("f4", 0, 255)],
)
def test_without_a_range_an_image_that_would_be_crushed_is_refused(dtype, low, width):
    with pytest.raises(InputError, match="pixel_range"):
        Resize().load((low + width * PICTURES[0]).astype(dtype))


def test_values_beyond_the_range_are_clipped():
    image = np.array([[-5, 10, 12, 20, 99]], np.int16)
    assert Resize(pixel_range=[10, 20]).load(image).tolist() == [[0, 0, 51, 255, 255]]


@pytest.mark.parametrize(
    "settings",
    [{"pixel_range": [9, 1]}, {"pixel_range": [1]}, {"channels": []}, {"channels": [0, 1, 2, 3]}],
)
def test_settings_that_mean_nothing_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Resize(**settings).fit([])


def test_a_format_1_model_sees_deep_files_as_it_did():
    step = Resize(**upgrade_state({"size": None, "max_side": 256}, 1, "steps", "resize"))
    twelve_bit, signed = (PICTURES[0] * 4095).astype("u2"), (PICTURES[0] * 9e3 - 4e3).astype("i2")
    colour = (np.dstack(PICTURES[:3]) * 65535).astype("u2")
    for content, expected in [
        (tiff(twelve_bit), np.rint(twelve_bit / 257)),
        (tiff(signed), np.rint(signed / 257).clip(0)),
        (tiff(colour.transpose(2, 0, 1), photometric="minisblack"), np.rint(colour[..., 0] / 257)),
        (cv2.imencode(".png", colour[..., ::-1])[1].tobytes(), colour >> 8),
    ]:
        np.testing.assert_array_equal(step.load(content), expected)
