"""Notices a file of annotations for each image, as YOLO, Pascal VOC and LabelMe write them."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.datasets.folder.class_folders import ClassFolders
from classicvision.datasets.folder.documents import Record, flatten, parse_document
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.label_columns import DETECTION, is_about_labels
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.mentions import text_start
from classicvision.datasets.folder.spelling import NUMBER
from classicvision.datasets.folder.table import has_shapes
from classicvision.datasets.folder.table_rows import one_to_one
from classicvision.datasets.folder.wording import option
from classicvision.images.listing import suffix_of

FILES_INSPECTED = 100
# A line of YOLO: the class, and then a box or an outline.
SHAPE = re.compile(r"^(\S+)(?:[ \t]+[-+\d.e]+){4,}\s*$", re.MULTILINE)


def refuse_sidecars(files: Inventory, classes: ClassFolders) -> None:
    """Refuse if such files give labels or boxes, unless they agree with the class folders."""
    kinds = defaultdict(list)
    for path in files.others:
        kinds[suffix_of(path)].append(path)
    for suffix, paths in kinds.items():
        if 2 * len(paths) < len(files.images):
            continue
        sample = paths[:: max(1, len(paths) // FILES_INSPECTED)]
        records = {path: record for path in sample if (record := _record(files.root / path))}
        headings = {heading for record in records.values() for heading in record}
        possible = [h for h in headings if _could_be_labels(h, list(records.values()), suffix)]
        # Images with nothing on them have empty files, but most images have something.
        if 4 * len(records) < len(sample) or not (possible or has_shapes(headings)):
            continue
        matcher = Matcher(files)
        found = [(matcher.find(p[: len(p) - len(suffix)]), r) for p, r in records.items()]
        pairs = [(classes.labels.get(folder_of(i[0])), r) for i, r in found if len(i) == 1]
        if len({folder for folder, _ in pairs}) < 2 or not any(
            one_to_one((folder, record.get(heading)) for folder, record in pairs)
            for heading in possible
        ):
            raise _refusal(next(iter(records)), has_shapes(headings), classes)


def _could_be_labels(heading: str, records: list[Record], suffix: str) -> bool:
    values = {record.get(heading, "") for record in records}
    # Pascal VOC records each image's folder, which says nothing about its class.
    if len(values) < 2 or heading == "folder":
        return False
    are_few_words = len(values) <= len(records) / 2 and not any(map(NUMBER.match, values))
    is_named = is_about_labels(heading) or heading == "object.name"
    return is_named or (are_few_words and suffix in (".json", ".xml"))


def _record(file: Path) -> Record:
    text = text_start(file).strip()
    if text.startswith(("{", "[", "<")):
        with suppress(ValueError, InputError, RecursionError):
            return flatten(parse_document(text))
    if names := SHAPE.findall(text):
        return {"box.label": "|".join(sorted(set(names)))}
    return {"label": text} if len(text.split()) == 1 else {}


def _refusal(example: str, is_detection: bool, classes: ClassFolders) -> InputError:
    labels = "may hold its label. Gather the labels in labels.csv, with the columns path and label."
    message = (
        f"Each image has a file of its own, such as {example}, that "
        f"{DETECTION if is_detection else labels}"
    )
    if len(set(classes.labels.values())) > 1:
        message += (
            f" If the folders are the classes, give {option('label_pattern', classes.pattern())}."
        )
    return InputError(message)
