"""Reads a study's files as they are in the workspace or at a git revision."""

import json
import subprocess
import sys
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from classicvision.core.errors import InputError
from classicvision.core.spreadsheet import read_csv
from classicvision.study.layout import METRICS, PARAMS, PREDICTIONS
from classicvision.study.params import Params
from classicvision.study.study import read_params


@dataclass(frozen=True)
class Revision:
    """A commit, or the workspace if `commit` is None."""

    commit: str | None = None

    def params(self) -> Params | None:
        content = self._read(PARAMS)
        return None if content is None else read_params(content)

    def metrics(self) -> dict[str, dict[str, Any]]:
        params = self.params()
        names = params.experiments if params else {}
        contents = {name: self._read(METRICS / f"{name}.json") for name in names}
        return {name: json.loads(content) for name, content in contents.items() if content}

    def predictions(self, experiment: str) -> list[dict[str, str]] | None:
        """From the workspace, the cache or the remote; None if none of them has the file."""
        import dvc.api

        path = (PREDICTIONS / f"{experiment}.csv").as_posix()
        try:
            return read_csv(StringIO(dvc.api.read(path, rev=self.commit, encoding="utf-8")))
        except Exception:  # Each kind of remote fails with exceptions of its own.
            return None

    def _read(self, path: Path) -> bytes | None:
        if self.commit is None:
            return path.read_bytes() if path.exists() else None
        shown = _git("show", f"{self.commit}:./{path.as_posix()}")
        return None if shown.returncode else shown.stdout


def resolve(name: str) -> Revision:
    found = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if found.returncode:
        raise InputError(
            f"git has no revision {name!r} here. "
            "Fetch it; in a shallow clone, `git fetch --unshallow`."
        )
    return Revision(found.stdout.decode().strip())


def stale_stages() -> list[str]:
    """The stages that `dvc repro` would run, found without any data."""
    command = [sys.executable, "-m", "dvc", "repro", "--dry", "--allow-missing", "--no-run-cache"]
    result = subprocess.run(command, capture_output=True, text=True)
    # A dry run can succeed on a stale lock, so its words count as well as its status.
    signs = ("Running stage", "is cached", "failed to reproduce")
    lines = (result.stdout + result.stderr).splitlines()
    stages = [line.split("'")[1] for line in lines if any(sign in line for sign in signs)]
    if result.returncode and not stages:
        raise InputError(f"DVC could not check the pipeline: {result.stderr.strip()}")
    return list(dict.fromkeys(stages))


def _git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *arguments], capture_output=True)
