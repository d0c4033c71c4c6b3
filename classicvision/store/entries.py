"""The store's folder, which any number of processes may use at once.

An entry is a folder of files that never change, made by one recipe from one list of images. Files
go in and out as hard links, so the lock is held only for a moment, and a reader keeps its files
whatever another process deletes. Every file is held against its checksum before it is used.
"""

import filecmp
import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import (
    file_digest,
    link,
    read_json,
    remove,
    scratch_folder,
    write_json,
)

# An image's key is the SHA-1 of its content.
KEY = np.dtype("V20")
KEYS, CHECKSUMS, LOCK = "keys", "checksums.json", "lock"
# An entry's folder is named after what it holds, its recipe and a digest of its keys.
ENTRY = "[!.]*." + "[0-9a-f]" * 40 + ".*"


@dataclass(frozen=True)
class Store:
    """A cache, which acts as an empty one if it is damaged or cannot be written.

    Parameters
    ----------
    folder : Path
    history_bytes : float, default=0
        The latest entry of each name is always kept. Earlier ones are kept, the most recently
        used first, as long as the whole store is smaller than this.
    """

    folder: Path
    history_bytes: float = 0

    def fetch(self, recipe: str, keys: Array, target: Path) -> Array | None:
        """Put the files of the recipe's entry that has most of `keys` in the new folder `target`.

        Returns that entry's keys, in its order, or None if there is no sound entry.
        """
        entry, wanted = None, set(keys.tolist())
        try:
            with self._locked():
                entries = self._entries(f"[!.]*.{recipe}.*")
                entry = max(entries, key=lambda one: len(wanted & {*_keys(one)}), default=None)
                if entry is None:
                    return None
                _link_files(entry, target)
            if read_json(target / CHECKSUMS) == _checksums(target):
                return np.fromfile(target / KEYS, KEY)
        except OSError, ValueError:
            pass
        remove(target)
        if entry:
            with suppress(OSError), self._locked():
                remove(entry)
        return None

    def add(self, name: str, recipe: str, keys: Array, source: Path) -> None:
        """Keep the files in the folder `source`, which the recipe made from those images."""
        entry = self.folder / f"{name}.{recipe}.{hashlib.sha1(keys.tobytes()).hexdigest()}"
        with suppress(OSError):
            checksums = None if entry.exists() else _checksums(source)
            with self._locked():
                if checksums and not entry.exists():
                    _link_files(source, entry)
                    keys.tofile(entry / KEYS)
                    write_json(entry / CHECKSUMS, checksums | {KEYS: file_digest(entry / KEYS)})
                os.utime(entry)
                self._trim()

    def keep_only(self, names: Collection[str], is_wanted: Callable[[bytes], bool]) -> None:
        """Delete the entries of every other name, and those that hold an unwanted image's key."""
        with suppress(OSError), self._locked():
            for entry in self._entries():
                if _name(entry) not in names or not all(map(is_wanted, _keys(entry))):
                    remove(entry)

    def share(self, files: Collection[Path]) -> None:
        """Replace the store's own copies of these files by links to them, which take no disk."""
        with suppress(OSError), self._locked():
            for stored, file in product(list(self.folder.glob(f"{ENTRY}/*")), files):
                if not file.samefile(stored) and filecmp.cmp(file, stored, shallow=False):
                    stored.unlink()
                    link(file, stored)

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder from which files can be linked into the store."""
        self._create()
        return scratch_folder(self.folder / "work")

    def _create(self) -> None:
        # It holds the user's pictures, so it is for the user alone.
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        self._create()
        with FileLock(self.folder / LOCK):
            yield

    def _entries(self, pattern: str = ENTRY) -> list[Path]:
        """The most recently used first. Checksums come last, so a killed writer leaves none."""
        for entry in self.folder.glob(ENTRY):
            if not (entry / CHECKSUMS).exists():
                remove(entry)
        return sorted(self.folder.glob(pattern), key=lambda entry: -entry.stat().st_mtime_ns)

    def _trim(self) -> None:
        names, total = set(), 0
        for entry in self._entries():
            total += sum(file.stat().st_size for file in entry.iterdir())
            if _name(entry) in names and total > self.history_bytes:
                remove(entry)
            names.add(_name(entry))


def places_among(keys: Array, known: Array) -> Array:
    """Each key's index in `known`, or -1."""
    index = {key: place for place, key in enumerate(known.tolist())}
    return np.array([index.get(key, -1) for key in keys.tolist()], int)


def _name(entry: Path) -> str:
    return entry.name.partition(".")[0]


def _keys(entry: Path) -> list[bytes]:
    return np.fromfile(entry / KEYS, KEY).tolist() if (entry / KEYS).exists() else []


def _checksums(folder: Path) -> dict[str, str]:
    return {file.name: file_digest(file) for file in folder.iterdir() if file.name != CHECKSUMS}


def _link_files(source: Path, target: Path) -> None:
    target.mkdir(parents=True)
    for file in source.iterdir():
        link(file, target / file.name)
