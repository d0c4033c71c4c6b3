"""The ways in which Windows differs, simulated."""

import ntpath
import os
import stat
from pathlib import Path

import psutil
import pytest
from helpers import run

from classicvision.core.files import atomic, write_text
from classicvision.core.memory import free_bytes
from classicvision.study.github_workflow import write_workflow
from classicvision.study.watching import relative_path


def test_a_path_on_another_drive_stays_absolute(tmp_path, monkeypatch):
    run(tmp_path, "git", "init")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/photos", "C:/study"))
        images, note = relative_path(tmp_path / "photos", tmp_path), write_workflow(tmp_path)
    assert images == (tmp_path / "photos").as_posix()
    assert note.startswith((tmp_path / ".github/workflows/classicvision.yml").as_posix())


def test_read_only_files_are_replaced(tmp_path, monkeypatch):
    def protect(function, place):
        def protected(*paths, **options):
            exists = os.access(paths[place], os.F_OK, **options)
            if exists and not os.stat(paths[place], **options).st_mode & stat.S_IWUSR:  # noqa: PTH116
                raise PermissionError("Access is denied")
            return function(*paths, **options)

        return protected

    for path in (tmp_path / "file", tmp_path / "folder/inner/file"):
        write_text(path, "old")
        path.chmod(0o444)
    monkeypatch.setattr(os, "unlink", protect(os.unlink, 0))
    monkeypatch.setattr(os, "replace", protect(os.replace, 1))
    write_text(tmp_path / "file", "new")
    with atomic(tmp_path / "folder") as folder:
        folder.mkdir()
    assert {path.relative_to(tmp_path) for path in tmp_path.rglob("*")} == {
        Path("file"),
        Path("folder"),
    }
    assert (tmp_path / "file").read_text() == "new"


@pytest.mark.parametrize("error", [RuntimeError, OSError])
def test_swap_that_cannot_be_measured_counts_as_none(error, monkeypatch):
    def fail():
        raise error("PdhAddEnglishCounterW failed")

    monkeypatch.setattr(psutil, "swap_memory", fail)
    assert 0 < free_bytes() < 2 * psutil.virtual_memory().total
