"""Models of formats 1 to 3 read files as they did in training."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import noise
from pictures import P3, film, grey_profile, neutral_ink_profile, rgb_profile, saved, tiff
from PIL import Image

import classicvision
from classicvision.export.migrations import upgrade_state
from classicvision.images.resize import Resize

COLOUR, GREY = noise(0, (8, 8, 3)), noise(1, (8, 8))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_model_ignores_profiles_even_when_saved_again(tmp_path, version):
    with tarfile.open(Path(__file__).parents[1] / f"released/format{version}.tar.xz") as archive:
        member = next(one for one in archive if one.name.endswith("exported/knn"))
        (tmp_path / "old").write_bytes(archive.extractfile(member).read())
    classicvision.load(tmp_path / "old").save(tmp_path / "again")
    wide, inks = rgb_profile(P3, 1), Image.fromarray(COLOUR).convert("CMYK")
    tagged = [
        saved(COLOUR, "PNG", icc_profile=wide),
        tiff(COLOUR, iccprofile=wide),
        saved(GREY, "PNG", icc_profile=grey_profile(1)),
        saved(inks, "TIFF", icc_profile=neutral_ink_profile()),
    ]
    plain = [COLOUR, COLOUR, GREY, COLOUR]
    for content, values in zip(tagged, plain, strict=True):
        assert not np.array_equal(Resize().load(content), values)
    for model in (classicvision.load(tmp_path / name) for name in ("old", "again")):
        for content, values in zip(tagged, plain, strict=True):
            np.testing.assert_array_equal(model.resize.load(content), model.resize.load(values))
        np.testing.assert_array_equal(model.predict_proba(tagged), model.predict_proba(plain))


def test_the_old_rules_for_frames_alpha_and_strips():
    stored = {"size": None, "max_side": 256, "full_depth": True}
    load = Resize(**upgrade_state(stored, 3, "steps", "resize")).load
    for format in ("PNG", "TIFF"):
        np.testing.assert_array_equal(load(film([COLOUR, 255 - COLOUR], format)), COLOUR)
    slices = tiff(COLOUR.transpose(2, 0, 1), imagej=True, metadata={"axes": "ZYX"})
    np.testing.assert_array_equal(load(slices), COLOUR)
    assert load(tiff(np.dstack([COLOUR, GREY // 16]))).min() >= 240
    assert load(np.zeros((32, 2048), np.uint8)).shape == (4, 256)
