"""Images that have no label are counted and kept apart, and never make a class."""

import pytest
from folders import account, notes, refusal, summary, tree

from classicvision.datasets.folder.spelling import means_no_label


def unlabelled(root, **options):
    samples = account(root, **options).unlabelled
    assert all(sample.label == "" and sample.read().is_file() for sample in samples)
    return [sample.id for sample in samples]


def with_labels(root, labels):
    rows = [f"{index}.png,{label}" for index, label in enumerate(labels)]
    images = {f"{index}.png": "" for index in range(len(labels))}
    return tree(root, files=images | {"labels.csv": "\n".join(["path,label", *rows])})


@pytest.mark.parametrize(
    "text", ["", " ", "?", "nan", "N/A", "no_label", "No Label", "_unlabelled", "Unlabeled images"]
)
def test_words_for_no_label(text):
    assert means_no_label(text)


@pytest.mark.parametrize("text", ["NA", "none", "unknown", "other", "-", "-1", "label", "no_mask"])
def test_words_that_can_be_classes(text):
    assert not means_no_label(text)


@pytest.mark.parametrize(
    ("folders", "apart", "expected"),
    [
        ("a b", "no_label", "a b"),
        ("a b", "Unlabeled/batch1", "a b"),
        ("labelled/a labelled/b", "unlabelled", "a b"),
        ("train/a train/b test/a", "unlabeled", "a:test a:train b:train"),
        ("train/a train/b test/a", "test/no_label", "a:test a:train b:train"),
        ("train/a train/b", "test", "a b"),
        ("train/a train/b", "test/unknown", "a b"),
    ],
)
def test_unlabelled_folders(tmp_path, folders, apart, expected):
    root = tree(tmp_path, f"{folders} {apart}")
    assert summary(root) == expected
    assert unlabelled(root) == [f"{apart}/0.png", f"{apart}/1.png"]
    assert "2 image(s) that have no label" in notes(root)


@pytest.mark.parametrize("folders", ["a a/unsorted b", "unsorted/a unsorted/b"])
def test_a_class_folder_labels_all_that_is_in_it(tmp_path, folders):
    assert summary(tree(tmp_path, folders)) == "a b"
    assert unlabelled(tmp_path) == []


def test_a_pattern_makes_no_class_of_a_placeholder(tmp_path):
    root = tree(tmp_path, "north/a north/no_label south/b")
    assert summary(root, label_pattern="([^/]+)/[^/]+$") == "a b"


@pytest.mark.parametrize("cell", ["", "?", "-", "#N/A", "Unlabeled"])
def test_placeholder_cells(tmp_path, cell):
    root = tree(with_labels(tmp_path, ["a", "b", cell]), files={"no_row.png": ""})
    assert summary(root) == "a b"
    assert unlabelled(root) == ["2.png", "no_row.png"]


def test_a_minus_beside_a_plus_is_a_class(tmp_path):
    assert summary(with_labels(tmp_path, ["+", "++", "-"])) == "+ ++ -"


def test_listing_a_placeholder_makes_it_a_class(tmp_path):
    folders, table = tree(tmp_path / "1", "a b no_label"), with_labels(tmp_path / "2", "ab?")
    assert "'no_label': this is read as no label" in notes(folders)
    assert summary(folders, classes=["a", "b", "no_label"]) == "a b no_label"
    assert summary(table, classes=["a", "b", "?"]) == "? a b"
    assert summary(table, classes=["a", "b"]) == "a b"


def test_a_doubtful_name_is_a_class_and_is_remarked_on(tmp_path):
    root = tree(tmp_path, "a other unknown")
    assert summary(root) == "a other unknown"
    assert "The label 'unknown' is a class" in notes(root)


def test_a_lone_class_is_told_of_its_unlabelled_neighbour(tmp_path):
    assert "no_label count as unlabelled" in refusal(tree(tmp_path, "label no_label"))
