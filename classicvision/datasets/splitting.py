"""Seeded, stratified splits that stay as they are when the data changes.

Each group draws numbers from a hash, and its class's cutoffs turn them into a part and a fold.
Once the cutoffs are pinned in `params.yaml`, a group's place depends on no other group.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from classicvision.core.errors import InputError
from classicvision.datasets import dictionary
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.groups import ALWAYS_TRAINING, Group, by_class, group_pictures
from classicvision.datasets.reading import Picture

GROUP_ADVICE = (
    "Copies of a picture count as one image, and so does a named group: add images, give --group "
    "something finer or, if the images only look alike, give --no-group-copies (group_copies: "
    "false under dataset)."
)


def split_pictures(pictures: list[Picture], settings: DatasetSettings) -> list[Group]:
    """Give every group a part, and a fold unless it is a test group."""
    groups = group_pictures(pictures)
    _place(pictures, groups, settings)
    return groups


def require_test_images(groups: list[Group]) -> None:
    """A study needs some. `fit` does not, when it is given every image for training."""
    if all(group.part != "test" for group in groups):
        raise InputError(
            "There is no test image. Add images, or remove dataset.test_cutoffs."
            + _group_advice(groups)
        )


def dictionary_pictures(
    pictures: list[Picture], groups: list[Group], settings: DatasetSettings
) -> list[int]:
    """The pictures that extractors learn from, in an order free of labels and file names."""
    if settings.sets_dictionary_aside:
        marked = [index for group in groups for index in group.dictionary]
        return sorted(marked, key=lambda index: pictures[index].key)
    training = [g for g in groups if g.part == "train" and g.fold == ALWAYS_TRAINING]
    training.sort(key=lambda group: group.draw("order", settings.seed))
    return [index for group in training for index in group.members]


def pins(pictures: list[Picture], groups: list[Group], settings: DatasetSettings) -> dict[str, Any]:
    """The settings that reproduce the split, and keep it when other images come and go."""
    unplaced = [
        replace(
            group, part=group.part if group.given else None, fold=ALWAYS_TRAINING, dictionary=[]
        )
        for group in groups
    ]
    return _place(pictures, unplaced, settings)


def _place(
    pictures: list[Picture], groups: list[Group], settings: DatasetSettings
) -> dict[str, Any]:
    """Fill in each group's part, fold and dictionary pictures, and return the pins."""
    holders = _holders(pictures, groups)
    _check_classes(holders)
    classes = _stratify(pictures, groups, holders, settings)
    choosing = settings.sets_dictionary_aside
    choosing = choosing and not dictionary.find_pinned(pictures, groups, settings)
    test_cutoffs = _assign_parts(groups, classes, settings)

    training = [group for group in groups if group.part == "train"]
    validation = [group for group in groups if group.part == "validation"]
    aside = [group for group in training if group.dictionary]
    if choosing:
        aside = dictionary.choose_groups(training, settings, 1 if validation else dictionary.SHARE)
    for group in validation:
        group.fold = 0
    fold_cutoffs = {} if validation else _assign_folds(training, aside, classes, settings)
    aside += _keep_every_class_in_training(holders, settings)
    if choosing:
        dictionary.mark_pictures(pictures, groups, aside, settings)
    if not all(group.given for group in groups):
        require_test_images(groups)
    _check_validation(groups)

    names = sorted(dictionary.short_key(pictures[i]) for group in aside for i in group.dictionary)
    return {
        "test_cutoffs": test_cutoffs,
        "fold_cutoffs": fold_cutoffs,
        "dictionary_images": " ".join(names),
    }


def _holders(pictures: list[Picture], groups: list[Group]) -> dict[str, list[Group]]:
    """For each class, the groups that hold an image of it."""
    holders = defaultdict(list)
    for group in groups:
        for label in {pictures[i].sample.label for i in group.members}:
            holders[label].append(group)
    return dict(sorted(holders.items()))


def _stratify(
    pictures: list[Picture],
    groups: list[Group],
    holders: dict[str, list[Group]],
    settings: DatasetSettings,
) -> list[str]:
    """Count each named group under its rarest class, and return the classes from rare to common.

    The order of `fold_cutoffs` pins which class is the rarer, since that changes with the data.
    """
    by_rarity = sorted(holders, key=lambda label: len(holders[label]))
    classes = [
        label for label in dict.fromkeys([*settings.fold_cutoffs, *by_rarity]) if label in holders
    ]
    ranks = {label: rank for rank, label in enumerate(classes)}
    for group in groups:
        samples = [pictures[i].sample for i in group.members]
        if any(sample.group for sample in samples):
            group.label = min((sample.label for sample in samples), key=ranks.__getitem__)
    return classes


def _assign_parts(
    groups: list[Group], classes: list[str], settings: DatasetSettings
) -> dict[str, float]:
    strata = by_class(group for group in groups if not group.given)
    if not strata:
        return {}
    cutoffs = dict(settings.test_cutoffs)
    for label in classes:
        members = strata.get(label, [])
        free = [group for group in members if not group.dictionary]
        draws = [group.draw("test", settings.seed) for group in free]
        if label not in cutoffs:
            cutoffs[label] = _cutoff(draws, _share(len(members), settings.test), settings.test)
        for group in members:
            group.part = "train"
        for group, draw in zip(free, draws, strict=True):
            if draw < cutoffs[label]:
                group.part = "test"
    return cutoffs


def _assign_folds(
    training: list[Group], aside: list[Group], classes: list[str], settings: DatasetSettings
) -> dict[str, Sequence[float]]:
    """A group's fold is that of the first cutoff above its draw; with none, it always trains."""
    folds, strata = settings.folds, by_class(training)
    taken = {id(group) for group in aside}
    cutoffs, dealt = {}, 0
    for label in classes:
        members = strata.get(label, [])
        free = [group for group in members if id(group) not in taken]
        draws = [group.draw("validation", settings.seed) for group in free]
        if len(settings.fold_cutoffs.get(label, ())) == folds:
            cutoffs[label] = settings.fold_cutoffs[label]
        elif folds == 1:
            count = _share(len(members), settings.validation)
            cutoffs[label] = [_cutoff(draws, count, settings.validation)]
        else:
            # Dealing goes on from class to class, so that small classes fill the folds evenly.
            sizes = Counter((dealt + turn) % folds for turn in range(len(free)))
            ends = accumulate(sizes[fold] for fold in range(folds))
            cutoffs[label] = [_cutoff(draws, end, n / folds) for n, end in enumerate(ends, 1)]
            dealt += len(free)
        for group, draw in zip(free, draws, strict=True):
            above = (fold for fold, cutoff in enumerate(cutoffs[label]) if draw < cutoff)
            group.fold = next(above, ALWAYS_TRAINING)
    return cutoffs


def _share(total: int, fraction: float) -> int:
    return max(0, min(max(1, round(total * fraction)), total - 1))


def _cutoff(draws: list[float], count: int, share: float) -> float:
    """A short decimal with `count` draws below it, near `share` so that later images keep to it."""
    edges = [0.0, *sorted(draws), 1.0]
    count = min(count, len(draws))
    low, high = edges[count], edges[count + 1]
    for digits in range(2, 16):
        scale = 10**digits
        steps = min(
            max(round(share * scale), math.floor(low * scale) + 1), math.floor(high * scale)
        )
        if low < steps / scale <= high:
            return steps / scale
    return high


def _keep_every_class_in_training(
    holders: dict[str, list[Group]], settings: DatasetSettings
) -> list[Group]:
    """Where a fold would train without some class, make one of its groups always train."""
    moved, untrained = [], []
    for label, held in holders.items():
        folds = {group.fold for group in held if group.part == "train"}
        if ALWAYS_TRAINING in folds or len(folds) > 1:
            continue
        movable = [group for group in held if group.part == "train" or not group.given]
        if not movable:
            untrained.append(label)
            continue
        group = min(movable, key=lambda g: (g.part == "test", g.draw("dictionary", settings.seed)))
        group.part, group.fold = "train", ALWAYS_TRAINING
        moved.append(group)
    if untrained:
        raise InputError(
            f"The classes {untrained} have no training image. Add some or remove those classes, "
            "and check that each name is spelled the same in every split."
        )
    return moved


def _check_classes(holders: dict[str, list[Group]]) -> None:
    if len(holders) < 2:
        raise InputError(
            f"Found only the classes {list(holders)}. Give at least two, each in its own folder, "
            "and point at the folder directly above them."
        )
    lone = {
        label: held[0] for label, held in holders.items() if len(held) == 1 and not held[0].given
    }
    if any(len(group.members) > 1 for group in lone.values()):
        raise InputError(
            f"The classes {list(lone)} each lie in one group, which cannot be on both sides of "
            f"the split. {GROUP_ADVICE}"
        )
    if lone:
        raise InputError(
            f"The classes {list(lone)} have only one distinct image each. Add more, or remove them."
        )


def _check_validation(groups: list[Group]) -> None:
    if all(group.fold == ALWAYS_TRAINING for group in groups):
        raise InputError(
            "There are too few images to validate on. Give each class at least three."
            + _group_advice(groups)
        )


def _group_advice(groups: list[Group]) -> str:
    return f" {GROUP_ADVICE}" if any(len(group.members) > 1 for group in groups) else ""
