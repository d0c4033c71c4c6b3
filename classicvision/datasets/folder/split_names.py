"""Recognises training, validation and test data in the names of folders, files and columns."""

import re
from collections.abc import Collection
from functools import lru_cache

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.folder.wording import option

PART_WORDS: dict[str, Part] = {
    **dict.fromkeys("train training trainval trn".split(), "train"),
    **dict.fromkeys("val valid validation validate dev eval evaluation".split(), "validation"),
    **dict.fromkeys("test testing tests tst holdout heldout".split(), "test"),
}
# What Vertex AI and CVAT write for an image that nobody has set aside.
NOT_SET_ASIDE = ("unassigned", "default")
FILLERS = "is set data dataset split image images img imgs files list labels".split()
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
JOINED = re.compile(f"({'|'.join(PART_WORDS)})(?:{'|'.join(FILLERS)})?")


def words(name: str) -> list[str]:
    """The lower-case words of a name such as `seg_train2` or `TestImages`."""
    return [word.lower() for word in WORD.findall(name)]


@lru_cache(maxsize=4096)
def part_named(name: str) -> Part | None:
    """The one part that a name mentions, if any."""
    matches = filter(None, map(JOINED.fullmatch, words(name)))
    parts = {PART_WORDS[match[1]] for match in matches}
    if parts == {"train", "validation"}:
        return "train"
    return parts.pop() if len(parts) == 1 else None


def other_words(name: str) -> tuple[str, ...]:
    """What a name says besides its part: nothing for `test_images`, but `tube` for `test_tube`."""
    return tuple(w for w in words(name) if w not in FILLERS and not JOINED.fullmatch(w))


def plain_part(name: str) -> Part | None:
    """The part, if the name says nothing else."""
    return None if other_words(name) else part_named(name)


def part_of_value(value: str) -> Part | None:
    """The part that a cell in the column of a split stands for."""
    return "train" if value.lower() in NOT_SET_ASIDE else part_named(value)


def names_a_split(stem: str) -> bool:
    """Whether a file is named as a whole split is, such as `splits` or `train_test_split`."""
    return not {"split", "splits"}.isdisjoint(words(stem))


def part_beside(name: str, test_name: str) -> Part:
    """The part that a name stands for when the user has said which name marks the test set."""
    if name == test_name:
        return "test"
    return "validation" if plain_part(name) in ("validation", "test") else "train"


def parts_for(values: Collection[str], source: str, settings: DatasetSettings) -> dict[str, Part]:
    """The part that each value of a split's column or pattern stands for."""
    if settings.test_name:
        return {value: part_beside(value, settings.test_name) for value in values}
    parts = {value: part for value in values if (part := part_of_value(value))}
    if unknown := [value for value in values if value not in parts]:
        held_out = [
            value for part in ("test", "validation") for value in parts if parts[value] == part
        ]
        raise InputError(
            f"{source} gives the split, but {unknown[0]!r} is not train, val or test. Correct it, "
            "or say which value marks the test set and train on the rest, as with "
            f"{option('test_name', held_out[0] if held_out else unknown[-1])}. "
            f"If it is not a split, give {option('split', 'none')}."
        )
    return parts
