"""Sorts every file in a user's folder into images, other files and those that are excluded."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.patterns import compile_glob, composed
from classicvision.datasets.folder.wording import excluding, option, some
from classicvision.images.listing import Kind, is_image, suffix_of, walk

CONTAINERS = {
    ".zip .tar .tgz .gz .bz2 .xz .7z .rar": "If the archives hold your images, unpack them first.",
    ".npy .npz .h5 .hdf5 .mat .parquet .arrow .tfrecord .pkl": (
        "If your images are stored as arrays, load them in Python and call "
        "classicvision.fit(images, labels), or save each as a PNG file."
    ),
    ".mp4 .mov .avi .mkv .webm": "To classify the frames of videos, save them as PNG files.",
}
CONVERT = "Convert them to PNG."
# More files of one kind than this in a folder are one for each image, not tables.
MOST_TABLES = 40


@dataclass
class Inventory:
    """Paths are relative to `root`, and are strings because there can be a million of them."""

    root: Path
    images: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def documents(self) -> list[str]:
        """The other files that are few enough to be about many images each."""
        kinds = Counter((folder_of(path), suffix_of(path)) for path in self.others)
        return [p for p in self.others if kinds[folder_of(p), suffix_of(p)] <= MOST_TABLES]


def take_inventory(settings: DatasetSettings) -> Inventory:
    files = Inventory(Path(settings.path))
    if not files.root.is_dir():
        raise InputError(f"{files.root} is not a folder.")
    globs = {glob: compile_glob(glob) for glob in settings.exclude}
    matched = dict.fromkeys(globs, 0)

    def excluded_by(path: str) -> str | None:
        return next((glob for glob in globs if globs[glob].search(composed(path))), None)

    found: dict[Kind, list[str]] = defaultdict(list)
    for path, kind in walk(files.root, lambda p: settings.follow_links and not excluded_by(p)):
        glob = excluded_by(path) if globs else None
        if glob is not None:
            if kind != "folder":
                matched[glob] += 1
                files.excluded.append(path)
        elif kind == "file":
            (files.images if is_image(files.root, path) else files.others).append(path)
        else:
            found[kind].append(path)
    links, loops, clutter = found["linked folder"], found["loop"], found["clutter"]
    if links and not settings.follow_links:
        raise _linked_folders(files.root, links)
    if not files.images:
        holds = f" It holds {by_suffix(files.others)}." if files.others else ""
        advice = how_to_open(files.others) or CONVERT
        advice = f"Narrow {option('exclude')}." if files.excluded else advice
        raise InputError(f"There are no images that can be read in {files.root}.{holds} {advice}")
    files.folders, files.links = found["folder"] + links, links
    files.notes += [f"Left out {n} file(s) that match {glob!r}." for glob, n in matched.items()]
    if clutter:
        files.notes.append(f"Left out {len(clutter)} hidden or system item(s): {some(clutter)}.")
    if loops:
        files.notes.append(f"Left out {len(loops)} link(s) to a folder above: {some(loops)}.")
    if links:
        files.notes.append(f"Followed the linked folders {some(links)}.")
    return files


def by_suffix(paths: Collection[str]) -> str:
    counts = Counter(map(suffix_of, paths)).most_common()
    return some([f"{count} {suffix or 'with no suffix'}" for suffix, count in counts])


def how_to_open(paths: Collection[str]) -> str:
    """What to do with any archives, arrays and videos among these files."""
    suffixes = set(map(suffix_of, paths))
    return " ".join(how for kind, how in CONTAINERS.items() if suffixes.intersection(kind.split()))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(folder: str) -> list[str]:
    """The folder and those above it, without the root."""
    return [folder, *upwards(folder_of(folder))] if folder else []


def _linked_folders(root: Path, links: list[str]) -> InputError:
    parents = [(root / link).resolve().parent for link in links]
    real = os.path.commonpath([parent for parent in parents if parent.drive == parents[0].drive])
    return InputError(
        f"{some(links)}: DVC does not look inside linked folders. Give the folder that really "
        f"holds them ({real}) as `--images` (dataset.path), or leave them out with "
        f"{excluding(links)}. Or have DVC watch their targets with {option('follow_links')}, and "
        "run `classicvision upgrade` in the study whenever you add, remove or redirect a link."
    )
