"""Notices the changes to a user's folder that DVC would miss."""

import hashlib
import json
import os
from pathlib import Path

from classicvision.datasets.base import DatasetSettings
from classicvision.images.listing import suffix_of, walk

Listing = dict[str, tuple[int, int]]
# A corrected label often leaves its table the same size.
HASHED_SUFFIXES = {".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".xml", ".labels"}


def watched_paths(settings: DatasetSettings, root: Path) -> list[str]:
    """What `prepare` reads besides `settings.path`, relative to the study at `root`."""
    if not settings.is_read_in_place:
        return []
    from classicvision.datasets.folder import outside_inputs

    return [relative_path(path, root) for path in outside_inputs(settings)]


def relative_path(path: Path, root: Path) -> str:
    """The way from `root` to `path`; or `path` itself, if it is on another of Windows' drives."""
    try:
        return Path(os.path.relpath(path, root.resolve())).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def list_files(folder: Path) -> Listing:
    """The size and time of every file below `folder`, by its relative path."""
    found = {}
    for name, kind in walk(folder, follow=lambda path: False) if folder.is_dir() else ():
        path = f"{folder}/{name}"  # pathlib would take most of the time
        if kind == "file" and os.access(path, os.F_OK):
            status = os.stat(path)  # noqa: PTH116
            found[name] = status.st_size, status.st_mtime_ns
    return found


def listing_digest(folder: Path, listing: Listing) -> str:
    """Times are left out, since a copy of the folder has others."""
    digest = hashlib.sha1(
        json.dumps([(name, size) for name, (size, _) in listing.items()]).encode()
    )
    for name in listing:
        if suffix_of(name) in HASHED_SUFFIXES:
            digest.update((folder / name).read_bytes())
    return digest.hexdigest()
