"""A user's own images. Every file is used or counted, and what has two readings is refused."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from classicvision.datasets.base import Account, DatasetSettings, Sample
from classicvision.datasets.folder.evidence import Evidence, gather_evidence
from classicvision.datasets.folder.groups import choose_groups
from classicvision.datasets.folder.inventory import by_suffix, how_to_open, take_inventory
from classicvision.datasets.folder.labels import choose_labels
from classicvision.datasets.folder.parts import choose_parts
from classicvision.datasets.folder.patterns import composed
from classicvision.datasets.folder.spelling import means_no_label
from classicvision.datasets.folder.table_search import given_tables
from classicvision.datasets.folder.wording import some


def account(settings: DatasetSettings) -> Account:
    evidence = gather_evidence(settings)
    labels = choose_labels(evidence)
    parts = choose_parts(evidence, labels)
    used = {image: labels[image] for image in parts or labels}
    groups = choose_groups(evidence, used)
    files = evidence.files

    def sample(image: str) -> Sample:
        return Sample(
            id=_text(image),
            label=_text(used.get(image, "")),
            read=partial(files.root.joinpath, image),
            part=parts.get(image),
            group=_text(groups[image]) if image in groups else None,
        )

    unlabelled = [image for image in files.images if image not in labels]
    notes = [
        *evidence.notes,
        *_about_unlabelled(evidence, unlabelled),
        *_left_out(evidence, labels, used),
    ]
    return Account(
        [sample(image) for image in files.images if image in used],
        [_text(note) for note in notes],
        [sample(image) for image in unlabelled],
    )


def outside_inputs(settings: DatasetSettings) -> list[Path]:
    """The tables and linked folders that are read, but that a hash of `settings.path` misses."""
    root = Path(settings.path).resolve()
    links = take_inventory(settings).links if settings.follow_links else []
    paths = {(root / name).resolve() for name in (*given_tables(settings), *links)}
    return sorted(path for path in paths if not path.is_relative_to(root))


def _about_unlabelled(evidence: Evidence, images: list[str]) -> list[str]:
    notes = [f"Left out {len(images)} image(s) that have no label: {some(images)}."]
    names = {name for folder in evidence.unlabelled for name in folder.split("/")}
    names = set(filter(means_no_label, names)).union(
        *(rows.placeholders for rows in evidence.tables.rows)
    )
    if names:
        notes.append(
            f"{some([repr(name) for name in sorted(names)])}: this is read as no label. To make "
            "it a class, rename it, or list it with the other classes in dataset.classes."
        )
    return notes if images else []


def _left_out(evidence: Evidence, labelled: Collection[str], used: Collection[str]) -> list[str]:
    files, tables, notes = evidence.files, evidence.tables, []
    if unlisted := [image for image in labelled if image not in used]:
        notes.append(
            f"Left out {len(unlisted)} image(s) that are in no list of the split: {some(unlisted)}."
        )
    in_use = tables.files()
    if others := [path for path in files.others if path not in in_use]:
        note = f"Left out {len(others)} file(s) that are not images: {by_suffix(others)}."
        notes.append(f"{note} {how_to_open(others)}".strip())
    return [*notes, *files.notes, *tables.notes]


def _text(name: str) -> str:
    # A file's name need not be valid UTF-8.
    return composed(name.encode(errors="backslashreplace").decode())
