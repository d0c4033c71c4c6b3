"""Runs the unedited `init --images` study on each data set in a folder, beside a linear probe.

    python benchmarks/suite.py SUITE [NAME...] [--pretrained MODEL] [--against CHECKOUT]

SUITE holds <name>/{train,test}/<class>/. Scores are balanced accuracies. `--pretrained` adds that
network to the study once the classical part is timed, and scores the probe: standardised features
of the same network under a logistic regression. `--against` also runs another checkout's study.
"""

import argparse
import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command_seconds, study_seconds, timed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from classicvision.core.files import read_json
from classicvision.report.markdown import table
from classicvision.study.study import Study

TIMED_IMAGES = 64
Figures = dict[str, float]


def run_study(images: Path, folder: Path, checkout: Path | None = None) -> Figures:
    seconds = study_seconds(images, folder, checkout)
    return {"seconds": seconds, "disk, MB": disk_bytes(folder) / 1e6}


def disk_bytes(folder: Path) -> int:
    """Files that are links to each other count once."""
    files = [path.stat() for path in folder.rglob("*") if path.is_file()]
    return sum({file.st_ino: file.st_size for file in files}.values())


def score(study: Path, name: str, key: str = "balanced_accuracy") -> float:
    return 100 * read_json(study / "metrics" / f"{name}.json")[key]


def model_costs(study: Study, name: str, files: list[Path]) -> Figures:
    model, file = study.model(name), study.root / "data/exported"
    model.save(file)
    seconds, _ = timed(partial(model.predict, files))
    return {
        f"{name}, MB": file.stat().st_size / 1e6,
        f"{name}, ms an image": 1e3 * seconds / len(files),
    }


def classical(images: Path, folder: Path, files: list[Path]) -> Figures:
    figures = {f"Study, {key}": value for key, value in run_study(images, folder).items()}
    for name in ("classical", "compact"):
        figures[name] = score(folder, name)
        figures |= model_costs(Study(folder), name, files)
    return figures | {
        "classical, validation": score(folder, "classical", "validation_balanced_accuracy")
    }


def pretrained(images: Path, folder: Path, files: list[Path], network: str) -> Figures:
    """The study's classical stages are reused, by giving it the other study's params.yaml."""
    other = folder.with_name(f"{folder.name}-pretrained")
    command_seconds(
        images, "classicvision", "init", other, "--images", images, "--pretrained", network
    )
    shutil.copy(other / "params.yaml", folder)
    shutil.rmtree(other)
    command_seconds(folder, "dvc", "repro")
    study = Study(folder)
    split, features = study.split, study.workspace.features("embedding")
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    probe.fit(features.read(split.development), split.labels[split.development])
    predicted = probe.predict(features.read(split.test))
    return {
        "Probe": 100 * balanced_accuracy_score(split.labels[split.test], predicted),
        "pretrained": score(folder, "pretrained"),
        "combined": score(folder, "combined"),
        "combined, validation": score(folder, "combined", "validation_balanced_accuracy"),
    } | model_costs(study, "pretrained", files[: TIMED_IMAGES // 4])


def other_release(images: Path, folder: Path, checkout: Path) -> Figures:
    figures = run_study(images, folder, checkout)
    names = [path.stem for path in folder.glob("metrics/*.json")]
    best = max(names, key=lambda name: score(folder, name, "validation_balanced_accuracy"))
    figures["best"] = score(folder, best)
    shutil.rmtree(folder)
    return {f"Other checkout, {key}": value for key, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--pretrained")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the studies")
    arguments = parser.parse_args()
    names = arguments.names or sorted(path.parent.name for path in arguments.suite.glob("*/train"))
    rows = defaultdict(list)
    for name in names:
        images = (arguments.suite / name).resolve()
        files = sorted(images.glob("test/*/*"))
        files = files[:: max(1, len(files) // TIMED_IMAGES)][:TIMED_IMAGES]
        with TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)).resolve() / name
            figures = classical(images, folder, files)
            if arguments.against:
                figures |= other_release(images, Path(scratch, "other"), arguments.against)
            if arguments.pretrained:
                figures |= pretrained(images, folder, files, arguments.pretrained)
        print(name, {key: round(value, 1) for key, value in figures.items()}, flush=True)
        for key, value in figures.items():
            rows[key].append(value)
    cells = [
        [key, *(f"{v:.1f}" for v in (*values, np.mean(values)))] for key, values in rows.items()
    ]
    print(table(["", *names, "Mean"], cells))


if __name__ == "__main__":
    main()
