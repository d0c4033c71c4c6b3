"""Chooses where the user's own split comes from: a pattern, tables, folders or file names."""

from collections import Counter
from pathlib import PurePosixPath

from classicvision.core.errors import InputError
from classicvision.datasets.base import Part
from classicvision.datasets.folder.evidence import Evidence
from classicvision.datasets.folder.inventory import folder_of
from classicvision.datasets.folder.mentions import text_start
from classicvision.datasets.folder.patterns import capture
from classicvision.datasets.folder.split_names import (
    names_a_split,
    part_named,
    parts_for,
    plain_part,
    words,
)
from classicvision.datasets.folder.wording import excluding, option, some, some_lines
from classicvision.images.listing import suffix_of

NO_SPLIT = option("split", "none")
DATA_SUFFIXES = ".txt .csv .tsv .json .jsonl .xml .yaml .yml .lst .mat .npy .npz .pkl .xlsx".split()


def choose_parts(evidence: Evidence, labels: dict[str, str]) -> dict[str, Part]:
    """The part of each labelled image that has one; empty if the user has set none aside."""
    settings = evidence.settings
    parts, source = _given_parts(evidence, labels)
    if settings.test_name and "test" not in parts.values():
        raise InputError(
            f"No folder, table or value of the split has the name in "
            f"{option('test_name', settings.test_name)}. Name the column or the pattern that holds "
            f"it with {option('split', 'COLUMN_OR_PATTERN')}."
        )
    if set(parts.values()) <= {"train"}:
        _refuse_to_redraw(evidence)
        evidence.notes.append("No labelled images are set aside, so the test set is drawn by seed.")
        return {}
    unplaced = [image for image in labels if image not in parts]
    if settings.test_name:
        parts |= dict.fromkeys(unplaced, "train")
    elif unplaced and not _are_unlisted(evidence, unplaced):
        raise InputError(
            f"The split comes from {source}, but these images have no place in it. Train on them "
            f"by naming the test set, as with {option('test_name', 'NAME')}, leave them out with "
            f"{option('exclude', 'GLOB')}, or draw a new split with {NO_SPLIT}:"
            f"{some_lines(unplaced)}"
        )
    _refuse_unrelated_parts(evidence, parts, labels, source)
    counts = Counter(parts.values())
    sizes = ", ".join(f"{counts[p]} {p}" for p in ("train", "validation", "test") if counts[p])
    evidence.notes.append(f"Your split is kept ({sizes}). It comes from {source}.")
    if "test" in counts:
        return parts
    evidence.notes.append("With no labelled test images, the validation images are the test set.")
    return {image: "test" if part == "validation" else part for image, part in parts.items()}


def _refuse_to_redraw(evidence: Evidence) -> None:
    """Refuse to draw a split while a file that is not used seems to hold the user's own."""
    if evidence.settings.split:
        return
    files, tables = evidence.files, evidence.tables
    known = tables.files("split")
    suspects = [file for file in files.documents if file not in known and _is_named_as_split(file)]
    for file in tables.unread:
        parts = set(map(plain_part, set(words(text_start(files.root / file)))))
        if "train" in parts and parts & {"validation", "test"} and file not in suspects:
            suspects.append(file)
    if suspects:
        raise InputError(
            f"{some(suspects)} may hold your split, but not in a form that can be read. To keep "
            "it, add a table split.csv with the columns path and split, and write train, val or "
            f"test beside each image's path. If you have no split, give {NO_SPLIT}."
        )


def _is_named_as_split(file: str) -> bool:
    path = PurePosixPath(file)
    is_held_out = plain_part(path.stem) in ("validation", "test")
    is_named = is_held_out or names_a_split(path.stem) or names_a_split(path.parent.name)
    return is_named and suffix_of(file) in DATA_SUFFIXES


def _given_parts(evidence: Evidence, labels: dict[str, str]) -> tuple[dict[str, Part], str]:
    settings, tables, split = evidence.settings, evidence.tables, evidence.split
    listed = {image: part for image, part in tables.parts.items() if image in labels}
    if settings.split == "none":
        return {}, ""
    if settings.split:
        return (listed, tables.source("split")) if listed else _from_pattern(evidence, labels)
    if not listed and not split.doubtful.isdisjoint(map(folder_of, labels)):
        raise InputError(split.doubt)
    by_folder = {i: split.parts[folder_of(i)] for i in labels if folder_of(i) in split.parts}
    tops = sorted({split.tops.get(folder, "") for folder in set(map(folder_of, by_folder))} - {""})
    for image, part in listed.items():
        if part == "train" and by_folder.get(image, part) != part:
            raise InputError(
                f"{image} is in a held-out folder, but is for training by "
                f"{tables.source('split')}. Choose with {option('split', 'COLUMN_OR_PATTERN')}: "
                "the table's column, or a pattern such as '^([^/]+)/' for the folders."
            )
    parts = by_folder | listed
    if set(parts.values()) <= {"train"} and (by_name := _from_names(labels)):
        return by_name, "the files' names"
    sources = [
        tables.source("split") if listed else "",
        f"the folders {some(tops)}" if tops else "",
    ]
    return parts, " and ".join(filter(None, sources))


def _from_pattern(evidence: Evidence, labels: dict[str, str]) -> tuple[dict[str, Part], str]:
    pattern = str(evidence.settings.split)
    values = capture(pattern, "split", labels)
    if not values:
        raise InputError(f"{option('split', pattern)} is no table's column, and matches no path.")
    parts = parts_for(sorted(set(values.values())), f"The pattern {pattern}", evidence.settings)
    return {image: parts[value] for image, value in values.items()}, f"the pattern {pattern}"


def _from_names(labels: dict[str, str]) -> dict[str, Part]:
    """A split such as train_1.jpg and test_1.jpg, if every file's name has a part."""
    parts = {}
    for image in labels:
        part = part_named(image.rpartition("/")[2])
        if part is None:
            return {}
        parts[image] = part
    return parts if "train" in parts.values() else {}


def _are_unlisted(evidence: Evidence, images: list[str]) -> bool:
    """Whether tables list the training images, and these have no row in a table of the split."""
    listings = [rows.indexes for rows in evidence.tables.rows if "split" in rows.sources]
    has_row = any(image in listing for listing in listings for image in images)
    return "train" in evidence.tables.parts.values() and not has_row


def _refuse_unrelated_parts(
    evidence: Evidence, parts: dict[str, Part], labels: dict[str, str], source: str
) -> None:
    trained = {labels[image] for image, part in parts.items() if part == "train"}
    if not trained:
        raise InputError(
            f"There are no labelled training images in the split from {source}. Put them in a "
            f"folder named train, or draw a new split with {NO_SPLIT}."
        )
    for held_out in ("validation", "test"):
        images = [image for image, part in parts.items() if part == held_out]
        names = {labels[image] for image in images}
        if names and names.isdisjoint(trained):
            tops = {evidence.split.tops.get(folder_of(image), image) for image in images}
            raise InputError(
                f"The classes {some([repr(name) for name in sorted(names)])} of the {held_out} "
                "images have no training image. If these are not labels, leave the images out with "
                f"{excluding(tops)}. If this is no split, give {NO_SPLIT}."
            )
