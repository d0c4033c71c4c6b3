"""Brings a study that an earlier release made up to date. Its results and models are untouched."""

import re
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import FoldedScalarString

from classicvision import __version__
from classicvision.core.errors import InputError, listing
from classicvision.core.files import write_text
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import pins, split_pictures
from classicvision.images.ranges import survey_pixels
from classicvision.study.layout import LOCK, PARAMS, PIPELINE
from classicvision.study.scaffold import CACHE_TYPE, LISTS, generated_files
from classicvision.study.study import Study
from classicvision.study.versions import installed_release, is_current, pipeline_version, release
from classicvision.study.watching import watched_paths
from classicvision.study.workflow import has_workflow, write_workflow

BACKUPS = Path("data/before-upgrade")
OUR_COMMAND = "classicvision.stages."


def upgrade_study() -> None:
    if not (study := Study.around(Path.cwd())) or not (study.root / PIPELINE).exists():
        raise InputError("This is not a study's folder. Run the command in one.")
    root, old_release, was_current = study.root, release(study.root), is_current(study.root)
    _refuse_to_downgrade(old_release)
    files = generated_files(
        root, watched_paths(study.dataset, root), study.dataset.is_read_in_place
    )
    if not was_current and study.dataset.name == "folder" and not study.dataset.dictionary_images:
        files[str(PARAMS)] = _with_pins(_read(root / PARAMS), study.dataset)
    files[str(PIPELINE)] = _with_users_stages(files[str(PIPELINE)], _read(root / PIPELINE))
    for name, lines in LISTS.items():
        old = _read(root / name).splitlines()
        files[name] = "".join(f"{line}\n" for line in old + [x for x in lines if x not in old])
    if pipeline_version(root) == 1:
        lock, config = _read(root / LOCK), _read(root / ".dvc/config")
        # Under their new names, DVC still finds these stages' outputs in the cache.
        lock = re.sub(r"(?m)^  encode@(?=\d)", "  vocabulary@", lock)
        lock = re.sub(r"(?m)^  aggregate@", "  encode@", lock)
        files |= {
            str(LOCK): lock,
            ".dvc/config": config.replace("reflink,hardlink,copy", CACHE_TYPE),
        }

    changed = {name: text for name, text in files.items() if text != _read(root / name)}
    if not changed:
        print(f"This study is up to date with classicvision {__version__}.")
        return
    backup = _replace(root, changed)
    print(f"Upgraded to {__version__}. {backup} keeps what these were:{listing(changed)}")
    if not has_workflow(root):
        print(write_workflow(root))
    if not was_current:
        print(
            "`dvc repro` will run every stage again, and train all of: "
            f"{', '.join(study.params.experiments)}. Until then, `predict` and `export` take the "
            "present models by their experiments' names."
        )


def _replace(root: Path, files: dict[str, str]) -> Path:
    """Write the files, and return the new folder that holds their old content."""
    backup = BACKUPS / str(len(list((root / BACKUPS).glob("*"))) + 1)
    for name in files:
        if (root / name).exists():
            # DVC would take a second dvc.yaml for a second pipeline.
            write_text(root / backup / f"{name}.old", _read(root / name))
    # dvc.yaml comes last, so that an interrupted upgrade can be run again.
    for name in sorted(files, key=lambda name: name == str(PIPELINE)):
        write_text(root / name, files[name])
    return backup


def _refuse_to_downgrade(old_release: str | None) -> None:
    try:
        is_newer = Version(old_release or "0") > Version(installed_release())
    except InvalidVersion:
        return
    if is_newer:
        raise InputError(f"This study is from classicvision {old_release}. Install that or later.")


def _with_pins(params: str, settings: DatasetSettings) -> str:
    """Add what `init` now writes for a folder: its pixels' range, and what fixes its split."""
    try:
        samples = account_for(settings).samples
        added = survey_pixels([sample.read() for sample in samples], vars(settings))
        settings = replace(settings, **added)
        pictures, _ = read_pictures(samples, settings, lambda image: None)
        added |= pins(pictures, split_pictures(pictures, settings), settings)
    except InputError as error:
        raise InputError(
            f"{error}\nThe upgrade reads the images to pin their split. Nothing was changed."
        ) from None
    added["dictionary_images"] = FoldedScalarString(added["dictionary_images"])
    document = _yaml().load(params)
    # Right after the first key, they come between no comment and what it describes.
    for key, value in reversed(added.items()):
        if value and key not in document["dataset"]:
            document["dataset"].insert(1, key, value)
    return _dump(document)


def _with_users_stages(new: str, old: str) -> str:
    """Carry over the stages and the top-level sections that the user added."""
    pipeline, before = _yaml().load(new), _yaml().load(old)
    stages = {
        name: stage
        for name, stage in before["stages"].items()
        if OUR_COMMAND not in str(stage.get("do", stage).get("cmd"))
    }
    sections = {key: value for key, value in before.items() if key not in pipeline}
    variables = [item for item in before.get("vars", []) if "pipeline_version" not in item]
    if not (stages or sections or variables):
        return new
    if clashes := sorted(set(stages) & set(pipeline["stages"])):
        raise InputError(
            f"dvc.yaml: rename your own stages {clashes}, since ours have those names."
        )
    pipeline["stages"].update(stages)
    pipeline["vars"].extend(variables)
    pipeline.update(sections)
    return _dump(pipeline)


def _yaml() -> YAML:
    """Keeps comments, quotes and order."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(document: Any) -> str:
    _yaml().dump(document, text := StringIO())
    return text.getvalue()


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""
