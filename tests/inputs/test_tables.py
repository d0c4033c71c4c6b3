"""Labels, splits and groups from tables, and tables that must not be believed."""

import json
import os

import pandas as pd
import pytest
from folders import account, advice, listed, notes, refusal, summary, tree

from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder import outside_inputs
from classicvision.datasets.folder.table_search import path_from_images

FOUR = {f"images/{index}.png": "" for index in range(4)}
TWO_PARTS = "a:test a:train b:test b:train"


def table(header="path,label", row="{i}.png,{label}", indexes=range(4), extra="...."):
    """Images 0 and 2 are of class a, and 1 and 3 of class b."""
    rows = [row.format(i=i, label="ab"[i % 2], extra=extra[i]) for i in indexes]
    return "\n".join([header, *rows]).lstrip()


@pytest.fixture
def flat(tmp_path):
    return tree(tmp_path, files={"images/1.png": "", "images/two, 2.png": ""})


@pytest.mark.parametrize(
    "text",
    [
        'path,label\nimages/1.png,007\n"images/two, 2.png",NA\n',
        "\ufeffLabel;Notes;File Name\r\n007;;1.png\r\n;;\r\n NA ;x;two, 2.png\r\n",
        "My labels\n\nid\tclass\n1\t007\ntwo, 2\tNA\n",
        'sep=,\nimage, label\n.\\images\\1.png, 007\n"two, 2.png", NA',
        "file|label\rC:\\Users\\me\\pets\\images\\1.PNG|007\rfile|label\r/data/two, 2.png|NA",
        ',id,photo,label\n1,1,"two, 2.png",NA\n2,2,1.png,007',
    ],
)
def test_tables_as_they_are_saved(flat, text):
    (flat / "labels.csv").write_bytes(text.encode())
    assert listed(flat) == {"images/1.png": ("007", None), "images/two, 2.png": ("NA", None)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"path,label\n9.png,a", "line 2: no images match '9.png'"),
        (b"path,label\ntest/1.png,a", "no images match"),
        (b"path,label\n1.png,", "No image has a label in the column 'label'"),
        (b"path,label\n1.png,#N/A", "No image has a label"),
        (b"path,label\n1.png,a\n1.png,b", "line 3: '1.png' is also listed with another label"),
        (b"path,label\ntwo, 2.png,a", "line 2 has too many cells"),
        (b"path,label,split\n1.png,a,tset", "'tset' is not"),
        (b'path,label\n1.png,Cat\n"two, 2.png",cat', "'Cat' and 'cat' differ only in case"),
        (b'path,label\n1.png,1\n"two, 2.png",1.0', "'1' and '1.0'"),
        (b"1.png,a", "--label-column 2"),
        (b"path,label\n1.png,\xe9", "Save it as CSV UTF-8"),
        ("path,label\n1.png,a".encode("utf-16"), "Save it as CSV UTF-8"),
        (b'path,label\n"1.png,a', "Cannot use labels.csv"),
    ],
)
def test_faulty_tables(flat, text, message):
    (flat / "labels.csv").write_bytes(text)
    assert message in refusal(flat)


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"meta/export.tsv": table("file\tclass", "{i}\t{label}")}, "a b"),
        ({"labels.csv": table(row="{i},{extra}", extra=["0", "1", "NA", "nan"])}, "0 1"),
        ({"images/_classes.csv": "filename, a, b\n0.png, 1, 0\n1.png, 0, 1"}, "a b"),
        ({"x.csv": "image,bus,train\n0,1.0,0.0\n1,0.0,1.0"}, "bus train"),
        (
            {"metadata.jsonl": '{"file_name": "0.png", "label": 1}\n{"file_name": 1, "label": 0}'},
            "0 1",
        ),
        ({"x.json": json.dumps([{"id": i, "labels": ["ab"[i]]} for i in range(2)])}, "a b"),
        ({"train.csv": table(), "sample_submission.csv": table(row="{i}.png,0")}, "a b"),
        ({"train.csv": table(indexes=[0, 1]), "test.csv": table("id", "{i}", [2, 3])}, "a b"),
        (
            {"train.csv": table(indexes=[0, 1]), "test.csv": table(row="{i},", indexes=[2, 3])},
            "a b",
        ),
        (
            {"Training.csv": table(indexes=[0, 1]), "valid_labels.csv": table(indexes=[2, 3])},
            TWO_PARTS,
        ),
        ({"labels.csv": table(), "train.txt": "0\n1", "test.txt": "2\n3"}, TWO_PARTS),
    ],
)
def test_tables_with_one_reading(tmp_path, tables, expected):
    assert summary(tree(tmp_path, files=FOUR | tables)) == expected


@pytest.mark.parametrize(
    ("column", "values", "key"),
    [
        ("Split", "train TRAIN Test test", None),
        ("Usage", "Training Training PublicTest PrivateTest", None),
        ("group", "train train val val", None),
        ("is_valid", "False False True True", None),
        ("is_training_image", "1 1 0 0", None),
        ("set", "A A B B", "test_name"),
    ],
)
def test_split_columns(tmp_path, column, values, key):
    text = table(f"path,label,{column}", "{i},{label},{extra}", extra=values.split())
    root = tree(tmp_path, files=FOUR | {"labels.csv": text})
    found = listed(root, **(advice(root, key) if key else {}))
    assert [part for _, part in found.values()] == ["train", "train", "test", "test"]
    assert summary(root, split="none") == "a b"


@pytest.mark.parametrize(
    ("tables", "key", "expected"),
    [
        ({"labels.csv": table("id,breed")}, "label_column", "a b"),
        ({"train.txt": table("", "images/{i}.png {label}")}, "label_column", "a b"),
        ({"labels.csv": table(), "old.csv": table(row="{i},x")}, "labels", "a b"),
        ({"labels.csv": table("left,right,label", "{i}.png,0.png,{label}")}, "path_column", "a b"),
        ({"labels.csv": table() + "\n9.png,c"}, "skip_unreadable", "a b"),
        ({"labels.csv": table(), "test.txt": "2\n3"}, "test_name", TWO_PARTS),
        (
            {"train.csv": table(indexes=[0]), "test.csv": table(row="{i},a", indexes=[1, 2, 3])},
            "exclude",
            "a",
        ),
    ],
)
def test_the_advice_on_tables_works(tmp_path, tables, key, expected):
    root = tree(tmp_path, files=FOUR | tables)
    assert summary(root, **advice(root, key)) == expected


@pytest.mark.parametrize(
    "rows", ["path,labels\n0,a\n1,b\n2,a b", "id,a,b\n0,1,0\n1,0,1\n2,1,0\n3,1,1"]
)
def test_several_labels_in_a_row_are_refused(tmp_path, rows):
    assert "only one" in refusal(tree(tmp_path, files=FOUR | {"train.csv": rows}))


def test_choosing_the_labels_keeps_the_split_of_other_tables(tmp_path):
    parts = {"train.csv": table(indexes=[0, 1]), "test.csv": table(row="{i},x", indexes=[2, 3])}
    root = tree(tmp_path, files=FOUR | parts | {"labels.csv": table()})
    assert summary(root, **advice(root, "labels")) == TWO_PARTS


def test_workbooks(tmp_path):
    root = tree(tmp_path, files=FOUR)
    with pd.ExcelWriter(root / "labels.xlsx") as book:
        for sheet, ids in {"Train": [0, 1], "Test": [2, 3]}.items():
            frame = pd.DataFrame({"id": ids, "label": ["007", 8]})
            frame.to_excel(book, sheet_name=sheet, startrow=2)
        pd.DataFrame({"about": ["pets"]}).to_excel(book, sheet_name="Notes", index=False)
    assert summary(root) == "007:test 007:train 8:test 8:train"
    (root / "labels.xlsx").write_text("not a workbook")
    assert "not a workbook" in refusal(root)


def test_tables_outside_the_folder(tmp_path, monkeypatch):
    tables = {"meta/train.csv": table(indexes=[0, 1]), "meta/test.csv": table(indexes=[2, 3])}
    monkeypatch.chdir(tree(tmp_path, files=FOUR | tables))
    root = tmp_path / "images"
    for labels in ("meta/*.csv", "../meta/*.csv", str(tmp_path / "meta/*.csv")):
        assert summary(root, labels=labels) == TWO_PARTS
        assert path_from_images(labels, root) == "../meta/*.csv"
    settings = DatasetSettings(name="folder", path="images", labels="../meta/t*n.csv")
    assert outside_inputs(settings) == [tmp_path / "meta/train.csv"]
    assert "matches no file" in refusal(root, labels="nothing.csv")


def test_a_table_on_another_drive_keeps_its_whole_path(tmp_path, monkeypatch):
    def across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    root = tree(tmp_path, files=FOUR | {"test/labels.csv": table()}) / "images"
    labels = (tmp_path / "test/labels.csv").resolve().as_posix()
    monkeypatch.setattr(os.path, "relpath", across_drives)
    assert path_from_images(labels, root) == labels
    assert summary(root, labels=labels) == "a b"


def test_the_same_numbers_in_each_part(tmp_path):
    root = tree(tmp_path, "train test", {"train.csv": table(indexes=[0, 1])})
    assert listed(root) == {"train/0.png": ("a", None), "train/1.png": ("b", None)}
    assert "Left out 2 image(s) that have no label" in notes(root)
    tree(root, files={"test.csv": "id,label\n0,b\n1,a"})
    assert listed(root)["test/0.png"] == ("b", "test")
    assert listed(root, exclude=["test"]) == {
        "train/0.png": ("a", None),
        "train/1.png": ("b", None),
    }


def test_a_table_for_the_test_folder_alone(tmp_path):
    root = tree(tmp_path, "train/a train/b test", {"test.csv": table(indexes=[0, 1])})
    assert summary(root) == TWO_PARTS


def test_lists_of_a_split_over_class_folders(tmp_path):
    lists = {"meta/train.txt": "a/0\nb/0\n", "meta/test.txt": "a/1\nb/1\n", "a/2.png": ""}
    root = tree(tmp_path, "a b", lists)
    assert summary(root) == TWO_PARTS
    assert "1 image(s) that are in no list of the split: a/2.png" in notes(root)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.csv", "path,label,score\na/0.png,b,0.6\nb/0.png,a,0.6"),
        ("predictions.csv", "image,class\na/0.png,b"),
        ("notes.csv", b"date,remark\n2024,20 \xb0C"),
        ("sizes.csv", "file,bytes\na/0.png,17\nb/0.png,19"),
        ("labels.txt", "a\nb"),
        ("training_history.csv", "epoch,loss\n0,0.5\n1,0.4"),
    ],
)
def test_stray_tables_are_passed_over_and_named(tmp_path, name, content):
    root = tree(tmp_path, "a b", {name: content})
    assert listed(root) == {f"{c}/{i}.png": (c, None) for c in "ab" for i in range(2)}
    assert f"Passed over {name}" in notes(root)


@pytest.mark.parametrize("labels", ["ba", "ab", "xy"])
def test_a_table_does_not_overrule_or_thin_out_class_folders(tmp_path, labels):
    text = "file,category\na/0.png,{}\nb/0.png,{}".format(*labels)
    root = tree(tmp_path, "a b", {"checked.csv": text})
    assert len(listed(root, **advice(root, "exclude"))) == 4
    assert [label for label, _ in listed(root, **advice(root, "labels")).values()] == [*labels]


def test_an_unknown_column_may_hold_the_labels(tmp_path):
    text = "file,dx,group\np/0,x,1\np/1,y,2\nq/0,x,3\nq/1,y,3"
    root = tree(tmp_path, "p q", {"metadata.csv": text})
    assert summary(root, **advice(root, "label_column")) == "x y"
    samples = account(root, **advice(root, "label_pattern")).samples
    assert [sample.label + sample.group for sample in samples] == ["p1", "p2", "q3", "q3"]
    assert "Choose from ['file', 'dx', 'group']" in refusal(root, label_column="diagnosis")


@pytest.mark.parametrize(
    ("column", "options"), [("group", {}), ("Patient ID", {}), ("tile", {"group": "tile"})]
)
def test_group_columns(tmp_path, column, options):
    text = table(f"path,label,{column}", "{i},{label},{extra}", extra=["7", "7.0", "8", ""])
    root = tree(tmp_path, files=FOUR | {"labels.csv": text})
    assert [sample.group for sample in account(root, **options).samples] == ["7", "7", "8", None]
    assert {sample.group for sample in account(root, group="none").samples} == {None}
    assert f"not used: {column}" in notes(root, group="none")
