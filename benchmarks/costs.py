"""Accuracy, training time, prediction time and model size of a study's experiments.

    python benchmarks/costs.py STUDY TIMES EXPERIMENT...

TIMES is from `study.py --json`. Training time is that of the `train` stage and of the feature
stages that it needs. Prediction runs from pixels to labels, on 1,000 test images.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from common import timed

from classicvision.core.files import read_json
from classicvision.report.markdown import percent, table
from classicvision.study.layout import METRICS
from classicvision.study.study import Study
from classicvision.workflow.params import Combination, Params

STAGES = {"features": "extract", "encoders": "encode", "reduction": "reduce"}


def feature_stages(params: Params, name: str) -> set[str]:
    entry = params.feature_sets[name]
    if name in params.vocabulary.feature_sets():
        return {f"vocabulary@{size}" for size in params.vocabulary.sizes}
    if isinstance(entry, Combination):
        stage, sources = "combine", entry.features
    else:
        stage, sources = STAGES[entry.family], [entry.source] if entry.source else []
    return {f"{stage}@{name}"}.union(*(feature_stages(params, source) for source in sources))


def training_seconds(study: Path, times: Path) -> dict[str, float]:
    params, seconds, found = Study(study).params, read_json(times), {}
    for name, experiment in params.experiments.items():
        swept = f"train_bow@{experiment.features.removeprefix('bow')}-{experiment.method}"
        stages = feature_stages(params, experiment.features)
        stages.add(swept if name in params.vocabulary.experiments() else f"train@{name}")
        found[name] = sum(seconds[stage] for stage in stages)
    return found


def accuracy(study: Path, name: str) -> float:
    return read_json(study / METRICS / f"{name}.json")["accuracy"]


def row(study: Path, times: Path, name: str) -> list[str]:
    model = Study(study).model(name)
    predicting, _ = timed(
        partial(model.predict, list(Study(study).workspace.images(slice(-1000, None))))
    )
    with TemporaryDirectory() as folder:
        model.save(file := Path(folder, name))
        size = file.stat().st_size / 1e6
    training = training_seconds(study, times)[name]
    share = percent(accuracy(study, name))
    return [f"`{name}`", share, f"{training:.0f}", f"{predicting:.2g}", f"{size:.1f}"]


if __name__ == "__main__":
    study, times, *names = sys.argv[1:]
    header = ["Experiment", "Test %", "Training, s", "Prediction, ms an image", "Model, MB"]
    print(table(header, [row(Path(study), Path(times), name) for name in names]))
