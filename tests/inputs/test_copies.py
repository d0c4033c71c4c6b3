"""Near-copies stay together, and pictures that only look alike do not."""

from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from classicvision.datasets.base import DatasetSettings, Sample
from classicvision.datasets.copies import MANY, find_copies, thumbnail
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import split_pictures


def scene(seed):
    coarse = np.random.default_rng(seed).uniform(30, 200, (10, 10, 3))
    return cv2.resize(coarse, (64, 48), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


def twin(image, seed):
    """Resized, brightened and saved as a JPEG."""
    rng, file = np.random.default_rng(seed), BytesIO()
    scale = rng.uniform(0.6, 1.5)
    changed = cv2.resize(image, None, fx=scale, fy=scale) * rng.uniform(0.8, 1.2)
    Image.fromarray(changed.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=70)
    return np.asarray(Image.open(file))


def originals(images):
    return find_copies([thumbnail(np.ascontiguousarray(image)) for image in images])


def places(images, labels, name="folder", **settings):
    settings = DatasetSettings(name=name, path="", **settings)
    samples = [Sample(str(i), str(labels[i]), image.copy) for i, image in enumerate(images)]
    pictures, _ = read_pictures(samples, settings, lambda image: None)
    groups = split_pictures(pictures, settings)
    found = {i: (group.part, group.fold) for group in groups for i in group.members}
    return [found[i] for i in range(len(images))]


@pytest.mark.parametrize(("count", "folds"), [(20, 5), (60, 5), (500, 1)])
def test_twins_with_random_labels_are_never_parted(count, folds):
    images = [scene(n) for n in range(count)]
    images += [twin(image, n) for n, image in enumerate(images)]
    labels = np.tile(np.random.default_rng(0).integers(2, size=count), 2)
    found = places(images, labels, folds=folds)
    assert found[:count] == found[count:]
    assert places(images[::-1], labels[::-1], folds=folds) == found[::-1]
    for unsought in ({"group_copies": False}, {"name": "cifar10"}):
        found = places(images, labels, folds=folds, **unsought)
        assert found[:count] != found[count:]


def test_mirrored_and_turned_copies():
    turned = [np.rot90(image, turns) for image in (scene(0), scene(0)[::-1]) for turns in range(4)]
    assert originals(turned + [scene(n) for n in range(8, 60)]) == [0] * 8 + list(range(8, 60))


def test_twenty_copies_of_each_picture():
    images = [twin(scene(n // 20), n) for n in range(240)]
    assert originals(images) == [n // 20 * 20 for n in range(240)]


def test_look_alike_parts_are_apart_and_their_copies_are_found():
    parts = [np.uint8(0.85 * scene(0) + 0.15 * scene(n)) for n in range(1, 101)]
    brighter = [part + 20 for part in parts[:10]]
    assert originals(parts + brighter) == [*range(100), *range(10)]


def test_a_slow_video_is_cut_into_pieces():
    first, last = scene(0), scene(1)
    frames = [np.uint8(first * (1 - t) + last * t) for t in np.linspace(0, 1, 300)]
    assert 1 < np.bincount(originals(frames)).max() <= MANY


def test_blank_and_faint_frames_are_not_copies():
    flat = [np.full((40, 40), level, np.uint8) for level in range(50)]
    faint = np.random.default_rng(0).integers(3, size=(50, 24, 24), dtype=np.uint8)
    assert originals([*flat, *faint]) == list(range(100))
