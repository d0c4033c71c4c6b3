"""How far images are shrunk, and what `init` says about it."""

import numpy as np
import pytest
from helpers import noise, run, save_image

import classicvision
from classicvision.images.resize import Resize


@pytest.mark.parametrize(
    ("shape", "seen"),
    [
        ((600, 800), (192, 256)),
        ((1000, 500), (256, 128)),
        ((500, 1500), (128, 384)),
        ((32, 2048), (32, 2048)),
        ((8192, 128), (2048, 32)),
        ((3, 90), (3, 90)),
    ],
)
def test_a_strip_has_a_budget_of_pixels(shape, seen):
    assert Resize().load(np.zeros(shape, np.uint8)).shape == seen


def strip(seed, shape):
    """Fine stripes that lean left or right."""
    y, x = np.indices(shape)
    wave = np.sin((x + (-1) ** seed * y) * (0.9 + seed % 7 / 20) + seed)
    return (100 + 30 * wave + noise(seed, shape) / 4).astype(np.uint8)


@pytest.mark.parametrize("shape", [(16, 1024), (900, 8)])
def test_fine_stripes_on_a_strip_are_told_apart(shape):
    images, labels = [strip(seed, shape) for seed in range(30)], ["left", "right"] * 15
    model = classicvision.fit(images[:20], labels[:20])
    assert model.predict(images[20:]).tolist() == labels[20:]


@pytest.mark.parametrize("shape", [(1, 600), (700, 3)])
def test_a_strip_too_thin_for_any_window_is_classified_by_its_profile(shape):
    along = np.indices(shape).sum(axis=0)
    waves = [np.sin(along * (0.5, 1.1)[seed % 2] + seed) for seed in range(30)]
    images = [(100 + 30 * w + noise(i, shape) / 4).astype(np.uint8) for i, w in enumerate(waves)]
    labels = ["coarse", "fine"] * 15
    model = classicvision.fit(images[:20], labels[:20])
    assert model.predict(images[20:]).tolist() == labels[20:]


def test_init_says_how_far_it_shrinks_and_has_an_option(tmp_path):
    for seed in range(12):
        save_image(tmp_path / f"images/{'ab'[seed % 2]}/{seed}.png", noise(seed, (32, 512)))
    output = run(tmp_path, "classicvision", "init", "study", "--images", "images", "--max-side", 64)
    assert "shrunk to 64 pixels" in output.stdout
    assert "seen at 256×16" in output.stdout
    assert "\n  max_side: 64 " in (tmp_path / "study/params.yaml").read_text()
