"""Says what a data set holds."""

from collections import Counter

from classicvision.core.errors import listing
from classicvision.datasets.reading import Picture
from classicvision.datasets.splitting import Group, duplicates

SHOWN = 10


def describe(pictures: list[Picture], groups: list[Group], skipped: list[str]) -> str:
    parts = {index: group.part for group in groups for index in group.members}
    counts = Counter(picture.sample.label for picture in pictures).most_common()
    if len(counts) > 2 * SHOWN:
        shown = [*map(_count, counts[:3]), "…", *map(_count, counts[-3:])]
    else:
        shown = [_count(entry) for entry in sorted(counts)]
    tested = Counter(parts.values())["test"]
    lines = [
        f"{len(pictures)} images in {len(counts)} classes: {', '.join(shown)}.",
        f"{len(pictures) - tested} are for training and validation, {tested} for test.",
    ]
    same = duplicates(pictures)
    leaks = [indices for indices in same if len({parts[i] for i in indices}) > 1]
    clashes = [indices for indices in same if len({pictures[i].sample.label for i in indices}) > 1]
    lines.append(f"{sum(len(indices) - 1 for indices in same)} are duplicates of another image.")
    for found, problem in (
        (leaks, "on both sides of the given split, which flatters the scores"),
        (clashes, "in more than one class"),
    ):
        if found:
            names = (
                " = ".join(pictures[i].sample.id for i in indices) for indices in found[:SHOWN]
            )
            lines.append(f"Warning: {len(found)} picture(s) are {problem}:{listing(names)}")
    if skipped:
        lines.append(f"Skipped {len(skipped)} unreadable file(s):{listing(skipped)}")
    return "\n".join(lines)


def _count(entry: tuple[str, int]) -> str:
    return f"{entry[0]} ({entry[1]})"
