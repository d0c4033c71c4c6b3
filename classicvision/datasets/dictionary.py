"""Sets aside the pictures that extractors learn their dictionaries from.

An encoder describes the images that it was fitted on unlike any others, so these always train and
are never validated or tested on.
"""

from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.groups import Group, by_class
from classicvision.datasets.reading import Picture

SHARE = 0.2
MOST_PICTURES = 256
# Small images have few descriptors each.
SMALL_SIDE, MOST_SMALL_PICTURES = 64, 1000


def short_key(picture: Picture) -> str:
    """How `dictionary_images` names a picture."""
    return picture.key[:4].hex()


def find_pinned(pictures: list[Picture], groups: list[Group], settings: DatasetSettings) -> bool:
    """Mark the pictures that `dictionary_images` names, unless most of them are gone."""
    pinned = set(settings.dictionary_images.split())
    if not pinned:
        return False
    eligible = _eligible(pictures, groups)
    found = [eligible[name] for name in sorted(pinned) if name in eligible]
    if 2 * len(found) < len(pinned):
        return False
    for index, group in found:
        group.dictionary.append(index)
    return True


def choose_groups(training: list[Group], settings: DatasetSettings, share: float) -> list[Group]:
    """Whole groups that hold about `share` of each class, and never a class's last group."""
    queue = []
    for members in by_class(training).values():
        draws = sorted(
            (group.draw("dictionary", settings.seed), i) for i, group in enumerate(members)
        )
        for rank, (draw, i) in enumerate(draws[:-1]):
            queue.append(((rank + 0.5) / len(members), draw, members[i]))
    queue.sort(key=lambda entry: entry[:2])

    room = round(share * sum(len(group.members) for group in training))
    chosen: list[Group] = []
    for *_, group in queue:
        if len(group.members) <= room and len(chosen) < _most_pictures(settings):
            chosen.append(group)
            room -= len(group.members)
    if chosen:
        return chosen
    spare = [group for *_, group in queue] or training
    return sorted(spare, key=lambda group: (len(group.members), group.key))[:1]


def mark_pictures(
    pictures: list[Picture], groups: list[Group], aside: list[Group], settings: DatasetSettings
) -> None:
    """Mark the dictionary's pictures, taking one from each group in `aside` in turn."""
    eligible = {index for index, _ in _eligible(pictures, groups).values()}
    turns = []
    for group in aside:
        members = sorted(eligible.intersection(group.members), key=lambda i: pictures[i].key)
        turns += [(turn, index, group) for turn, index in enumerate(members)]
    turns.sort(key=lambda entry: (entry[0], pictures[entry[1]].key))
    for _, index, group in turns[: _most_pictures(settings)]:
        group.dictionary.append(index)


def _eligible(pictures: list[Picture], groups: list[Group]) -> dict[str, tuple[int, Group]]:
    """The one picture, and its group, that each short key stands for among those that may train."""
    allowed = [group for group in groups if not group.given or group.part == "train"]
    entries = [(index, group) for group in allowed for index in group.members]
    entries.sort(key=lambda entry: pictures[entry[0]].key)
    return {short_key(pictures[index]): (index, group) for index, group in entries}


def _most_pictures(settings: DatasetSettings) -> int:
    small = settings.resize().longest_side <= SMALL_SIDE
    return MOST_SMALL_PICTURES if small else MOST_PICTURES
