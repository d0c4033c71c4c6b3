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
from classicvision.datasets.packed_images import PackedImages
from classicvision.export.model import Model
from classicvision.report.markdown import percent, table
from classicvision.study.layout import IMAGES, METRICS, PARAMS
from classicvision.study.params import Block, all_experiments, read_params

STAGES = {
    "features": "extract",
    "encodings": "aggregate",
    "reductions": "reduce",
    "combinations": "combine",
}


def feature_stages(params: Block, name: str) -> set[str]:
    for section, stage in STAGES.items():
        if name in params[section]:
            sources = params[section][name].get("features", [])
            sources = [sources] if isinstance(sources, str) else sources
            return {f"{stage}@{name}"}.union(*(feature_stages(params, s) for s in sources))
    return {"vocabulary", f"encode@{name.removeprefix('bow')}"}


def training_seconds(study: Path, times: Path) -> dict[str, float]:
    params, seconds, found = read_params(study / PARAMS), read_json(times), {}
    for name, block in all_experiments(params).items():
        swept = f"train_bow@{block['features'].removeprefix('bow')}-{block['method']}"
        stages = feature_stages(params, block["features"])
        stages.add(f"train@{name}" if name in params["experiments"] else swept)
        found[name] = sum(seconds[stage] for stage in stages)
    return found


def accuracy(study: Path, name: str) -> float:
    return read_json(study / METRICS / f"{name}.json")["accuracy"]


def row(study: Path, times: Path, name: str) -> list[str]:
    model = Model.from_study(name, study)
    predicting, _ = timed(partial(model.predict, list(PackedImages(study / IMAGES)[-1000:])))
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
