"""Seeded, stratified splits that keep duplicates and groups together.

Each group of pictures draws a number from a hash of its content, so that its place depends neither
on file names nor on the order of the files.
"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.reading import Picture
from classicvision.datasets.split import ALWAYS_TRAINING


@dataclass
class Group:
    label: str
    part: Part | None
    members: list[int]
    key: bytes
    fold: int = ALWAYS_TRAINING

    def draw(self, purpose: str, seed: int) -> float:
        digest = hashlib.sha1(f"{purpose} {seed} ".encode() + self.key).digest()
        return int.from_bytes(digest[:6]) / 2**48


def split_pictures(pictures: list[Picture], settings: DatasetSettings) -> list[Group]:
    """Give every group a part, and a fold unless it is a test group."""
    groups = _group(pictures)
    _check_classes(groups)
    cutoffs = {**cutoffs_for_test(groups, settings), **settings.test_cutoffs}
    for group in groups:
        if group.part is None:
            group.part = (
                "test" if group.draw("test", settings.seed) < cutoffs[group.label] else "train"
            )
    _check_coverage(groups)
    if given := [group for group in groups if group.part == "validation"]:
        for group in given:
            group.fold = 0
    else:
        _assign_folds([group for group in groups if group.part == "train"], settings)
    if all(group.fold == ALWAYS_TRAINING for group in groups):
        raise InputError("There are too few images to validate on. Give each class at least three.")
    return groups


def cutoffs_for_test(groups: list[Group], settings: DatasetSettings) -> dict[str, float]:
    """For each class, a number that its test images draw less than."""
    cutoffs = {}
    for label, members in _by_class(groups).items():
        draws = [0.0, *sorted(group.draw("test", settings.seed) for group in members)]
        count = _share(len(members), settings.test)
        # The closer to the share itself, the better later images keep to it.
        cutoffs[label] = min(max(settings.test, draws[count] + 1e-15), draws[count + 1])
    return cutoffs


def duplicates(pictures: list[Picture]) -> list[list[int]]:
    """The sets of pictures with the same pixels."""
    same = defaultdict(list)
    for index, picture in enumerate(pictures):
        same[picture.pixels].append(index)
    return [indices for indices in same.values() if len(indices) > 1]


def _share(total: int, fraction: float) -> int:
    return min(max(1, round(total * fraction)), total - 1)


def _group(pictures: list[Picture]) -> list[Group]:
    """Join pictures of one given part that share pixels or a group's name."""
    leaders = list(range(len(pictures)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first: dict[object, int] = {}
    for index, picture in enumerate(pictures):
        for bond in filter(None, (picture.pixels, picture.sample.group)):
            leaders[leader(index)] = leader(first.setdefault((picture.sample.part, bond), index))
    members = defaultdict(list)
    for index in range(len(pictures)):
        members[leader(index)].append(index)
    heads = (
        min((pictures[i] for i in m), key=lambda picture: picture.key) for m in members.values()
    )
    return [
        Group(head.sample.label, head.sample.part, indices, head.key)
        for head, indices in zip(heads, members.values(), strict=True)
    ]


def _by_class(groups: list[Group]) -> dict[str, list[Group]]:
    classes = defaultdict(list)
    for group in groups:
        classes[group.label].append(group)
    return classes


def _assign_folds(groups: list[Group], settings: DatasetSettings) -> None:
    dealt = 0
    for _, members in sorted(_by_class(groups).items()):
        members.sort(key=lambda group: group.draw("validation", settings.seed))
        if settings.folds == 1:
            for group in members[: _share(len(members), settings.validation)]:
                group.fold = 0
        elif len(members) > 1:
            for group in members:
                group.fold, dealt = dealt % settings.folds, dealt + 1


def _check_classes(groups: list[Group]) -> None:
    classes = _by_class(groups)
    if len(classes) < 2:
        raise InputError(
            f"Found only the classes {list(classes)}. Give at least two, each in its own folder, "
            "and point at the folder directly above them."
        )
    if lone := [name for name, (first, *rest) in classes.items() if not rest and not first.part]:
        raise InputError(
            f"The classes {lone} have only one distinct image each. Add more, or remove them."
        )


def _check_coverage(groups: list[Group]) -> None:
    trained = {group.label for group in groups if group.part == "train"}
    if untrained := sorted({group.label for group in groups} - trained):
        raise InputError(
            f"The classes {untrained} have no training image. Add some or remove those classes, "
            "and check that each name is spelled the same in every split."
        )
    if all(group.part != "test" for group in groups):
        raise InputError("There is no test image. Add images, or remove dataset.test_cutoffs.")
