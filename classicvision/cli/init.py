"""Makes a study's folder, and a git and DVC repository around it if there is none."""

import logging
import os
import re
import shutil
import subprocess
from pathlib import Path

import classicvision
from classicvision.core.errors import InputError
from classicvision.study.layout import BUNDLE, PACKAGE, PARAMS, VERSION

COPIED = ("plots/confusion.json", "plots/vocabulary.json", "plots/training.json")
SETTINGS = {
    ".gitignore": "/data/\n.*.partial\n",
    ".dvcignore": "__pycache__\n.*.partial\n",
    ".gitattributes": "* text=auto eol=lf\n",
}
DVC_CONFIG = {
    "core": {"analytics": False, "check_update": False},
    "cache": {"type": "reflink,hardlink,copy"},
}
CODE_DEPENDENCY = re.compile(r"^( +- )((?:classicvision|stages)/.*\n)", re.MULTILINE)


def init_study(directory: Path, study: str | None, images: Path | None, skip: bool) -> None:
    if (study is None) == (images is None):
        raise InputError(f"Give either --images FOLDER or --study with one of: {_study_names()}.")
    if not shutil.which("git"):
        raise InputError("DVC needs git. Install it and try again.")
    directory = directory.resolve()
    repository = _enclosing_repository(directory)
    files = _pipeline_files(directory, repository) | SETTINGS
    files |= {name: (BUNDLE / name).read_text(encoding="utf-8") for name in COPIED}
    _refuse_to_overwrite(directory, [*files, str(PARAMS), "dvc.lock", "data", "metrics", "reports"])
    if images is None:
        files[str(PARAMS)] = _ready_made(str(study))
    else:
        from classicvision.study.planning import params_for_images

        files[str(PARAMS)] = params_for_images(images.resolve(), directory, skip)
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8", newline="\n")
    if repository is None:
        _make_repository(directory)
    print(f"Made a study in {directory}. Run `dvc repro` there.")


def _study_files() -> dict[str, Path]:
    return {path.stem: path for path in (BUNDLE / "studies").glob("*.yaml")} | {
        "cifar10": BUNDLE / PARAMS
    }


def _study_names() -> str:
    return ", ".join(sorted(_study_files()))


def _ready_made(study: str) -> str:
    if study not in _study_files():
        raise InputError(f"There is no study {study!r}. Choose from: {_study_names()}.")
    return _study_files()[study].read_text(encoding="utf-8")


def _refuse_to_overwrite(directory: Path, names: list[str]) -> None:
    if directory.is_file():
        raise InputError(f"{directory} is a file. Choose a new folder.")
    if taken := [name for name in names if os.path.lexists(directory / name)]:
        raise InputError(f"{directory} already has {', '.join(taken)}. Choose a new folder.")


def _enclosing_repository(directory: Path) -> Path | None:
    """The DVC repository that would track a study here."""
    root = next((p for p in (directory, *directory.parents) if (p / ".dvc").is_dir()), None)
    if root is None:
        return None
    question = ["git", "check-ignore", "--quiet", str(directory / "dvc.lock")]
    return root if subprocess.run(question, cwd=root, capture_output=True).returncode else None


def _pipeline_files(directory: Path, repository: Path | None) -> dict[str, str]:
    """Stages depend on the code if it is in their repository, and on its version otherwise."""
    pipeline = (BUNDLE / "dvc.yaml").read_text(encoding="utf-8")
    if repository == PACKAGE.parent.resolve():
        up = "../" * len(directory.relative_to(PACKAGE.parent.resolve()).parts)
        return {"dvc.yaml": CODE_DEPENDENCY.sub(rf"\1{up}\2", pipeline)}
    pipeline = CODE_DEPENDENCY.sub("", pipeline.replace("- classicvision/core\n", f"- {VERSION}\n"))
    return {"dvc.yaml": pipeline, str(VERSION): f"{classicvision.__version__}\n"}


def _make_repository(directory: Path) -> None:
    from dvc.repo import Repo

    subprocess.run(["git", "init", "--quiet"], cwd=directory, check=True)
    logging.getLogger("dvc").setLevel(logging.WARNING)
    with Repo.init(str(directory)) as repo, repo.config.edit() as config:
        for section, settings in DVC_CONFIG.items():
            config[section].update(settings)
