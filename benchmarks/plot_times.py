"""Plots test accuracy against training time for studies that `study.py --json` has timed.

    python benchmarks/plot_times.py PICTURE STUDY TIMES [STUDY TIMES ...]

An experiment's time is that of its `train` stage and of the feature stages that it needs.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from classicvision.core.files import read_json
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


def points(study: Path, seconds: dict[str, float]) -> dict[str, tuple[float, float]]:
    params, found = read_params(study / "params.yaml"), {}
    for name, block in all_experiments(params).items():
        swept = f"train_bow@{block['features'].removeprefix('bow')}-{block['method']}"
        stages = feature_stages(params, block["features"])
        stages.add(f"train@{name}" if name in params["experiments"] else swept)
        accuracy = read_json(study / "metrics" / f"{name}.json")["accuracy"]
        found[name] = sum(seconds[stage] for stage in stages), 100 * accuracy
    return found


if __name__ == "__main__":
    picture, *pairs = map(Path, sys.argv[1:])
    families: dict[str, list[tuple[float, float]]] = {}
    for study, times in zip(pairs[::2], pairs[1::2], strict=True):
        for name, point in points(study, read_json(times)).items():
            family = "".join(letter for letter in name if not letter.isdigit())
            families.setdefault(family, []).append(point)
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="training time, s", ylabel="test accuracy, %")
    for family, members in sorted(families.items(), key=lambda item: -item[1][-1][1]):
        axes.plot(*zip(*members, strict=True), marker="o", linewidth=0.8, label=family)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(picture, dpi=110)
