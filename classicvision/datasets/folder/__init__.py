"""A user's own images. Every file is used or counted, and what has two readings is refused."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from classicvision.datasets.base import Account, DatasetSettings, Sample
from classicvision.datasets.folder.evidence import Evidence, gather_evidence
from classicvision.datasets.folder.groups import choose_groups
from classicvision.datasets.folder.inventory import by_suffix, take_inventory
from classicvision.datasets.folder.labels import choose_labels
from classicvision.datasets.folder.parts import choose_parts
from classicvision.datasets.folder.patterns import composed
from classicvision.datasets.folder.table_search import given_tables
from classicvision.datasets.folder.wording import some


def account(settings: DatasetSettings) -> Account:
    evidence = gather_evidence(settings)
    labels = choose_labels(evidence)
    parts = choose_parts(evidence, labels)
    used = {image: labels[image] for image in parts or labels}
    groups = choose_groups(evidence, used)
    files = evidence.files
    samples = [
        Sample(
            id=_text(image),
            label=_text(used[image]),
            read=partial(files.root.joinpath, image),
            part=parts.get(image),
            group=_text(groups[image]) if image in groups else None,
        )
        for image in files.images
        if image in used
    ]
    notes = [*evidence.notes, *_left_out(evidence, labels, used)]
    return Account(samples, [_text(note) for note in notes])


def outside_inputs(settings: DatasetSettings) -> list[Path]:
    """The tables and linked folders that are read, but that a hash of `settings.path` misses."""
    root = Path(settings.path).resolve()
    links = take_inventory(settings).links if settings.follow_links else []
    paths = {(root / name).resolve() for name in (*given_tables(settings), *links)}
    return sorted(path for path in paths if not path.is_relative_to(root))


def _left_out(evidence: Evidence, labelled: Collection[str], used: Collection[str]) -> list[str]:
    files, tables = evidence.files, evidence.tables
    reasons = {
        "have no label": [image for image in files.images if image not in labelled],
        "are in no list of the split": [image for image in labelled if image not in used],
    }
    notes = [
        f"Left out {len(images)} image(s) that {reason}: {some(images)}."
        for reason, images in reasons.items()
        if images
    ]
    in_use = tables.files()
    if others := [path for path in files.others if path not in in_use]:
        notes.append(f"Left out {len(others)} file(s) that are not images: {by_suffix(others)}.")
    return [*notes, *files.notes, *tables.notes]


def _text(name: str) -> str:
    # A file's name need not be valid UTF-8.
    return composed(name.encode(errors="backslashreplace").decode())
