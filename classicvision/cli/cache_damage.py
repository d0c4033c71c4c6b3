"""Finds the entries of DVC's cache whose content does not match their name, and sets them aside.

DVC itself trusts a read-only entry, so it would check such content out and push it.
"""

import hashlib
import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from classicvision.core.errors import listing
from classicvision.core.files import atomic, remove
from classicvision.core.parallel import progress

# Where a cache and a remote keep their entries. The first two digits of a hash name a folder.
ENTRIES = "files/md5"
SEARCHED_COMMITS = 500
MOST_LISTED = 5
RECORDS = ("*.dvc", "*dvc.lock")
# `dvc push` would not mend a remote: it skips the files of every folder that the remote lists.
ADVICE = """\
Those commits lack the earlier version of each file, whose MD5 is the digits of its path. If you \
have that version, or a colleague's cache has, copy it to its path below {cache}.
If you have a remote, check the MD5 of the same paths in it. A file that differs was pushed after \
the damage: replace it by hand with the earlier version, or else delete it. `dvc fetch \
--all-commits` then brings back all that is intact there."""


def set_damage_aside(repository: Path, cache: Path, refuge: Path) -> list[str]:
    """Move each damaged entry to the folder `refuge`. Return what to tell the user."""
    entries = [path for path in sorted(cache.glob(f"{ENTRIES}/??/*")) if len(_hash_of(path)) == 32]
    damaged = [path for path in progress(entries, "verifying") if _md5(path) != _hash_of(path)]
    if not damaged:
        return []
    places = _places_in_folders(cache, set(map(_hash_of, damaged)))
    folders = {folder for found in places.values() for folder in found}
    records = _records(repository, [*map(_hash_of, damaged), *folders])
    lines = []
    for path in damaged:
        in_folders = places[_hash_of(path)]
        names = sorted(set(in_folders.values()))
        # A copy, since the entry of the new content is often another link to the same file.
        with atomic(refuge / f"{_md5(path)}{Path(names[0]).suffix if names else ''}") as copy:
            shutil.copyfile(path, copy)
        remove(path)
        uses = [use for key in (_hash_of(path), *in_folders) for use in records[key]]
        lines.append(f"{path.relative_to(cache).as_posix()}: {_describe(names, uses)}")
    return [
        f"DVC's cache had {len(damaged)} damaged file(s), most likely edited through a link. "
        f"What they held is now in {refuge}:{listing(lines)}",
        ADVICE.format(cache=cache),
    ]


def _hash_of(entry: Path) -> str:
    return entry.parent.name + entry.name


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _places_in_folders(cache: Path, hashes: set[str]) -> dict[str, dict[str, str]]:
    """For each hash, the hashes of the tracked folders that hold it, and its path in each."""
    places: dict[str, dict[str, str]] = defaultdict(dict)
    for folder in cache.glob(f"{ENTRIES}/??/*.dir"):
        with suppress(ValueError):
            for file in json.loads(folder.read_bytes()):
                if file.get("md5") in hashes:
                    places[file["md5"]][_hash_of(folder)] = file["relpath"]
    return places


def _records(repository: Path, hashes: list[str]) -> dict[str, list[tuple[str, str]]]:
    """For each hash, the commits that wrote a .dvc or lock file which has it, with that file."""

    def git(*arguments: str, text: str = "") -> str:
        command = ["git", *arguments, "--", *RECORDS]
        answer = subprocess.run(command, cwd=repository, input=text.encode(), capture_output=True)
        return os.fsdecode(answer.stdout)

    records = defaultdict(list)
    if commits := git("log", "--all", "--format=%h", f"--max-count={SEARCHED_COMMITS}").split():
        search = ("grep", "--only-matching", "--null", "--no-line-number", "--no-color", "-F")
        for line in git(*search, "-f", "-", *commits, text="\n".join(hashes)).splitlines():
            place, *_, found = line.split("\0")
            commit, _, file = place.partition(":")
            records[found].append((commit, file))
    return records


def _describe(names: list[str], uses: list[tuple[str, str]]) -> str:
    what = _some(names) or "a file"
    if not uses:
        return f"{what}, which no recent commit records"
    commits, files = zip(*uses, strict=True)
    return f"{what}, recorded in {_some(files)} at commit {_some(commits)}"


def _some(words: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(words))
    return ", ".join(distinct[:MOST_LISTED]) + (", …" if distinct[MOST_LISTED:] else "")
