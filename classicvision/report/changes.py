"""Matches two revisions' images by their content."""

from collections import defaultdict
from collections.abc import Sequence

from classicvision.report.records import Sample

Pair = tuple[int, int]
Change = tuple[Sample | None, Sample | None]
# From the surest sign that two rows are one image to the weakest. Copies share their content.
SIGNS = (("content", "id", "label"), ("content", "label"), ("content",), ("id",))
KINDS = {"label": "relabelled", "content": "edited", "id": "renamed", "part": "split anew"}


def match(before: Sequence[Sample], after: Sequence[Sample]) -> list[Pair]:
    """Each image's index in `before` and in `after`, if it is in both."""
    partners: dict[int, int] = {}
    for columns in SIGNS:
        taken, waiting = set(partners.values()), defaultdict(list)
        for old in reversed(range(len(before))):
            if old not in taken:
                waiting[tuple(before[old][column] for column in columns)].append(old)
        for new, sample in enumerate(after):
            candidates = waiting.get(tuple(sample[column] for column in columns))
            if candidates and new not in partners:
                partners[new] = candidates.pop()
    return [(old, new) for new, old in sorted(partners.items())]


def unchanged(before: Sequence[Sample], after: Sequence[Sample]) -> list[Pair]:
    """The images whose content and label stayed. Where no content is on record, names decide."""
    return [
        (old, new)
        for old, new in match(before, after)
        if before[old]["label"] == after[new]["label"]
        and before[old]["content"] in ("", after[new]["content"])
    ]


def changes(before: Sequence[Sample], after: Sequence[Sample]) -> dict[str, list[Change]]:
    """The images of each kind of change that took place. An image counts under its first kind."""
    pairs = match(before, after)
    kept_old, kept_new = {old for old, _ in pairs}, {new for _, new in pairs}
    found: dict[str, list[Change]] = {
        "added": [(None, sample) for new, sample in enumerate(after) if new not in kept_new],
        "removed": [(sample, None) for old, sample in enumerate(before) if old not in kept_old],
    }
    found |= {kind: [] for kind in KINDS.values()}
    for old, new in pairs:
        differing = [column for column in KINDS if before[old][column] != after[new][column]]
        if differing:
            found[KINDS[differing[0]]].append((before[old], after[new]))
    return {kind: images for kind, images in found.items() if images}
