"""Writes that either finish or leave nothing behind.

A writer has scratch names of its own, and holds a lock on one of them while it lives. Scratch files
whose lock is free are a killed writer's, and the next writer in that folder removes them.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

if sys.platform != "win32":
    import fcntl

LOCK_NAME = re.compile(r"(\..*\.[0-9a-f]{16})\.lock\.partial")
# A folder with more entries is searched for leftovers once, and not before every write.
CROWDED = 1000
_crowded_folders: set[Path] = set()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, and move it to `path` on success.

    Of several writers to one path, the last to finish wins.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(path.parent)
    with _locked_scratch(path) as scratch:
        yield scratch.new
        if scratch.new.is_dir():
            _publish_folder(scratch, path)
        else:
            _publish_file(scratch.new, path)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """Yield an empty folder next to a path, and so on its disk, and remove it afterwards."""
    beside.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(beside.parent)
    with _locked_scratch(beside) as scratch:
        scratch.new.mkdir()
        yield scratch.new


def cache_folder() -> Path:
    """Where what belongs to no study is kept: downloads, and the store of `fit`."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("CLASSICVISION_CACHE") or user_cache_dir("classicvision"))


def link(source: Path, target: Path) -> None:
    """Give a file a second name, or copy it on a file system such as FAT."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_digest(path: Path, algorithm: str = "sha1") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def remove(path: Path) -> None:
    """Delete a file or a folder if it exists, even a read-only one, which Windows protects."""
    delete = shutil.rmtree if path.is_dir() and not path.is_symlink() else os.unlink
    try:
        delete(path)
    except FileNotFoundError:
        pass
    except PermissionError:
        for entry in (path, *path.rglob("*")):
            _make_writable(entry)
        delete(path)


@dataclass(frozen=True)
class _Scratch:
    """One writer's paths: its lock, what it writes, and the folder that this replaces."""

    lock: Path
    new: Path
    old: Path

    @classmethod
    def named(cls, folder: Path, stem: str) -> _Scratch:
        return cls(*(folder / f"{stem}.{role}.partial" for role in ("lock", "new", "old")))

    def clear(self) -> None:
        remove(self.new)
        remove(self.old)


@contextmanager
def _locked_scratch(path: Path) -> Iterator[_Scratch]:
    while True:
        # The name is cut so that a long one stays within the file system's limit.
        scratch = _Scratch.named(path.parent, f".{path.name[:40]}.{os.urandom(8).hex()}")
        lock = scratch.lock.open("xb")
        if sys.platform != "win32":
            # Where a file system has no locks, nobody can take this one to clean up either.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
        # Until it was locked, another writer could take it for a leftover.
        if scratch.lock.exists():
            break
        lock.close()
    try:
        yield scratch
    finally:
        with lock:
            scratch.clear()
        with suppress(OSError):
            scratch.lock.unlink()


def _remove_leftovers(folder: Path) -> None:
    if folder in _crowded_folders:
        return
    names = os.listdir(folder)  # noqa: PTH208
    if len(names) > CROWDED:
        _crowded_folders.add(folder)
    for match in filter(None, map(LOCK_NAME.fullmatch, names)):
        scratch = _Scratch.named(folder, match[1])
        # The first step fails if the writer is alive.
        with suppress(OSError):
            if sys.platform == "win32":
                scratch.lock.unlink()  # Windows deletes no file that is open
                scratch.clear()
            else:
                with scratch.lock.open("r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    scratch.clear()
                    scratch.lock.unlink()


def _publish_file(new: Path, path: Path) -> None:
    try:
        new.replace(path)
    except PermissionError:
        if not path.is_file():
            raise
        _make_writable(path)  # Windows replaces no read-only file
        new.replace(path)


def _publish_folder(scratch: _Scratch, path: Path) -> None:
    """The old folder is renamed before it is deleted, so `path` is never a part of one."""
    try:
        # Another writer can publish between the two renames.
        while not _rename_if_free(scratch.new, path):
            remove(scratch.old)
            with suppress(FileNotFoundError):
                path.rename(scratch.old)
    except BaseException:
        with suppress(OSError):
            if scratch.old.exists():
                scratch.old.rename(path)
        raise


def _rename_if_free(folder: Path, path: Path) -> bool:
    try:
        folder.rename(path)
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
            raise
        return False
    return True


def _make_writable(path: Path) -> None:
    if not path.is_symlink():
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
