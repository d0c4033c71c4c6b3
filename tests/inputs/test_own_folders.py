"""From a user's folder to a split."""

import shutil
from collections import Counter

import numpy as np
import pytest
from helpers import class_folders, noise, save_image

from classicvision.core.errors import InputError
from classicvision.datasets import folder
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.packing import arrange, shifted
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import cutoffs_for_test, split_pictures
from classicvision.datasets.summary import describe


class Prepared:
    def __init__(self, root, **settings):
        self.settings = DatasetSettings(name="folder", path=str(root), **settings)
        self.pictures, skipped = read_pictures(self.settings, lambda image: None)
        self.groups = split_pictures(self.pictures, self.settings)
        self.split, _ = arrange(self.pictures, self.groups, self.settings)
        self.summary = describe(self.pictures, self.groups, skipped)
        self.places = {
            self.pictures[i].sample.id: (g.part, g.fold) for g in self.groups for i in g.members
        }


def listed(root):
    samples = folder.samples(DatasetSettings(name="folder", path=str(root)))
    return {sample.id: (sample.label, sample.part) for sample in samples}


def test_split_is_stratified_and_seeded(tmp_path):
    class_folders(tmp_path, {"a": 50, "b": 10})
    split = Prepared(tmp_path).split
    assert np.bincount(split.labels[split.test]).tolist() == [10, 2]
    assert np.bincount(split.labels[split.validation(0)]).tolist() == [8, 2]
    assert set(Prepared(tmp_path).split.test_ids) == set(split.test_ids)
    assert set(Prepared(tmp_path, seed=1).split.test_ids) != set(split.test_ids)


@pytest.mark.parametrize("seed", range(4))
def test_new_images_move_no_others(tmp_path, seed):
    before = Prepared(class_folders(tmp_path, {"a": 12, "b": 23}, seed))
    cutoffs = cutoffs_for_test(before.groups, before.settings)
    after = Prepared(class_folders(tmp_path, {"a": 9, "b": 4}, seed + 10), test_cutoffs=cutoffs)
    assert all(after.places[name][0] == part for name, (part, _) in before.places.items())


@pytest.mark.parametrize("folds", [1, 5])
def test_duplicates_stay_together(tmp_path, folds):
    for index in range(30):
        for suffix in ("png", "bmp"):
            save_image(tmp_path / "ab"[index % 2] / f"{index}.{suffix}", noise(index))
    prepared = Prepared(tmp_path, folds=folds)
    assert all(
        place == prepared.places[name[:-3] + "png"] for name, place in prepared.places.items()
    )
    assert len(prepared.split.fold_numbers) == folds
    assert "30 are duplicates" in prepared.summary


def test_given_splits_are_kept_and_their_leaks_reported(tmp_path):
    class_folders(tmp_path, {"Train/a/deep": 3, "Train/b": 3, "valid/a": 1, "Testing/b": 1})
    shutil.copy(tmp_path / "Train/b/0-0.png", tmp_path / "Testing/b/copy.png")
    prepared = Prepared(tmp_path)
    assert prepared.split.classes.tolist() == ["a", "b"]
    assert Counter(part for part, _ in prepared.places.values()) == {
        "train": 6,
        "validation": 1,
        "test": 2,
    }
    assert "Testing/b/copy.png = Train/b/0-0.png" in prepared.summary


def test_val_is_the_test_set_when_there_is_no_other(tmp_path):
    class_folders(tmp_path, {"train/a": 1, "val/a": 1})
    assert listed(tmp_path)["val/a/0-0.png"] == ("a", "test")


def test_a_class_may_be_called_train(tmp_path):
    class_folders(tmp_path, {"train": 1, "bus": 1})
    assert set(listed(tmp_path).values()) == {("train", None), ("bus", None)}


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"cat": 5}, r"only the classes \['cat'\]. Give at least two"),
        ({"cat": 5, "owl": 1}, r"\['owl'\] have only one distinct image each. Add more"),
        ({"train/a": 3, "train/b": 3, "test/owl": 1}, r"\['owl'\] have no training image. Add"),
        ({"a": 3, "b": 3, ".": 1}, r"(?s)in no class folder.*0-0.png"),
        ({"a": 2, "b": 2}, "too few images"),
        ({}, "no images"),
    ],
)
def test_unusable_folders(tmp_path, counts, message):
    with pytest.raises(InputError, match=message):
        Prepared(class_folders(tmp_path, counts))


def test_unreadable_files_are_all_listed_or_counted(tmp_path):
    class_folders(tmp_path, {"a": 5, "b": 5})
    half = save_image(tmp_path / "a/half.jpg", noise(0, (99, 99, 3)))
    half.write_bytes(half.read_bytes()[:3000])
    (tmp_path / "b/empty.png").touch()
    (tmp_path / "b/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    with pytest.raises(InputError, match=r"(?s)3 file.*half.jpg.*empty.png.*phone.HEIC"):
        Prepared(tmp_path)
    assert "Skipped 3" in Prepared(tmp_path, skip_unreadable=True).summary


def test_copies_follow_their_original_and_caps_count_originals(tmp_path):
    split = Prepared(class_folders(tmp_path, {"a": 20, "b": 10}), shifted_copies=2).split
    assert split.copies.tolist() == [0, 1, 2] * 24
    assert len(split.validation(0)) == 5
    assert np.bincount(split.labels[split.capped(split.training(), 7)]).tolist() == [21, 18]
    np.testing.assert_array_equal(shifted(noise(0), 1, 0.06)[2:, 2:], noise(0)[:-2, :-2])


@pytest.fixture
def flat(tmp_path):
    for index, name in enumerate(["1.png", "two, 2.png"]):
        save_image(tmp_path / "images" / name, noise(index))
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        'path,label\nimages/1.png,007\n"images/two, 2.png",NA\n',
        "\ufeffLabel;Notes;File Name\r\n007;;1.png\r\n;;\r\n NA ;x;two, 2.png\r\n",
        "My labels\n\nid\tclass\n1\t007\ntwo, 2\tNA\n",
        'sep=,\nimage, label\n.\\images\\1.png, 007\n"two, 2.png", NA',
    ],
)
def test_label_tables_as_they_are_saved(flat, table):
    (flat / "labels.csv").write_bytes(table.encode())
    assert listed(flat) == {"images/1.png": ("007", None), "images/two, 2.png": ("NA", None)}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"path,label\n9.png,a", "line 2: no images match '9.png'"),
        (b"path,label\n1.png,", "line 2: '1.png' has no label"),
        (b"path,label\n1.png,a\n1.png,b", "line 3.*another label"),
        (b"path,label\ntwo, 2.png,a", "line 2 has too many cells"),
        (b"path,label,split\n1.png,a,tset", "'tset' is not"),
        (b'path,label\n1.png,Cat\n"two, 2.png",cat', "differ only in case"),
        (b"1.png,a", "needs a header"),
        (b"path,label\n1.png,\xe9", "Save it as CSV UTF-8"),
    ],
)
def test_ambiguous_label_tables(flat, table, message):
    (flat / "labels.csv").write_bytes(table)
    with pytest.raises(InputError, match=message):
        listed(flat)
