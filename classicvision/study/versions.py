"""Tells whether a study was made by the code that is installed."""

import re
from pathlib import Path

from classicvision import __version__
from classicvision.core.errors import InputError
from classicvision.study.layout import BUNDLE, PIPELINE, RESULTS_VERSION, VERSION


def pipeline_version(root: Path) -> int:
    """The first release's `dvc.yaml` stated none."""
    stated = re.search(rb"pipeline_version: (\d+)", (root / PIPELINE).read_bytes())
    return int(stated[1]) if stated else 1


def has_bank_stage(root: Path) -> bool:
    """Whether the study has the pipeline for own images, in which one stage makes every set."""
    return b"classicvision.stages.bank" in (root / PIPELINE).read_bytes()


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
