"""What labelling tools and published data sets write is read, or named in a refusal."""

import csv
import io
import json

import pytest
from folders import account, advice, listed, notes, refusal, summary, tree

# Each day's folder holds both classes.
TRUTH = {f"{('mon', 'fri')[i // 4]}/im{i}.png": "ab"[i % 2] for i in range(8)}
PARTS = {path: "test" if index % 4 > 1 else "train" for index, path in enumerate(TRUTH)}
SORTED = {f"{label}/{path[4:]}": label for path, label in TRUTH.items()}
TWO_PARTS = "a:test a:train b:test b:train"


def folder(root, files, images=TRUTH):
    texts = {name: v if isinstance(v, str | bytes) else json.dumps(v) for name, v in files.items()}
    return tree(root, files=dict.fromkeys(images, "") | texts)


def labels(root, **options):
    return {path: label for path, (label, _) in listed(root, **options).items()}


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def cvat(inner='<tag label="{label}" source="manual"></tag>', images=TRUTH, subsets=None):
    elements = [
        f'<image id="{i}" name="{path}" subset="{(subsets or {}).get(path, "default")}" width="9">'
        f"{inner.format(label=label)}</image>"
        for i, (path, label) in enumerate(images.items())
    ]
    meta = (
        "<meta><labels><label><name>a</name></label><label><name>b</name></label></labels></meta>"
    )
    body = f"<annotations>{meta}{''.join(elements)}</annotations>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}'


def answer(*choices, question="pet"):
    return {"from_name": question, "type": "choices", "value": {"choices": choices}}


def studio(results=lambda label: [answer(label)]):
    return [
        {
            "id": index,
            "data": {"image": f"/data/local-files/?d=pets/{path}", "label": "imported"},
            "annotations": [
                {"result": results(label)},
                {"result": [answer("skipped")], "was_cancelled": True},
            ],
            "predictions": [{"result": [answer("guess")]}],
        }
        for index, (path, label) in enumerate(TRUTH.items())
    ]


def coco(images=TRUTH, **shape):
    return {
        "images": [{"id": i, "file_name": path, "width": 9} for i, path in enumerate(images)],
        "annotations": [
            {"image_id": i, "category_id": ord(label), **shape}
            for i, label in enumerate(images.values())
        ],
        "categories": [{"id": ord(name), "name": name} for name in "ab"],
    }


def sidecars(suffix, text, images=TRUTH):
    return {
        f"notes/{path[:-4]}{suffix}": text.replace("NAME", label).replace("ID", str(ord(label)))
        for path, label in images.items()
    }


VOC = "<annotation><object><name>NAME</name><bndbox><xmin>1</xmin></bndbox></object></annotation>"
RECORDS = [{"path": path, "label": {"type": "label", "label": c}} for path, c in TRUTH.items()]
INDEXES = {path[4:-4]: "ab".index(label) for path, label in TRUTH.items()}


@pytest.mark.parametrize(
    "files",
    [
        {"annotations.xml": cvat()},
        {"project-3.json": studio()},
        {"labels.json": {"classes": ["a", "b"], "labels": INDEXES}},
        {"labels.json": TRUTH},
        {"labels.json": {"file": list(TRUTH), "label": list(TRUTH.values())}},
        {"annotations.json": coco()},
        {"annotations.json": {"version": 1, "files": RECORDS}},
        {"labels.dat": as_csv(["file", "class"], *TRUTH.items())},
        {"annotations.xml": cvat(), "labels.csv": as_csv(["file", "class"], *TRUTH.items())},
    ],
)
def test_annotations_over_batch_folders_are_read(tmp_path, files):
    assert labels(folder(tmp_path, files)) == TRUTH


@pytest.mark.parametrize(
    ("files", "key"),
    [
        ({"job7.xml": cvat()}, "labels"),
        ({"info.labels": {"version": 1, "files": RECORDS}}, "labels"),
        ({"x.json": {c: [p for p in TRUTH if TRUTH[p] == c] for c in "ab"}}, "label_column"),
        ({"x.json": [{"u": p, "by": [{"tag": c}]} for p, c in TRUTH.items()]}, "label_column"),
        ({"x.json": studio(lambda c: [answer(c), answer("ok", question="q")])}, "label_column"),
        ({"x.lst": "".join(f"{p} {c}\n" for p, c in TRUTH.items())}, "label_column"),
        (
            {"x.csv": as_csv(["file", "day", "tag"], *([p, p[:3], c] for p, c in TRUTH.items()))},
            "label_column",
        ),
    ],
)
def test_the_advice_on_annotations_over_batch_folders_works(tmp_path, files, key):
    root = folder(tmp_path, files)
    assert labels(root, **advice(root, key)) == TRUTH


@pytest.mark.parametrize(
    "files",
    [
        {"x.yaml": "".join(f"- file: {p}\n  kind: {c}\n" for p, c in TRUTH.items())},
        {"x.json": json.dumps(RECORDS)[:-9]},
        {"x.json": {"files": [{"n": p} for p in TRUTH], "kinds": [{"k": c} for c in "abababab"]}},
        {f"{day}.toml": "".join(f"['{p}']\n" for p in TRUTH if day in p) for day in ("mon", "fri")},
        {"x.xml": cvat().replace("<annotations>", '<!DOCTYPE x [<!ENTITY e "a">]><annotations>')},
    ],
)
def test_a_file_that_names_the_images_is_never_ignored(tmp_path, files):
    root = folder(tmp_path, files)
    assert all(name in refusal(root) for name in files)
    assert summary(root, **advice(root, "exclude")) == "fri mon"
    tree(root, files={"labels.csv": as_csv(["path", "label"], *TRUTH.items())})
    assert labels(root) == TRUTH


@pytest.mark.parametrize(
    "files",
    [
        {"MD5SUMS": "".join(f"{i}f3e  {path}\n" for i, path in enumerate(SORTED))},
        {"README.md": "See a/im0.png and b/im1.png."},
        {"labels.json": {"0": "a", "1": "b"}},
        {"boxes.json": coco(SORTED, bbox=[1, 1, 2, 2])},
        sidecars(".xml", VOC, SORTED),
        sidecars(".txt", "a photograph of NAME", SORTED),
        {
            f"{c}/GT.csv": as_csv(
                ["Filename", "Width", "ClassId"],
                *([p, i // 4, c] for i, p in enumerate(SORTED) if p[0] == c),
            )
            for c in "ab"
        },
    ],
)
def test_files_that_agree_with_class_folders_change_nothing(tmp_path, files):
    assert labels(folder(tmp_path, files, SORTED)) == SORTED


def test_an_empty_export_does_not_make_classes_of_batches(tmp_path):
    assert "annotations.xml: it is empty" in refusal(folder(tmp_path, {"annotations.xml": ""}))


def test_cvat_gives_subsets_and_untagged_images(tmp_path):
    text = cvat(subsets={path: "Test" for path in TRUTH if PARTS[path] == "test"})
    text = text.replace('<tag label="a" source="manual"></tag>', "", 1)
    root = folder(tmp_path, {"annotations.xml": text})
    assert listed(root) == {path: (TRUTH[path], PARTS[path]) for path in list(TRUTH)[1:]}
    assert [sample.id for sample in account(root).unlabelled] == ["mon/im0.png"]


def test_cvats_default_subset_leaves_the_split_to_the_folders(tmp_path):
    images = {f"{PARTS[path]}/{path[4:]}": label for path, label in TRUTH.items()}
    assert summary(folder(tmp_path, {"annotations.xml": cvat(images=images)}, images)) == TWO_PARTS


def test_several_choices_for_an_image_are_refused(tmp_path):
    tasks = studio()
    tasks[0]["annotations"].append({"result": [answer("guard dog")]})
    assert "hold several labels" in refusal(folder(tmp_path, {"project-1.json": tasks}))


@pytest.mark.parametrize(
    "files",
    [
        {"_annotations.coco.json": coco(bbox=[1, 1, 2, 2])},
        {"annotations.xml": cvat('<box label="{label}" xtl="1"/>')},
        {"x.json": studio(lambda c: [{"value": {"x": 1, "rectanglelabels": [c]}}])},
        {"labels.csv": as_csv(["image", "label"], *([p, '[{"points": []}]'] for p in TRUTH))},
        {"x.csv": as_csv(["file", "class", "xmin"], *([p, c, 1] for p in TRUTH for c in "ab"))},
        sidecars(".txt", "ID 0.5 0.5 0.1 0.1"),
        sidecars(".xml", VOC),
        sidecars(".json", '{"shapes": [{"label": "NAME", "points": [[1, 2]]}]}'),
    ],
)
def test_detection_data_is_called_so(tmp_path, files):
    assert "object detection or segmentation data" in refusal(folder(tmp_path, files))


def test_boxes_of_one_class_can_label_their_image(tmp_path):
    root = folder(tmp_path, {"x.json": coco(bbox=[1, 1, 2, 2])})
    assert labels(root, **advice(root, "label_column")) == TRUTH


@pytest.mark.parametrize("files", [sidecars(".cls", "ID"), sidecars(".json", '{"kind": "NAME"}')])
def test_a_label_file_for_each_image_is_noticed(tmp_path, files):
    root = folder(tmp_path, files)
    assert "may hold its label" in refusal(root)
    assert summary(root, **advice(root, "label_pattern")) == "fri mon"


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("a.zip", "unpack"),
        ("a.tar.gz", "unpack"),
        ("a.npz", "classicvision.fit"),
        ("a.mp4", "frames"),
    ],
)
def test_containers_are_called_so(tmp_path, name, fix):
    assert fix in refusal(tree(tmp_path / "alone", files={name: "\0"}))
    assert fix in refusal(tree(tmp_path / "class", "a b", {f"c/{name}": "\0"}))
    assert fix in notes(tree(tmp_path / "beside", "a b", {name: "\0"}))


@pytest.mark.parametrize("number", ["{}.5", "1{}0", "0,{}"])
def test_a_measurement_is_not_a_label(tmp_path, number):
    values = [number.format(index) for index in range(8)]
    root = folder(
        tmp_path, {"labels.csv": as_csv(["file", "label"], *zip(TRUTH, values, strict=True))}
    )
    assert "look like a measurement" in refusal(root)
    assert len(listed(root, classes=values)) == 8


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/4/0a1b2c3d-my_photo_{}.png",
        "/data/local-files/?d=my%20photo%20({}).png",
        "/data/local-files/?d=pets%5Cmy%20photo%20%28{}%29.png",
        "https://example.com/pets/my%20photo%20({}).png?signature=a/b",
    ],
)
def test_addresses_and_upload_names(tmp_path, address):
    truth = {f"my photo ({index}).png": "ab"[index % 2] for index in range(4)}
    rows = [(address.format(index), label) for index, label in enumerate(truth.values())]
    assert labels(folder(tmp_path, {"x.csv": as_csv(["image", "choice"], *rows)}, truth)) == truth


def numbered(root, heading, cell):
    """The ids count rows, and run against the numbers of the files."""
    rows = [(i, cell.format(3 - i), "ab"[(3 - i) % 2]) for i in range(4)]
    text = as_csv(["id", heading, "label"], *rows)
    return folder(root, {"labels.csv": text}, [f"{i}.png" for i in range(4)])


def test_row_numbers_do_not_pass_for_the_names_of_files(tmp_path):
    truth = {f"{i}.png": "ab"[i % 2] for i in range(4)}
    assert labels(numbered(tmp_path / "1", "image", "/data/upload/1/0a1b2c3d-{}.png")) == truth
    assert "may match by chance" in refusal(numbered(tmp_path / "2", "image", "copy_of_{}.png"))
    root = numbered(tmp_path / "3", "photo", "{}")
    assert "id, photo name different images" in refusal(root)
    assert labels(root, path_column="photo") == truth


def test_dummy_columns_beside_another_label(tmp_path):
    rows = [(p, c, i // 4, 1 - i // 4) for i, (p, c) in enumerate(TRUTH.items())]
    root = folder(tmp_path, {"train.csv": as_csv(["image", "dx", "male", "female"], *rows)})
    assert labels(root, **advice(root, "label_column")) == TRUTH
    assert summary(root, **advice(root, "label_column", 1)) == "female male"


def test_oranges_rows_of_types_and_roles(tmp_path):
    head = [("image", "category"), ("string", "a b"), ("meta type=image", "class")]
    assert labels(folder(tmp_path, {"labels.csv": as_csv(*head, *TRUTH.items())})) == TRUTH


def test_labels_in_exporters_file_names(tmp_path):
    names = {f"Class {c}-!-{i}.png": f"Class {c}" for c in "12" for i in range(2)}
    assert labels(folder(tmp_path / "1", {}, names)) == names
    root = folder(tmp_path / "2", {}, [f"{c}.{key}.png" for c in "ab" for key in ("x7", "9y")])
    assert summary(root, **advice(root, "label_pattern")) == "a b"


def test_a_column_of_class_names_labels_the_images_outside_class_folders(tmp_path):
    files = {"val/val_annotations.txt": "0.png\tb\t0\t1\t5\t6\n1.png\ta\t2\t3\t7\t8"}
    root = tree(tmp_path, "train/a/images train/b/images val/images test/images", files)
    assert summary(root) == TWO_PARTS
    assert listed(root)["val/images/0.png"] == ("b", "test")


@pytest.mark.parametrize("images", [TRUTH, {f"{p[:3]}/{c}/{p[4:]}": c for p, c in TRUTH.items()}])
def test_a_named_table_is_asked_for_its_column(tmp_path, images):
    text = as_csv(["file", "day", "dx"], *([p, p[:3], c] for p, c in images.items()))
    root = folder(tmp_path, {"x.csv": text}, images)
    assert "x.csv lists these images" in refusal(root, labels="x.csv")
    assert labels(root, **advice(root, "label_column", labels="x.csv")) == images


def lists(part):
    return [path for path in TRUTH if PARTS[path] == part]


LABELS = {"labels.csv": as_csv(["path", "label"], *TRUTH.items())}
SPLIT = as_csv(["path", "split"], *PARTS.items())
EXPECTED = {path: (TRUTH[path], PARTS[path]) for path in TRUTH}


@pytest.mark.parametrize("options", [{}, {"labels": "labels.csv"}])
@pytest.mark.parametrize(
    "files",
    [
        {"x.csv": SPLIT},
        {"x.csv": SPLIT.replace("train", "UNASSIGNED")},
        {"x.json": {part: lists(part) for part in ("train", "test")}},
        {"trainval.txt": "\n".join(TRUTH), "val.txt": "\n".join(lists("test"))},
        {"train.txt": "\n".join(lists("train")), "test.json": lists("test"), "train.json": "{"},
    ],
)
def test_a_split_in_side_files_is_kept(tmp_path, files, options):
    assert listed(folder(tmp_path, LABELS | files), **options) == EXPECTED


@pytest.mark.parametrize(
    "files",
    [
        {"train_test_split.txt": "1 0\n2 1"},
        {"test_list.mat": b"\0"},
        {"x.yaml": "".join(f"{part}: {lists(part)}\n" for part in ("train", "test"))},
    ],
)
def test_a_split_that_cannot_be_read_is_not_redrawn(tmp_path, files):
    root = folder(tmp_path, LABELS | files)
    assert f"{next(iter(files))} may hold your split" in refusal(root)
    assert summary(root, **advice(root, "split")) == "a b"
    assert listed(tree(root, files={"split.csv": SPLIT})) == EXPECTED


def test_the_suggested_test_set_is_the_users(tmp_path):
    text = SPLIT.replace("train", "spare").replace("test", "TEST")
    root = folder(tmp_path, LABELS | {"x.csv": text})
    assert listed(root, **advice(root, "test_name")) == EXPECTED


@pytest.mark.parametrize(("stray", "key"), [("old.csv", "exclude"), (None, "label_column")])
def test_advice_keeps_a_table_for_each_part(tmp_path, stray, key):
    # Without a stray table, the doubt is between the tables and a folder named as a class.
    images = {path.replace("mon", "mon" if stray else "a"): pair for path, pair in EXPECTED.items()}
    files = {
        f"{part}.csv": as_csv(
            ["path", "label"], *([p, c] for p, (c, s) in images.items() if s == part)
        )
        for part in ("train", "test")
    }
    files |= {stray: "path,label\nim0.png,b"} if stray else {}
    root = folder(tmp_path, files, images)
    assert listed(root, **advice(root, key)) == images
