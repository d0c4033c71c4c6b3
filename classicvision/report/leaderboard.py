"""The study's results as rows."""

from typing import Any

from classicvision.core.files import read_json
from classicvision.report.markdown import code, percent, table
from classicvision.study.layout import DETAILS
from classicvision.study.params import Block, sweep_features
from classicvision.study.ranking import selection_metric
from classicvision.training.intervals import wilson

Row = dict[str, Any]


def leaderboard(params: Block, metrics: dict[str, Row]) -> list[Row]:
    return [
        scores
        | {
            "name": name,
            "validation": scores[f"validation_{selection_metric(params)}"],
            "interval": wilson(scores["accuracy"], scores["test_images"]),
            "published": params["published"].get(name),
        }
        for name, scores in metrics.items()
    ]


def leaderboard_markdown(rows: list[Row]) -> str:
    header = ["Experiment", "Validation %", "Test %", "95% interval", "Balanced %", "Published %"]
    cells = [
        [
            code(row["name"]),
            percent(row["validation"]),
            percent(row["accuracy"]),
            "{:.1f}–{:.1f}".format(*(100 * bound for bound in row["interval"])),
            percent(row["balanced_accuracy"]),
            percent(row["published"]),
        ]
        for row in rows
    ]
    columns = len(header) if any(row["published"] for row in rows) else -1
    return table(header[:columns], [line[:columns] for line in cells])


def sweep_points(vocabulary: Block, metrics: dict[str, Row]) -> list[Row]:
    return [
        {
            "classifier": method,
            "words": size,
            "accuracy": metrics[f"{sweep_features(size)}_{method}"]["accuracy"],
        }
        for method in vocabulary["models"]
        for size in sorted(vocabulary["sizes"])
    ]


def training_points(experiments: list[str]) -> list[Row]:
    """Each network's loss and accuracy after each epoch."""
    return [
        {"experiment": name, "epoch": epoch, "rows": rows, "measure": measure, "value": value}
        for name in sorted(experiments)
        for epoch, record in enumerate(read_json(DETAILS / f"{name}.json")["history"], 1)
        for rows, measures in record.items()
        for measure, value in measures.items()
    ]
