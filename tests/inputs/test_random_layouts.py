"""A random layout is either refused, or read with exactly its labels, split and groups."""

import json
from collections import defaultdict
from random import Random

from folders import account, tree

from classicvision.core.errors import InputError

CLASSES = [
    ["cat", "dog"],
    ["0", "1", "2"],
    ["007", "NA"],
    ["train", "bus", "car"],
    ["test", "exam", "quiz"],
    ["valid", "invalid"],
    ["test_tube", "bullet_train", "guard dog"],
    ["chèvre", "猫"],
]
PARTS = [
    {None: ""},
    {None: ""},
    {"train": "train", "test": "test"},
    {"train": "Train_1", "test": "dev"},
    {"train": "seg_train", "validation": "seg_val", "test": "seg_test"},
    {"train": "TrainingImages", "validation": "valid", "test": "holdout"},
]
SPLITS = ["outer folders", "inner folders", "column", "tables"]


class Layout:
    """One way to store images whose label, part and group are known."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.classes, self.parts = random.choice(CLASSES), random.choice(PARTS)
        self.split = None if None in self.parts else random.choice(SPLITS)
        self.labels = random.choice(["folders", "folders", "table", "table", "names"])
        self.groups = random.choice([None, None, "column", "pattern"])
        self.wrapper = random.choice(["", "", "data", "archive/images"])
        self.below = random.choice([[""], [""], ["Imgs"], ["2023", "2024"]])
        self.doubled, self.renumbered = random.random() < 0.2, random.random() < 0.3
        self.truth, self.files, self.options = {}, {}, {}
        self.add_images()
        self.add_tables()
        self.add_strays()
        if self.labels == "names":
            self.options["label_pattern"] = r"^(.+)\+"
        if self.groups == "pattern":
            self.options["group"] = r"-(g\d+)"

    def add_images(self):
        for part, name in self.parts.items():
            first = 0 if self.renumbered and self.split == "outer folders" else len(self.truth)
            for number, label in enumerate(self.classes * 4, first):
                group = f"g{self.random.randrange(5)}" if self.groups else None
                stem = f"{label}+{number}" if self.labels == "names" else str(number)
                names = [
                    self.wrapper,
                    *[name] * (self.split == "outer folders") * (1 + self.doubled),
                    label if self.labels == "folders" else "",
                    name if self.split == "inner folders" else "",
                    self.random.choice(self.below),
                    stem + f"-{group}" * (self.groups == "pattern") + ".png",
                ]
                self.truth["/".join(filter(None, names))] = (label, part, group)
        self.files |= dict.fromkeys(self.truth, "")

    def add_tables(self):
        choice = self.random.choice
        path_column, label_column = (
            choice(["path", "id", "photo"]),
            choice(["label", "Class", "dx"]),
        )
        written = choice(
            [
                lambda path: path,
                lambda path: path.rpartition("/")[2],
                lambda path: path.removesuffix(".png"),
                lambda path: "D:\\work\\" + path.replace("/", "\\"),
            ]
        )
        split_column, tables = choice(["split", "phase"]), defaultdict(list)
        for path, (label, part, group) in self.truth.items():
            row = {path_column: written(path)}
            row |= {label_column: label} if self.labels == "table" else {}
            row |= {split_column: self.parts[part]} if self.split == "column" else {}
            row |= {"group": group} if self.groups == "column" else {}
            if len(row) > 1 or self.split == "tables":
                tables[self.parts[part] if self.split == "tables" else "labels"].append(row)
        if self.labels == "table" and label_column == "dx" and self.random.random() < 0.7:
            self.options["label_column"] = "dx"
        folder, separator = choice(["", "meta/"]), choice([",", ";", "\t", None])
        for name, rows in tables.items():
            self.random.shuffle(rows)
            if separator:
                lines = [separator.join(cells) for cells in [rows[0], *(r.values() for r in rows)]]
                self.files[f"{folder}{name}.csv"] = "\n".join(lines)
            else:
                self.files[f"{folder}{name}.jsonl"] = "\n".join(map(json.dumps, rows))

    def add_strays(self):
        guesses = "".join(f"{path},{self.random.choice(self.classes)}\n" for path in self.truth)
        strays = {"README.md": "", "cover.png": "", "notes.csv": "day,count\n1,2\n", "._0.png": ""}
        strays["my predictions.csv"] = "path,label\n" + guesses
        if self.labels != "names":
            strays["second opinion.csv"] = "path,label\n" + guesses
        self.files |= {name: text for name, text in strays.items() if self.random.random() < 0.1}


def test_random_layouts_are_read_exactly_or_refused(tmp_path):
    outcomes = []
    for seed in range(300):
        layout = Layout(seed)
        try:
            samples = account(
                tree(tmp_path / str(seed), "", layout.files), **layout.options
            ).samples
        except InputError as error:
            assert "(dataset." in str(error), seed
            outcomes.append("refused")
        else:
            assert {s.id: (s.label, s.part, s.group) for s in samples} == layout.truth, seed
            outcomes.append("read")
    assert outcomes.count("read") > len(outcomes) / 2
