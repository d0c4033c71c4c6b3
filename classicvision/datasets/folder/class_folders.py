"""Finds the level of folders that names the classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest

from classicvision.core.errors import InputError
from classicvision.datasets.folder.inventory import (
    CONVERT,
    Inventory,
    by_suffix,
    folder_of,
    how_to_open,
    upwards,
)
from classicvision.datasets.folder.split_folders import SplitFolders
from classicvision.datasets.folder.wording import excluding, option, some
from classicvision.images.listing import TEXT_SUFFIXES, suffix_of

DATE = re.compile(r"(19|20)\d\d([-_.]?\d\d){0,2}")
INNERMOST_FOLDER = "([^/]+)/[^/]+$"
Names = tuple[str, ...]


@dataclass
class ClassFolders:
    """The classes by folder. Each mapping's keys are the folders that hold images.

    Attributes
    ----------
    labels : dict
        The class of each folder that lies in one.
    tops : dict
        The folder that gives it that class.
    inner : dict
        The names of the folders in between, without the split's.
    """

    labels: dict[str, str] = field(default_factory=dict)
    tops: dict[str, str] = field(default_factory=dict)
    inner: dict[str, Names] = field(default_factory=dict)

    def drop(self, folders: list[str]) -> None:
        for folder in folders:
            del self.labels[folder], self.tops[folder], self.inner[folder]

    def pattern(self) -> str:
        """The `label_pattern` that gives the same labels."""
        depths = {top.count("/") for top in self.tops.values()}
        if len(depths) == 1:
            return "^" + "[^/]+/" * depths.pop() + "([^/]+)/"
        return f"(?:^|/)({'|'.join(map(re.escape, sorted(set(self.labels.values()))))})/"

    def branches(self) -> dict[str, set[str]]:
        """For each class, the subfolders into which it first divides. Dates are not counted."""
        below = defaultdict(list)
        for folder, label in self.labels.items():
            below[label].append(self.inner[folder])
        branches = {}
        for label, paths in below.items():
            depth = _shared_depth(paths)
            names = {path[depth] for path in paths if len(path) > depth}
            branches[label] = {name for name in names if not DATE.fullmatch(name)}
        return branches


def find_class_folders(folders: Collection[str], split: SplitFolders) -> ClassFolders:
    """In each part, the classes are the first folders that do not hold all of its images."""
    parts: dict[str | None, dict[str, list[tuple[int, str]]]] = defaultdict(dict)
    for folder in filter(None, folders):
        skipped = split.tops[folder].count("/") if folder in split.tops else None
        steps = [step for step in enumerate(folder.split("/")) if step[0] != skipped]
        if steps:
            parts[split.parts.get(folder)][folder] = steps
    classes = ClassFolders()
    for part in sorted(parts, key=lambda part: part != "train"):
        paths = {folder: tuple(name for _, name in steps) for folder, steps in parts[part].items()}
        depth = _shared_depth(list(paths.values()))
        known = set(classes.labels.values()) if part else set()
        # A test set with one class has no fork to find it by.
        shared = next(iter(paths.values()))[:depth]
        if not any(name in known for path in paths.values() for name in path[depth : depth + 1]):
            depth = next((i for i, name in enumerate(shared) if name in known), depth)
        for folder, path in paths.items():
            if len(path) > depth:
                classes.labels[folder] = path[depth]
                classes.tops[folder] = "/".join(
                    folder.split("/")[: parts[part][folder][depth][0] + 1]
                )
                classes.inner[folder] = path[depth + 1 :]
    return classes


def refuse_two_levels(classes: ClassFolders) -> None:
    """Refuse if the subfolders of the supposed classes could as well be the classes."""
    branches = classes.branches()
    uses = Counter(name for label, names in branches.items() for name in {label, *names})
    repeating = [
        label
        for label, names in branches.items()
        if any(uses[name] > 1 and (len(names) > 1 or name in branches) for name in names - {label})
    ]
    flat = {label for folder, label in classes.labels.items() if not classes.inner[folder]}
    nested = [label for label in branches if label not in flat]
    wrapper = nested if len(nested) == 1 and len(branches[nested[0]]) > 1 else []
    if not repeating and not wrapper:
        return
    outer = (repeating or wrapper)[0]
    strays = {outer} if branches[outer] & set(branches) else set(branches) - {outer}
    paths = {top for folder, top in classes.tops.items() if classes.labels[folder] in strays}
    raise InputError(
        f"The classes could be {some(branches)}, or the folders {some(sorted(branches[outer]))} "
        f"in {outer}. Leave out what is not labelled data, as with {excluding(paths)}. Or choose "
        f"the outer folders with {option('label_pattern', classes.pattern())}, or the innermost "
        f"with {option('label_pattern', INNERMOST_FOLDER)}. If a folder is your test set, name it "
        f"with {option('test_name', 'NAME')}."
    )


def check_classes_without_images(classes: ClassFolders, files: Inventory) -> list[str]:
    """Refuse if a class's files are all unreadable. Return a note on folders with no data."""
    labels = set(classes.labels.values())
    parents = {folder_of(top) for top in classes.tops.values()}
    occupied = {parent for folder in {*map(folder_of, files.images)} for parent in upwards(folder)}
    unread: dict[str, list[str]] = {
        folder: []
        for folder in files.folders
        if folder_of(folder) in parents
        and folder not in occupied
        and folder.rpartition("/")[2] not in labels
    }
    for path in files.others if unread else ():
        for parent in upwards(folder_of(path)):
            if parent in unread and suffix_of(path) not in TEXT_SUFFIXES:
                unread[parent].append(path)
    if lost := [folder for folder, paths in unread.items() if paths]:
        paths = [path for folder in lost for path in unread[folder]]
        raise InputError(
            f"The classes {some(lost)} would vanish, because none of their files "
            f"({by_suffix(paths)}) is an image that can be read. {how_to_open(paths) or CONVERT} "
            f"Or leave them out with {excluding(lost)}."
        )
    return [f"These folders hold no image, so are not classes: {some(unread)}."] if unread else []


def _shared_depth(paths: list[Names]) -> int:
    """How many leading folders all paths share, short of the last one."""
    levels = enumerate(zip_longest(*paths))
    last = max(0, max(map(len, paths)) - 1)
    return next((depth for depth, names in levels if len(set(names)) > 1), last)
