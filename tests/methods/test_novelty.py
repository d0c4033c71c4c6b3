"""The novelty detector, on made-up families of pictures."""

import cv2
import numpy as np
import pytest
from helpers import noise

from classicvision.training.novelty import NoveltyDetector


def clouds(seed, count, blur=3.0, tint=(0.6, 0.8, 1.0), side=56):
    rng, images = np.random.default_rng(seed), []
    for _ in range(count):
        field = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), blur)
        grey = rng.normal(130, 10) + rng.normal(30, 4) * field / field.std()
        images.append(np.clip(grey[..., None] * rng.normal(tint, 0.03), 0, 255).astype(np.uint8))
    return images


def fitted(images):
    return NoveltyDetector.fit(images, np.arange(len(images)))


@pytest.mark.parametrize("count", [36, 300])
def test_it_flags_other_colours_and_textures_and_few_of_its_own(count):
    detector = fitted(clouds(0, count))
    assert np.mean(detector.scores(clouds(1, 300)) > 1) <= 0.03
    assert detector.scores(clouds(2, 20, tint=(1.0, 0.7, 0.5))).min() > 1
    assert detector.scores(clouds(3, 20, blur=1)).min() > 1


def test_copies_do_not_make_the_threshold_strict():
    detector = NoveltyDetector.fit(clouds(0, 30) * 5, np.tile(np.arange(30), 5))
    assert np.mean(detector.scores(clouds(1, 200)) > 1) <= 0.05


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (40, 40), (200, 130, 3)])
def test_blank_frames_and_noise_are_flagged_even_among_varied_images(shape):
    tints = np.random.default_rng(0).uniform(0.05, 2, size=(40, 1))
    varied = [clouds(i, 1, blur=0.7 + i % 5, tint=tint)[0][..., 0] for i, tint in enumerate(tints)]
    frames = [np.full(shape, level, np.uint8) for level in (0, 128, 255)]
    assert fitted(varied).scores([*frames, noise(0, shape), noise(1, shape) // 64]).min() > 1


def test_a_fine_weave_is_not_taken_for_noise():
    weave = 40 * (np.indices((96, 96, 1)).sum(axis=0) % 2).astype(np.uint8)
    assert fitted([image // 2 + weave for image in clouds(0, 20, 8, side=96)]).flags_featureless


def test_noise_is_familiar_to_a_study_of_noise():
    detector = fitted([noise(seed) for seed in range(50)])
    assert np.mean(detector.scores([noise(seed) for seed in range(50, 150)]) > 1) <= 0.03
    assert detector.scores([np.zeros((32, 32, 3), np.uint8)]) > 1


def test_two_images_are_enough_and_a_score_does_not_depend_on_its_batch():
    detector, images = fitted(clouds(0, 2)), clouds(1, 20)
    assert detector.scores(images)[7] == pytest.approx(detector.scores(images[7:8])[0], rel=1e-4)
