"""Tells whether a study was made by this release."""

import re
from pathlib import Path

from classicvision import __version__
from classicvision.core.errors import InputError
from classicvision.study.layout import BUNDLE, PIPELINE, VERSION


def pipeline_version(root: Path) -> int:
    """The first release's `dvc.yaml` stated none."""
    stated = re.search(rb"pipeline_version: (\d+)", (root / PIPELINE).read_bytes())
    return int(stated[1]) if stated else 1


def release(root: Path) -> str | None:
    """The release that the study depends on; None if it depends on a checkout's code instead."""
    path = root / VERSION
    return path.read_text(encoding="utf-8-sig").strip() if path.exists() else None


def is_current(root: Path) -> bool:
    same_stages = pipeline_version(root) == pipeline_version(BUNDLE)
    return same_stages and release(root) in (None, __version__)


def require_current(root: Path) -> None:
    if not is_current(root):
        raise InputError(
            f"This study is from another release of classicvision than {__version__}, which is "
            "installed. Run `classicvision upgrade` here. To use its results as they are, "
            "`dvc checkout` brings back the outputs that DVC has just removed."
        )
