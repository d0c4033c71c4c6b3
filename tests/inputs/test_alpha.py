"""A last channel may be opacity, or a band that was only tagged so."""

import cv2
import numpy as np
import pytest
from pictures import saved, smooth, tiff

from classicvision.core.errors import InputError
from classicvision.images.ranges import survey_pixels
from classicvision.images.resize import Resize


def bands(seed, top=200, dtype="u1"):
    return (top * np.dstack([smooth(4 * seed + band) for band in range(4)])).astype(dtype)


def png(values):
    return cv2.imencode(".png", values[..., [2, 1, 0, 3]])[1].tobytes()


def cut_out(seed, opacity=255):
    """An object of 3×3 pixels with a soft edge."""
    image = bands(seed)
    image[..., 3] = 0
    image[9:14, 9:14, 3] = opacity // 3
    image[10:13, 10:13, 3] = opacity
    return image


@pytest.mark.parametrize("store", [tiff, png, np.asarray])
@pytest.mark.parametrize(("top", "dtype"), [(200, "u1"), (4000, "u2")])
def test_a_band_is_refused_until_channels_are_chosen(store, top, dtype):
    images = [bands(seed, top, dtype) for seed in range(4)]
    images[0][:20] = 0  # no data
    sources = list(map(store, images))
    with pytest.raises(InputError, match=r"band.*--channels"):
        survey_pixels(sources, {})
    step = Resize(**survey_pixels(sources, {"channels": [3, 0, 1]}))
    for source, image in zip(sources, images, strict=True):
        with pytest.raises(InputError, match="--channels"):
            Resize(pixel_range=[0, top]).load(source)
        np.testing.assert_array_equal(step.load(source), step.load(image))
        assert np.corrcoef(step.load(source)[..., 0].ravel(), image[..., 3].ravel())[0, 1] > 0.999


@pytest.mark.parametrize("gain", [0, 1.3])
def test_a_band_that_is_empty_or_saturates_is_still_one(gain):
    images = [bands(seed) for seed in range(4)]
    for image in images:
        image[..., 3] = (gain * (100 + image[..., 3] / 2.05)).clip(0, 255)
    with pytest.raises(InputError, match="--channels"):
        survey_pixels(list(map(tiff, images)), {})


def test_chosen_bands_are_not_divided_by_a_premultiplied_alpha():
    content = tiff(bands(0), photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_array_equal(Resize(channels=[0, 1, 2]).load(content), bands(0)[..., :3])


@pytest.mark.parametrize("store", [tiff, png, np.asarray])
def test_a_small_object_is_still_a_cut_out(store):
    image = Resize().load(store(cut_out(0)))
    assert (image[:9] == 255).all()
    np.testing.assert_array_equal(image[10:13, 10:13], bands(0)[10:13, 10:13, :3])


def test_a_set_of_cut_outs_reads_its_faint_ones_alike():
    files = [saved(cut_out(seed, 255 if seed else 150), "PNG") for seed in range(4)]
    step = Resize(**survey_pixels(files, {}))
    assert all((image[:9] == 255).all() for image in step.transform(files))


def test_the_user_can_say_that_it_is_opacity():
    files = [png(cut_out(seed, 150)) for seed in range(4)]
    with pytest.raises(InputError, match="--alpha-is-opacity"):
        survey_pixels(files, {})
    step = Resize(**survey_pixels(files, {"alpha_is_opacity": True}))
    assert all((image[:9] == 255).all() for image in step.transform(files))
