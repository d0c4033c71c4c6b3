"""Names the best experiment, but only from results that belong to the study as it is now."""

import hashlib
import json
import os
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.core.files import read_json, write_json
from classicvision.images.listing import is_clutter
from classicvision.study.layout import FINDINGS, FINISHED
from classicvision.study.study import Study
from classicvision.study.versions import pipeline_version

Listing = dict[str, tuple[int, int]]


def list_files(folder: Path) -> Listing:
    """The size and time of every file below `folder`, by its relative path."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name)]
        prefix = Path(parent).relative_to(folder).as_posix()
        for name in names:
            path = f"{parent}/{name}"
            if not is_clutter(name) and os.access(path, os.F_OK):
                status = os.stat(path)  # noqa: PTH116 (pathlib is three times as slow)
                found[f"{prefix}/{name}"] = status.st_size, status.st_mtime_ns
    return found


def listing_digest(listing: Listing) -> str:
    """Times are left out, since a copy of the folder has others."""
    return _digest(sorted((name, size) for name, (size, _) in listing.items()))


def mark_finished(study: Study) -> None:
    """Record what the last stage saw."""
    listing = read_json(study.root / FINDINGS)["listing"]
    write_json(study.root / FINISHED, _state(study) | {"listing": listing})


def best_experiment(study: Study) -> str:
    ranked = list(study.ranked_metrics())
    if missing := [name for name in study.params.experiments if name not in ranked]:
        problem: str | None = f"{', '.join(missing)} did not finish"
    else:
        # Studies of the first release have no record of a finished run.
        problem = _change(study) if pipeline_version(study.root) > 1 else None
    if problem:
        raise InputError(
            f"There is no best experiment, because {problem}. "
            "Run `dvc repro` (or `dvc pull`), or give an experiment's name."
        )
    return ranked[0]


def _change(study: Study) -> str | None:
    if not (study.root / FINISHED).exists():
        return "the last run did not finish"
    recorded, state = read_json(study.root / FINISHED), _state(study)
    if recorded["params"] != state["params"]:
        return "params.yaml has changed since the last finished run"
    if recorded["metrics"] != state["metrics"]:
        return "the last run did not finish"
    folder = Path(study.dataset.path)
    if folder.is_dir() and recorded["listing"] != listing_digest(list_files(folder)):
        return f"{study.params.dataset.path} has changed since the last finished run"
    return None


def _state(study: Study) -> dict[str, str]:
    return {"params": _digest(study.params.source), "metrics": _digest(study.ranked_metrics())}


def _digest(value: object) -> str:
    return hashlib.sha1(json.dumps(value, sort_keys=True).encode()).hexdigest()
