"""Finds the model that a command names, and exports it."""

from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.export.model import Model
from classicvision.study.layout import PARAMS
from classicvision.study.params import all_experiments, read_params
from classicvision.study.ranking import ranked_metrics


def find_model(name: str) -> Model:
    if Path(name).is_file():
        return Model.load(name)
    return Model.from_study(*_find_experiment(name))


def export_model(name: str, file: Path, force: bool) -> None:
    if file.is_dir() or (file.exists() and not force):
        raise InputError(f"{file} exists. Give a new file's name, or --force to replace a file.")
    experiment, root = _find_experiment(name)
    Model.from_study(experiment, root).save(file)
    print(f"Wrote {experiment} to {file} ({file.stat().st_size / 1e6:.1f} MB).")


def _find_experiment(name: str) -> tuple[str, Path]:
    folders = (Path.cwd(), *Path.cwd().parents)
    if not (root := next((folder for folder in folders if (folder / PARAMS).exists()), None)):
        raise InputError(
            f"There is no file {name!r}, and this is not a study's folder. "
            "Give an exported model, or run the command in a study."
        )
    params = read_params(root / PARAMS)
    if name == "best":
        if not (metrics := ranked_metrics(params, root)):
            raise InputError("No experiment has run yet. Run `dvc repro`.")
        return next(iter(metrics)), root
    if name not in (experiments := all_experiments(params)):
        raise InputError(
            f"{name!r} is neither a file nor an experiment. "
            f"Choose from: best, {', '.join(experiments)}."
        )
    return name, root
