"""Downloads one archive from the first mirror that has it, resuming where a transfer was cut."""

import time
import zlib
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

import requests

from classicvision.core.errors import InputError, listing
from classicvision.core.parallel import progress
from classicvision.datasets.base import Archive

ATTEMPTS = 3
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 2**16
# An attempt that adds this much is not counted as failed.
PROGRESS_BYTES = 2**20


def fetch(archive: Archive, mirrors: Sequence[str], target: Path) -> None:
    """Leave the intact archive at `target`, or raise `InputError` with each mirror's failure."""
    target.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for mirror in mirrors:
        url = f"{mirror.removesuffix('/')}/{archive.name}"
        failure = _try_mirror(archive, url, target)
        if failure is None:
            return
        failures.append(f"{url}: {failure}")
    raise InputError(f"Could not download {archive.name}:{listing(failures)}")


def _try_mirror(archive: Archive, url: str, target: Path) -> str | None:
    """Write `target`, or say why not."""
    # Mirrors may pack the same files differently, so each has its own partial file.
    partial = target.with_name(f"{target.name}.{zlib.crc32(url.encode()):08x}.partial")
    failed = 0
    while True:
        start = _size(partial)
        try:
            _transfer(url, partial, start)
            if archive.matches(partial):
                partial.replace(target)
                return None
            partial.unlink()
            failure = "wrong checksum"
        except requests.ConnectTimeout:
            return f"no connection in {TIMEOUT_SECONDS} seconds"
        except requests.RequestException as error:
            reply = error.response
            failure = type(error).__name__ if reply is None else f"HTTP status {reply.status_code}"
        except FileNotFoundError:  # Another study has finished the same download.
            if archive.matches(target):
                return None
            failure = "disturbed by another download"
        if _size(partial) < start + PROGRESS_BYTES:
            failed += 1
        if failed == ATTEMPTS:
            return failure
        time.sleep(failed)


def _transfer(url: str, partial: Path, start: int) -> None:
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        chunks = response.iter_content(CHUNK_BYTES)
        total = -(-int(response.headers.get("Content-Length", 0)) // CHUNK_BYTES)
        partial.touch()
        # Not appending, so that two studies that download at once write the same bytes.
        with partial.open("r+b") as file:
            file.seek(start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0)
            file.writelines(progress(chunks, "downloading", total or None))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
