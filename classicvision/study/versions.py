"""Tells whether a study, or a memo, was made by the code that is installed."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classicvision import __version__
from classicvision.core.errors import InputError
from classicvision.study.layout import BUNDLE, PACKAGE, PIPELINE, RESULTS_VERSION, VERSION


def pipeline_version(root: Path) -> int:
    """The first release's `dvc.yaml` stated none."""
    stated = re.search(rb"pipeline_version: (\d+)", (root / PIPELINE).read_bytes())
    return int(stated[1]) if stated else 1


def installed_release() -> str:
    """The package's version, with its results version as a local label, such as 0.3.0+results.2."""
    return f"{__version__}+results.{RESULTS_VERSION.read_text(encoding='utf-8').strip()}"


def release(root: Path) -> str | None:
    """The release that the study depends on; None if it depends on a checkout's code instead."""
    path = root / VERSION
    return path.read_text(encoding="utf-8-sig").strip() if path.exists() else None


def is_current(root: Path) -> bool:
    same_stages = pipeline_version(root) == pipeline_version(BUNDLE)
    return same_stages and release(root) in (None, installed_release())


def require_current(root: Path) -> None:
    if not is_current(root):
        raise InputError(
            f"This study is from another release of classicvision than {installed_release()}, "
            "which is installed. Run `classicvision upgrade` here. To use its results as they are, "
            "`dvc checkout` brings back the outputs that DVC has just removed."
        )


def code_digest(folders: Sequence[str]) -> bytes:
    """Changes with the code in these folders of the package, and with the libraries under it."""
    import cv2
    import PIL

    digest = hashlib.sha256(repr([one.__version__ for one in (np, cv2, PIL)]).encode())
    sources = sorted(path for folder in folders for path in (PACKAGE / folder).rglob("*.py"))
    for path in (RESULTS_VERSION, *sources):
        digest.update(path.read_bytes())
    return digest.digest()
