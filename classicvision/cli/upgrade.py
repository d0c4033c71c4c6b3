"""Brings a study that an earlier release made up to date. Its results and models are untouched."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from packaging.version import InvalidVersion, Version
from ruamel.yaml import YAML, YAMLError

from classicvision import __version__
from classicvision.cli.cache_damage import set_damage_aside
from classicvision.cli.cache_links import break_links, dvc_cache
from classicvision.cli.dvc_config import configure, read_configs
from classicvision.cli.params_upgrade import upgraded_params
from classicvision.cli.pipeline_merge import with_users_additions
from classicvision.core.errors import InputError, listing
from classicvision.core.files import remove, write_text
from classicvision.study.github_workflow import renew_workflow
from classicvision.study.layout import LOCK, PARAMS, PIPELINE, VERSION
from classicvision.study.scaffold import LINKING_CACHE, LISTS, enclosing_repository, generated_files
from classicvision.study.study import Study
from classicvision.study.versions import installed_release, is_current, pipeline_version, release
from classicvision.study.watching import watched_paths

BACKUPS = Path("data/before-upgrade")
OLD_STORE = Path("data/.memo")
DAMAGED = Path("data/damaged")
CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


def upgrade_study() -> None:
    if not (study := Study.around(Path.cwd())) or not (study.root / PIPELINE).exists():
        raise InputError("This is not a study's folder. Run the command in one.")
    root, repository = study.root, enclosing_repository(study.root)
    for name in (PIPELINE, PARAMS, LOCK, VERSION):
        _refuse_if_broken(root / name)
    if repository:
        read_configs(repository)
    _refuse_to_downgrade(release(root))
    was_current = is_current(root)
    files = _upgraded_files(study, was_current)

    # Nothing is written before this line.
    notes = []
    if changed := {name: text for name, text in files.items() if text != _read(root / name)}:
        backup = _replace(root, changed)
        print(f"Upgraded to {__version__}. {backup} keeps what these were:{listing(changed)}")
    remove(root / OLD_STORE)
    for note in chain(_mend_repository(study, repository), renew_workflow(root, was_current)):
        notes.append(note)
        print(note)
    if not (changed or notes):
        print(f"This study is up to date with classicvision {__version__}.")
    if not was_current:
        print(
            "`dvc repro` will run every stage again, and train all of: "
            f"{', '.join(study.params.experiments)}. Until then, `predict` and `export` take the "
            "present models by their experiments' names."
        )


def _upgraded_files(study: Study, was_current: bool) -> dict[str, str]:
    root = study.root
    files = generated_files(
        root, watched_paths(study.dataset, root), study.dataset.is_read_in_place
    )
    files[str(PIPELINE)] = with_users_additions(files[str(PIPELINE)], _read(root / PIPELINE))
    if not was_current:
        files[str(PARAMS)] = upgraded_params(_read(root / PARAMS), study.dataset)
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
            ".dvc/config": config.replace("reflink,hardlink,copy", LINKING_CACHE),
        }
    return files


def _mend_repository(study: Study, repository: Path | None) -> Iterator[str]:
    """Yield what to tell the user, step by step. Each clone has its own links and cache."""
    if repository is None:
        return
    root, dataset = study.root, study.dataset
    yield from configure(repository, has_own_images=dataset.is_read_in_place)
    if dataset.is_read_in_place:
        inputs = [dataset.path, *watched_paths(dataset, root)]
        yield from break_links(repository, [root, *(root / path for path in inputs)])
        yield from set_damage_aside(repository, dvc_cache(repository), root / DAMAGED)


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


def _refuse_if_broken(path: Path) -> None:
    if problem := path.exists() and _problem(path):
        raise InputError(
            f"{path.name} {problem}\nCorrect it, or restore it with `git checkout`, "
            "and upgrade again. Nothing was changed."
        )


def _problem(path: Path) -> str | None:
    try:
        text = _read(path)
    except UnicodeDecodeError:
        return "is not saved as UTF-8."
    if marker := CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        return f"has the conflict markers of an unfinished merge, from line {line}."
    try:
        if path.name == VERSION.name:
            Version(text)
            return None
        document = YAML(typ="safe").load(text)
    except InvalidVersion:
        return f"should hold only a release's number, such as {installed_release()}."
    except (YAMLError, ValueError) as error:
        return f"is not valid YAML: {error}"
    stages = document.get("stages") if isinstance(document, dict) else None
    if path.name == PIPELINE.name and not isinstance(stages, dict):
        return "has no stages."
    return None


def _refuse_to_downgrade(old_release: str | None) -> None:
    if Version(old_release or "0") > Version(installed_release()):
        raise InputError(f"This study is from classicvision {old_release}. Install that or later.")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""
