"""Puts a copy of a user's images under DVC.

It must be a copy: `dvc checkout` replaces and deletes the files that DVC tracks.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from classicvision.core.errors import InputError, listing
from classicvision.core.files import atomic
from classicvision.core.parallel import progress
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder import outside_inputs
from classicvision.datasets.folder.inventory import take_inventory

TRACKED = Path("dataset")


def place_for_copy(settings: DatasetSettings, directory: Path) -> Path:
    """Where in the study the copy will be."""
    if outside := outside_inputs(settings):
        raise InputError(
            f"--track-images copies only {settings.path}, and the study also reads these. "
            f"Put them in that folder, or leave the option out:{listing(map(str, outside))}"
        )
    if (directory / TRACKED).exists():
        raise InputError(f"{directory} already has {TRACKED}. Choose a new folder.")
    return directory / TRACKED / Path(settings.path).name


def copy_images(settings: DatasetSettings, copy: Path) -> None:
    files = take_inventory(settings)
    with atomic(copy) as folder:
        for path in progress([*files.images, *files.others, *files.excluded], "copying"):
            if (files.root / path).is_file():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(files.root / path, folder / path)


def add_to_dvc(copy: Path) -> None:
    command = [sys.executable, "-m", "dvc", "add", "--quiet", "--", copy.name]
    if subprocess.run(command, cwd=copy.parent).returncode:
        raise InputError(f"The study is made, but DVC did not take {copy}. Run `dvc add` on it.")
