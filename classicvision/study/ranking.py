"""Orders a study's experiments by their validation scores."""

from pathlib import Path
from typing import Any

from classicvision.core.files import read_json
from classicvision.study.layout import METRICS
from classicvision.study.params import Block, all_experiments
from classicvision.training.metrics import merit


def selection_metric(params: Block) -> str:
    return params["selection"].get("metric", "accuracy")


def ranked_metrics(params: Block, root: Path = Path()) -> dict[str, dict[str, Any]]:
    """The metrics of every experiment that has run, best first."""
    paths = {name: root / METRICS / f"{name}.json" for name in all_experiments(params)}
    metrics = {name: read_json(path) for name, path in paths.items() if path.exists()}
    metric = selection_metric(params)
    return dict(sorted(metrics.items(), key=lambda item: merit(item[1], metric), reverse=True))
