"""Every writer publishes a whole file or folder of its own, whatever happens to the others."""

import errno
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import run

from classicvision.core.files import atomic, write_text

# Replaces a folder, and is killed at the given count of the given kind of system call.
KILLED_WRITER = """
import os, signal, sys
from pathlib import Path
from classicvision.core.files import atomic

events = []
def kill(event, arguments):
    events.append(event)
    if event == sys.argv[1] and events.count(event) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

with atomic(Path("folder")) as folder:
    folder.mkdir()
    for name in "abc":
        (folder / name).write_text("new")
    sys.addaudithook(kill)
"""


def fill(folder, text):
    folder.mkdir()
    for name in "abc":
        (folder / name).write_text(text)


def texts(folder):
    return [path.read_text() for path in folder.glob("*")]


def test_two_writers_of_one_file_each_publish_their_own(tmp_path):
    path = tmp_path / "model"
    with atomic(path) as first:
        first.write_text("first")
        assert first.match(".*.partial")
        write_text(path, "second")
        assert path.read_text() == "second"
        with pytest.raises(KeyError), atomic(path) as third:
            third.write_text("third")
            raise KeyError
        assert path.read_text() == "second"
    assert path.read_text() == "first"
    assert list(tmp_path.iterdir()) == [path]


def test_many_writers_of_one_folder_leave_a_whole_one(tmp_path):
    def write(number):
        with atomic(tmp_path / "folder") as folder:
            fill(folder, str(number))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(200)))
    found = texts(tmp_path / "folder")
    assert found == found[:1] * 3 != []
    assert list(tmp_path.iterdir()) == [tmp_path / "folder"]


@pytest.mark.parametrize(
    ("event", "count", "expected"),
    [("os.rename", 1, ["old"] * 3), ("os.rename", 3, []), ("os.remove", 3, ["new"] * 3)],
)
def test_a_killed_writer_leaves_no_half_and_is_cleaned_up_after(tmp_path, event, count, expected):
    fill(tmp_path / "folder", "old")
    with atomic(tmp_path / "live") as live:
        live.write_text("unfinished")
        killed = run(tmp_path, sys.executable, "-c", KILLED_WRITER, event, count, check=False)
        assert killed.returncode == -signal.SIGKILL
    assert texts(tmp_path / "folder") == expected
    assert list(tmp_path.glob(".folder.*.partial"))
    write_text(tmp_path / "other", "")
    assert not list(tmp_path.glob(".*"))
    assert (tmp_path / "live").read_text() == "unfinished"


def test_a_folder_that_cannot_be_replaced_stays(tmp_path, monkeypatch):
    rename = Path.rename

    def full_disk(source, target):
        if source == new and not target.exists():
            raise OSError(errno.ENOSPC, "No space left")
        return rename(source, target)

    fill(tmp_path / "folder", "old")
    monkeypatch.setattr(Path, "rename", full_disk)
    with pytest.raises(OSError, match="No space"), atomic(tmp_path / "folder") as new:
        fill(new, "new")
    assert texts(tmp_path / "folder") == ["old"] * 3


def test_permissions_are_ordinary_and_names_can_be_long(tmp_path):
    long = tmp_path / ("x" * 255)
    write_text(long, "")
    (tmp_path / "plain").write_text("")
    assert long.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_without_locks_no_scratch_file_is_removed(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", unsupported)
    with atomic(tmp_path / "model") as first:
        first.write_text("first")
        write_text(tmp_path / "model", "second")
    assert (tmp_path / "model").read_text() == "first"
