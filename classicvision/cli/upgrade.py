"""Brings a study that an earlier release made up to date. Its results and models are untouched."""

import os
import re
from io import StringIO
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import FoldedScalarString

from classicvision import __version__
from classicvision.core.errors import InputError, listing
from classicvision.core.files import write_text
from classicvision.datasets.base import account_for
from classicvision.datasets.folder import outside_inputs
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import pins, split_pictures
from classicvision.images.ranges import survey_pixels
from classicvision.study.layout import LOCK, PARAMS, PIPELINE
from classicvision.study.scaffold import CACHE_TYPE, LISTS, generated_files
from classicvision.study.study import Study
from classicvision.study.versions import is_current, pipeline_version, release

BACKUPS = Path("data/before-upgrade")
# The first pipeline's stages, in an order in which they can be renamed one after another.
RENAMED_STAGES = {"encode@": "vocabulary@", "aggregate@": "encode@"}
OUR_COMMAND = "classicvision.stages."


def upgrade_study() -> None:
    if not (study := Study.around(Path.cwd())) or not (study.root / PIPELINE).exists():
        raise InputError("This is not a study's folder. Run the command in one.")
    root, old_release = study.root, release(study.root)
    if is_current(root):
        print(f"This study is up to date with classicvision {__version__}.")
        return
    _refuse_to_downgrade(old_release)
    params, watched, notes = _upgraded_params(study)
    files = generated_files(root, watched) | {str(PARAMS): params}
    files[str(PIPELINE)] = _with_users_stages(files[str(PIPELINE)], _read(root / PIPELINE))
    for name, lines in LISTS.items():
        old = _read(root / name).splitlines()
        files[name] = "".join(f"{line}\n" for line in old + [x for x in lines if x not in old])
    if pipeline_version(root) == 1:
        lock, config = _read(root / LOCK), _read(root / ".dvc/config")
        for old_name, new_name in RENAMED_STAGES.items():
            lock = re.sub(f"^  {old_name}", f"  {new_name}", lock, flags=re.MULTILINE)
        files |= {
            str(LOCK): lock,
            ".dvc/config": config.replace("reflink,hardlink,copy", CACHE_TYPE),
        }

    changed = {name: text for name, text in files.items() if text != _read(root / name)}
    backup = BACKUPS / (old_release or "checkout")
    for name in changed:
        if (root / name).exists() and not (root / backup / name).exists():
            write_text(root / backup / name, _read(root / name))
    # dvc.yaml and the version come last, so that an interrupted upgrade can be run again.
    for name in sorted(changed, key=lambda name: name.endswith((".txt", str(PIPELINE)))):
        write_text(root / name, changed[name])
    print(f"Upgraded to {__version__}. {backup} keeps what these were:{listing(changed)}")
    print(
        *notes,
        "`dvc repro` will run every stage again, and train all of: "
        f"{', '.join(study.params.experiments)}. Until then, `predict` and `export` take the "
        "present models by their experiments' names.",
        sep="\n",
    )


def _refuse_to_downgrade(old_release: str | None) -> None:
    try:
        is_newer = Version(old_release or "0") > Version(__version__)
    except InvalidVersion:
        return
    if is_newer:
        raise InputError(f"This study is from classicvision {old_release}. Install that or later.")


def _upgraded_params(study: Study) -> tuple[str, list[str], list[str]]:
    """The new text, the inputs that DVC must watch, and what to tell the user."""
    text, settings = _read(study.root / PARAMS), study.dataset
    if settings.name != "folder":
        return text, [], []
    try:
        watched = [
            Path(os.path.relpath(path, study.root)).as_posix() for path in outside_inputs(settings)
        ]
        if settings.dictionary_images:
            return text, watched, []
        samples = account_for(settings).samples
        added = survey_pixels([sample.read() for sample in samples], vars(settings))
        settings = type(settings)(**vars(settings) | added)
        pictures, _ = read_pictures(samples, settings, lambda image: None)
        added |= pins(pictures, split_pictures(pictures, settings), settings)
    except InputError as error:
        raise InputError(
            f"{error}\nThe upgrade reads the images to pin their split. Nothing was changed."
        ) from None
    added["dictionary_images"] = FoldedScalarString(added["dictionary_images"])
    document = _yaml().load(text)
    new = {key: value for key, value in added.items() if value and key not in document["dataset"]}
    # Right after the first key, they come between no comment and what it describes.
    for key, value in reversed(new.items()):
        document["dataset"].insert(1, key, value)
    return _dump(document), watched, [f"params.yaml gained {', '.join(new)} under dataset."]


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
