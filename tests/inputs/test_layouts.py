"""Labels, splits and groups from the names of folders and files."""

import os

import numpy as np
import pytest
from folders import account, advice, listed, notes, refusal, summary, tree
from helpers import noise, save_image
from PIL import Image

from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder import outside_inputs
from classicvision.images.listing import image_files

TWO_PARTS = "a:test a:train b:test b:train"
THREE_PARTS = "a:test a:train a:validation b:test b:train b:validation"


def crossed(outer, inner="a b"):
    return " ".join(f"{first}/{second}" for first in outer.split() for second in inner.split())


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("a b", "a b"),
        ("a a/2024 b", "a b"),
        (crossed("a b", "2023 2024-05"), "a b"),
        ("a/Imgs b/Imgs", "a b"),
        ("a/p1 a/p2 b/p3 b/p4", "a b"),
        (crossed("archive/data"), "a b"),
        (crossed("train"), "a b"),
        (crossed("Train_1 Train_2"), "a b"),
        ("train bus", "bus train"),
        ("valid invalid", "invalid valid"),
        ("bullet_train test_tube cat", "bullet_train cat test_tube"),
        ("positive_test negative_test", "negative_test positive_test"),
        ("A a", "A a"),
        (crossed("train test"), TWO_PARTS),
        (crossed("train val"), TWO_PARTS),
        (crossed("train dev"), TWO_PARTS),
        (crossed("Training valid Testing"), THREE_PARTS),
        (crossed("train dev test"), THREE_PARTS),
        (crossed("seg_train seg_test"), TWO_PARTS),
        (crossed("train_images TestImages"), TWO_PARTS),
        (crossed("trainset1 trainset2 holdout"), TWO_PARTS),
        (crossed("train/train test/test"), TWO_PARTS),
        (crossed("data/train/images data/test"), TWO_PARTS),
        (crossed("train/train train/test"), TWO_PARTS),
        (crossed("a b", "train test"), TWO_PARTS),
        (crossed("train") + " test/a/2024", "a:test a:train b:train"),
        (crossed("train test", "a train"), "a:test a:train train:test train:train"),
        (crossed("train test", "a test"), "a:test a:train test:test test:train"),
        (crossed("train test", "train test bus"), crossed("bus test train", "test train")),
        (crossed("train") + " test", "a b"),
        (crossed("train") + " test/unknown", "a b"),
        (crossed("train val") + " test/images", TWO_PARTS),
    ],
)
def test_layouts_with_one_reading(tmp_path, folders, expected):
    assert summary(tree(tmp_path, folders)) == expected.replace("/", ":")


@pytest.mark.parametrize(
    ("folders", "key", "choice", "expected"),
    [
        ("a b test", "exclude", 0, "a b"),
        ("a b test", "split", 0, "a b test"),
        ("train test bus", "split", 0, "bus test train"),
        ("a b test/a test/b", "test_name", 0, TWO_PARTS),
        (crossed("train B"), "test_name", 0, TWO_PARTS),
        (crossed("images test"), "test_name", 0, TWO_PARTS),
        (crossed("a b", "photos test"), "test_name", 0, TWO_PARTS),
        (crossed("train test extra"), "exclude", 0, TWO_PARTS),
        (crossed("seg_train seg_test") + " seg_pred", "exclude", 0, TWO_PARTS),
        (crossed("val test"), "split", 0, "a b"),
        (crossed("train") + " test/x test/y", "exclude", 0, "a b"),
        (crossed("dataset") + " samples", "exclude", 0, "a b"),
        ("a b backup/a", "exclude", 0, "a b"),
        (crossed("north south"), "label_pattern", 0, "north south"),
        (crossed("north south"), "label_pattern", 1, "a b"),
        (crossed("2023 2024"), "label_pattern", 1, "a b"),
        (crossed("p1 p2", "0 1"), "label_pattern", 1, "0 1"),
        (crossed("train/x train/y test/x test/y"), "label_pattern", 1, TWO_PARTS),
        ("a b .", "exclude", 0, "a b"),
        (crossed("train test") + " .", "exclude", 0, TWO_PARTS),
        (crossed("train test") + " train", "exclude", 0, TWO_PARTS),
    ],
)
def test_the_advice_on_two_readings_works(tmp_path, folders, key, choice, expected):
    root = tree(tmp_path, folders)
    assert summary(root, **advice(root, key, choice)) == expected


def test_many_stray_images_are_excluded_by_a_glob_that_spares_the_rest(tmp_path):
    root = tree(tmp_path, "a b", {f"figure {index}.png": "" for index in range(9)})
    assert len(listed(root, **advice(root, "exclude"))) == 4


def test_a_split_can_be_pooled_or_named(tmp_path):
    assert summary(tree(tmp_path / "1", crossed("train test")), split="none") == "a b"
    assert summary(tree(tmp_path / "2", crossed("A B")), test_name="B") == TWO_PARTS
    assert "No folder" in refusal(tree(tmp_path / "3", "a b"), test_name="B")
    root = tree(tmp_path / "4", "a b")
    assert listed(root, split=r"(\d)\.", test_name="1")["a/1.png"] == ("a", "test")


def test_a_split_in_the_names_of_files_is_kept(tmp_path):
    names = crossed("a b", "train_1.png test_1.png").split()
    assert summary(tree(tmp_path, files=dict.fromkeys(names, ""))) == TWO_PARTS


def test_labels_in_the_names_of_files(tmp_path):
    names = ["train/cat.0.jpg", "train/guard_dog_12.jpg", "test1/7.jpg"]
    root = tree(tmp_path, files=dict.fromkeys(names, ""))
    options = advice(root, "label_pattern")
    assert summary(root, **options) == "cat guard_dog"
    assert "Left out 1 image(s) that have no label: test1/7.jpg" in notes(root, **options)
    assert "finds no label" in refusal(root, label_pattern="(cat)")
    assert "not a valid pattern" in refusal(root, label_pattern="(cat")


def test_groups_by_pattern(tmp_path):
    root = tree(tmp_path, "a/P1 a/p2 b/p1 b/misc")
    samples = account(root, group=r"(?i)(p\d)/").samples
    assert [sample.group for sample in samples[::2]] == ["P1", "p2", None, "P1"]
    assert "2 image(s) are in none" in notes(root, group=r"(?i)(p\d)/")
    assert "gives 0 group(s)" in refusal(root, group="patient")
    assert "each class is one group" in refusal(root, group="^(.)/")


@pytest.mark.parametrize("names", [("Cat", "cat"), ("1", "1.0"), ("a b", "a\xa0b"), ("x", "x ")])
def test_two_spellings_of_a_class_are_shown(tmp_path, names):
    root = tree(tmp_path, files={f"{name}/1.png": "" for name in names})
    if len(image_files(root)) == 1:
        pytest.skip("this file system makes one folder of them")
    assert f"{names[0]!r} and {names[1]!r}" in refusal(root)


def test_every_file_is_used_or_counted(tmp_path):
    jpeg = save_image(tmp_path / "a/photo.jpg", noise(0)).read_bytes()
    others = {
        "a/bare": jpeg,
        "b/x.dat": jpeg,
        "b/raw.nef": b"II*\0",
        "b/y.dat": "no",
        "docs/a.md": "",
    }
    root = tree(tmp_path, "a b old .cache", others | {"a/.DS_Store": ""})
    assert {"a/bare", "b/x.dat"} < listed(root, exclude=["old"]).keys()
    text = notes(root, exclude=["old", "*.gif"])
    assert "3 file(s) that are not images: 1 .nef, 1 .dat, 1 .md" in text
    assert "2 file(s) that match 'old'" in text
    assert "0 file(s) that match '*.gif'" in text
    assert "2 hidden or system item(s)" in text
    assert "are not classes: docs" in text


@pytest.mark.parametrize(
    ("glob", "count"),
    [
        ("0.png", 4),
        ("./a", 2),
        ("a", 4),
        ("c/a/", 2),
        ("./*/0.*", 3),
        ("c/**/[!0].png", 1),
        ("png", 0),
    ],
)
def test_globs(tmp_path, glob, count):
    options = {"exclude": [glob], "label_pattern": "^(.)/"}
    assert len(listed(tree(tmp_path, "a b c/a d"), **options)) == 8 - count


def test_a_class_does_not_vanish(tmp_path):
    root = tree(tmp_path, "a b", {"scan/1.dcm": "", "scan/deep/2.dcm": ""})
    assert "scan would vanish, because none of their files (2 .dcm)" in refusal(root)
    assert summary(root, **advice(root, "exclude")) == "a b"
    assert "2 .dcm" in refusal(root / "scan")


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_links(tmp_path):
    store, root = tree(tmp_path / "store", "a b"), tree(tmp_path / "root", "c d")
    (root / "c/linked.png").symlink_to(store / "a/0.png")
    (root / "c/up").symlink_to(tmp_path)
    (root / "d/self").symlink_to(root / "d/self")
    assert len(listed(root)) == 5
    assert "1 link(s) to a folder above" in notes(root)
    (root / "a").symlink_to(store / "a")
    (store / "a/back").symlink_to(root)
    assert f"({store})" in refusal(root)
    assert summary(root, **advice(root, "exclude")) == "c d"
    assert len(listed(root, **advice(root, "follow_links"))) == 7
    settings = DatasetSettings(name="folder", path=str(root), follow_links=True)
    assert outside_inputs(settings) == [store / "a"]


def drawing(seed):
    image = np.zeros((40, 40), np.uint8)
    image[seed + 3 : 25, 7:30] = 255
    return image


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("{}.png", "{}_mask.png"),
        ("{}.png", "{}-m.png"),
        ("Imgs/{}.jpg", "Imgs/{}.png"),
        ("img_{}.png", "mask_{}.png"),
        ("images/{}.png", "masks/{}.png"),
    ],
)
def test_masks_are_not_taken_for_pictures(tmp_path, picture, mask):
    for index in range(6):
        save_image(tmp_path / "ab"[index % 2] / picture.format(index), noise(index))
        save_image(tmp_path / "ab"[index % 2] / mask.format(index), drawing(index))
    expected = {f"{'ab'[index % 2]}/{picture.format(index)}" for index in range(6)}
    assert listed(tmp_path, **advice(tmp_path, "exclude")).keys() == expected


@pytest.mark.parametrize("image", [noise, drawing])
def test_copies_and_photographs_of_masks_are_not_masks(tmp_path, image):
    for index, name in enumerate(["mask", "no_mask"] * 3):
        path = save_image(tmp_path / name / f"{index}.png", image(index))
        Image.fromarray(image(index)).save(path.with_suffix(".jpg"), quality=85)
    assert len(listed(tmp_path)) == 12
