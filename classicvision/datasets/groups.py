"""Joins the pictures that a split must keep together: copies, and members of a named group."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from classicvision.datasets.base import Part
from classicvision.datasets.components import components
from classicvision.datasets.copies import find_copies
from classicvision.datasets.reading import Picture
from classicvision.datasets.split import ALWAYS_TRAINING


@dataclass(slots=True)
class Group:
    """Pictures that share a part and a fold.

    Attributes
    ----------
    label : str
        The class that the group counts under when the split is stratified.
    part : {"train", "validation", "test"} or None
    members : list of int
        Indices of its pictures.
    key : bytes
        A hash of the group's name or, if it has none, of its content.
    originals : list of int
        For each member, an index that it shares with its copies, in any part.
    family : int
        Shared by the groups that would be one, if the user's own split did not part them.
    given : bool
        Whether the user or the publisher chose the part.
    fold : int
        The fold that validates on the group, or `ALWAYS_TRAINING`.
    dictionary : list of int
        The members that were set aside for extractors to learn dictionaries from.
    """

    label: str
    part: Part | None
    members: list[int]
    key: bytes
    originals: list[int]
    family: int
    given: bool
    fold: int = ALWAYS_TRAINING
    dictionary: list[int] = field(default_factory=list)

    def draw(self, purpose: str, seed: int) -> float:
        """A number in [0, 1) that depends neither on file names nor on the order of the files."""
        digest = hashlib.sha1(f"{purpose} {seed} ".encode() + self.key).digest()
        return int.from_bytes(digest[:6]) / 2**48


def group_pictures(pictures: list[Picture]) -> list[Group]:
    """Join the pictures of each given part that are copies or share a group's name."""
    copies = list(_pairs_sharing(picture.look.digest for picture in pictures)) + _near_copies(
        pictures
    )
    namesakes = list(_pairs_sharing(picture.sample.group for picture in pictures))
    originals = components(len(pictures), copies)
    families = components(len(pictures), copies + namesakes)
    parts = [picture.sample.part for picture in pictures]
    # A picture without a part of its own follows its family.
    inherited = {family: part for family, part in zip(families, parts, strict=True) if part}
    joined = defaultdict(list)
    for index, family in enumerate(families):
        joined[family, parts[index] or inherited.get(family)].append(index)

    groups = []
    for (family, part), members in joined.items():
        key, label = min((pictures[i].key, pictures[i].sample.label) for i in members)
        names = [name for i in members if (name := pictures[i].sample.group)]
        if names:
            key = hashlib.sha1(min(names).encode(errors="backslashreplace")).digest()
        shown = [originals[i] for i in members]
        groups.append(Group(label, part, members, key, shown, family, given=part is not None))
    return groups


def by_class(groups: Iterable[Group]) -> dict[str, list[Group]]:
    """The groups that count under each class, with the classes in alphabetical order."""
    classes = defaultdict(list)
    for group in groups:
        classes[group.label].append(group)
    return dict(sorted(classes.items()))


def _near_copies(pictures: list[Picture]) -> list[tuple[int, int]]:
    """Pairs of copies, from a search of the distinct pictures in the order of their hashes."""
    looks = [picture.look for picture in pictures]
    distinct = {look.digest: i for i, look in enumerate(looks) if look.thumbnail}
    indices = [distinct[digest] for digest in sorted(distinct)]
    originals = find_copies([looks[i].thumbnail for i in indices])
    return [(indices[first], indices[n]) for n, first in enumerate(originals) if first != n]


def _pairs_sharing(values: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    for index, value in enumerate(values):
        if value and first.setdefault(value, index) != index:
            yield first[value], index
