"""Replaces links to DVC's cache by copies, since a write through a link changes the cache."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.core.files import atomic
from classicvision.core.parallel import progress


def dvc_cache(repository: Path) -> Path:
    """DVC is asked, because any of its four configuration files can move the cache."""
    command = [sys.executable, "-m", "dvc", "cache", "dir"]
    utf8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
    answer = subprocess.run(
        command, cwd=repository, env=utf8, capture_output=True, encoding="utf-8"
    )
    if answer.returncode:
        raise InputError(f"DVC cannot find its cache: {answer.stderr.strip()}")
    return (repository / answer.stdout.strip()).resolve()


def break_links(repository: Path, places: Iterable[Path]) -> list[str]:
    """Copy each linked file at or below `places`. Return what to tell the user."""
    suspects = {path for place in places for path in _files(place) if _is_link(path)}
    if not suspects:
        return []
    cache = dvc_cache(repository)
    cached = {_identity(path) for path in _files(cache)}
    linked = [
        path
        for path in sorted(suspects)
        if _identity(path) in cached and not path.parent.resolve().is_relative_to(cache)
    ]
    # A symbolic link of the user's own may lead to a linked file, which is copied in its turn.
    linked = [path for path in linked if not path.is_symlink() or _points_into(path, cache)]
    for path in progress(linked, "copying"):
        with atomic(path) as copy:
            shutil.copyfile(path, copy)
            copy.chmod(copy.stat().st_mode | path.stat().st_mode & stat.S_IXUSR)
    return [f"{len(linked)} file(s) that were links to DVC's cache are now copies."] * bool(linked)


def _files(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place.parent.resolve() / place.name
    for folder, folders, names in os.walk(place.resolve()):
        folders[:] = [name for name in folders if name not in (".git", ".dvc")]
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _is_link(path: Path) -> bool:
    return path.is_symlink() or path.stat().st_nlink > 1


def _points_into(link: Path, cache: Path) -> bool:
    return (link.parent / link.readlink()).parent.resolve().is_relative_to(cache)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
