"""Finds the level of folders, if there is one, that holds the user's own split."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from classicvision.datasets.base import Part
from classicvision.datasets.folder.split_names import (
    other_words,
    part_beside,
    part_named,
    plain_part,
)
from classicvision.datasets.folder.wording import excluding, option, some

# Unless a partner stands beside them, folders of images with these names are classes.
CLASS_NAMES = ("train", "valid")


@dataclass
class SplitFolders:
    """The split by folder. Each mapping's keys are the folders that hold images.

    Attributes
    ----------
    parts : dict
        The part that each folder lies in.
    tops : dict
        The folder that gives it that part.
    doubt : str
        A refusal, if the folders can be read in two ways.
    doubtful : set
        The folders that the doubt is about.
    """

    parts: dict[str, Part] = field(default_factory=dict)
    tops: dict[str, str] = field(default_factory=dict)
    doubt: str = ""
    doubtful: set[str] = field(default_factory=set)

    def place(self, folder: str, depth: int, part: Part) -> None:
        self.parts[folder] = part
        self.tops[folder] = _down_to(folder, depth)


def find_split_folders(folders: Collection[str], test_name: str | None) -> SplitFolders:
    levels: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for folder in filter(None, folders):
        for depth, name in enumerate(folder.split("/")):
            levels[depth][name].append(folder)
    for depth, level in levels.items():
        if test_name in level:
            return _split_by_name(folders, depth, str(test_name))
    split = SplitFolders()
    for depth, level in levels.items():
        parts = {name: part for name in level if (part := part_named(name))}
        paired = _paired(parts, level, depth)
        plain = [name for name in parts if plain_part(name)]
        if len(parts) == len(level) and (paired or plain or len(set(parts.values())) > 1):
            for name, members in level.items():
                for folder in members:
                    split.place(folder, depth, parts[name])
            # A lone `train` folder may only wrap the real split.
            if len(set(parts.values())) > 1:
                return split
        elif not split.parts:
            suspects = paired or [name for name in plain if not _is_class(name, level, depth)]
            if suspects:
                return _in_doubt(suspects, level, depth)
    return split


def _split_by_name(folders: Collection[str], depth: int, test_name: str) -> SplitFolders:
    split = SplitFolders()
    for folder in folders:
        name = "".join(folder.split("/")[depth : depth + 1])
        if name == test_name or (plain_part(name) and name != folder):
            split.place(folder, depth, part_beside(name, test_name))
        else:
            split.parts[folder] = "train"
    return split


def _paired(parts: dict[str, Part], level: dict[str, list[str]], depth: int) -> list[str]:
    """Names for different parts that are worded alike, or that have the same subfolders."""
    alike: dict[object, set[str]] = defaultdict(set)
    for name in parts:
        alike[other_words(name)].add(name)
        for subfolder in _subfolders(level[name], depth):
            alike[subfolder].add(name)
    sets = (names for names in alike.values() if len({parts[name] for name in names}) > 1)
    return sorted(set().union(*sets))


def _is_class(name: str, level: dict[str, list[str]], depth: int) -> bool:
    return name.lower() in CLASS_NAMES and len(_subfolders(level[name], depth)) < 2


def _subfolders(folders: list[str], depth: int) -> set[str]:
    return {name for folder in folders for name in folder.split("/")[depth + 1 : depth + 2]}


def _in_doubt(suspects: list[str], level: dict[str, list[str]], depth: int) -> SplitFolders:
    others = [name for name in level if name not in suspects]
    held_out = [name for name in suspects if part_named(name) != "train"]
    strays = suspects if held_out == suspects else others
    paths = {_down_to(folder, depth) for name in strays for folder in level[name]}
    doubt = (
        f"The folders {some(suspects)} look like parts of a split, but {some(others)} beside them "
        f"do not. Leave out what is not labelled data, as with {excluding(paths)}. Or name the "
        f"test folder with {option('test_name', (held_out or others)[0])}, to train on the rest. "
        f"If they are all classes, give {option('split', 'none')}."
    )
    return SplitFolders(
        doubt=doubt, doubtful={f for name in held_out or others for f in level[name]}
    )


def _down_to(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[: depth + 1])
