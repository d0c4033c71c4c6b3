"""Makes a study's folder, and a git and DVC repository around it if there is none."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from classicvision.cli.cache_links import break_links
from classicvision.cli.dvc_config import configure, read_configs
from classicvision.cli.tracking import add_to_dvc, copy_images, place_for_copy
from classicvision.core.errors import InputError
from classicvision.core.files import scratch_folder, write_text
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.study.github_workflow import write_workflow
from classicvision.study.layout import BUNDLE, LOCK, PARAMS, STORE
from classicvision.study.scaffold import DVC_FILES, LISTS, enclosing_repository, generated_files
from classicvision.study.watching import relative_path, watched_paths


def init_study(
    directory: Path,
    study: str | None,
    images: Path | None,
    options: dict[str, Any],
    pretrained: str | None = None,
    track_images: bool = False,
) -> None:
    """`options` are keys of `dataset`, for a folder of `images`."""
    if (study is None) == (images is None):
        raise InputError(f"Give either --images FOLDER or --study with one of: {_study_names()}.")
    if study and (options or pretrained or track_images):
        raise InputError("These options go with --images. To change a study, edit its params.yaml.")
    if not shutil.which("git"):
        raise InputError("DVC needs git. Install it and try again.")
    directory = directory.resolve()
    _refuse_to_overwrite(directory)
    if repository := enclosing_repository(directory):
        read_configs(repository)  # a broken one is refused before anything is written
    watched: list[str] = []
    copy = None
    if images is None:
        params = _ready_made(str(study))
    else:
        settings = DatasetSettings(name="folder", path=str(images.resolve()), **options)
        copy = place_for_copy(settings, directory) if track_images else None
        params, watched = _own_images(settings, copy, directory, options, pretrained)
        if copy:
            copy_images(settings, copy)
    files = generated_files(directory, watched, own_images=bool(images)) | {str(PARAMS): params}
    files |= {name: "".join(f"{line}\n" for line in lines) for name, lines in LISTS.items()}
    for name, text in files.items():
        write_text(directory / name, text)
    if repository is None:
        _make_repository(directory)
        configure(directory, has_own_images=bool(images))
    else:
        notes = configure(repository, has_own_images=bool(images))
        if images and not copy:
            # The repository may already track the images, under its earlier cache type.
            notes += break_links(repository, [images, *(directory / path for path in watched)])
        for note in notes:
            print(note)
    if copy:
        add_to_dvc(copy)
        print(f"The study reads a copy of the images, which DVC tracks. Add new ones to {copy}.")
    elif images:
        print("The images stay outside DVC. To version and share a copy, give --track-images.")
    print(write_workflow(directory))
    print(f"Made a study in {directory}. Run `dvc repro` there.")


def _own_images(
    settings: DatasetSettings,
    copy: Path | None,
    directory: Path,
    options: dict[str, Any],
    pretrained: str | None,
) -> tuple[str, list[str]]:
    """The text of `params.yaml`, and the inputs that DVC must watch besides the folder."""
    from classicvision.store import Store
    from classicvision.study.bank import expected_cost
    from classicvision.study.planning import plan

    images = Path(settings.path)
    if directory.is_relative_to(images):
        raise InputError(f"The study would be inside {images}. Choose a folder outside it.")
    account = account_for(settings)
    print(*account.notes, sep="\n")
    given = {"name": "folder", "path": relative_path(copy or images, directory)} | options
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    # The study keeps the decoded images, but a refusal must leave nothing behind.
    with scratch_folder(existing / "study") as scratch:
        params, survey = plan(account.samples, given, pretrained, Store(scratch / "store"))
        cost = expected_cost(survey)
        cost.require(directory)
        (directory / STORE).parent.mkdir(parents=True)
        (scratch / "store").rename(directory / STORE)
    print(survey.summary, cost, sep="\n")
    return params, watched_paths(settings, directory)


def _study_files() -> dict[str, Path]:
    others = {path.stem: path for path in (BUNDLE / "studies").glob("*.yaml")}
    return others | {"cifar10": BUNDLE / PARAMS}


def _study_names() -> str:
    return ", ".join(sorted(_study_files()))


def _ready_made(study: str) -> str:
    if study not in _study_files():
        raise InputError(f"There is no study {study!r}. Choose from: {_study_names()}.")
    return _study_files()[study].read_text(encoding="utf-8")


def _refuse_to_overwrite(directory: Path) -> None:
    if directory.is_file():
        raise InputError(f"{directory} is a file. Choose a new folder.")
    names = [
        str(PARAMS),
        str(LOCK),
        "data",
        "metrics",
        "reports",
        *LISTS,
        *generated_files(directory, [], own_images=False),
    ]
    if taken := [name for name in names if os.path.lexists(directory / name)]:
        raise InputError(f"{directory} already has {', '.join(taken)}. Choose a new folder.")


def _make_repository(directory: Path) -> None:
    subprocess.run(["git", "init", "--quiet"], cwd=directory, check=True)
    for name, text in DVC_FILES.items():
        if not (directory / name).exists():
            write_text(directory / name, text)
