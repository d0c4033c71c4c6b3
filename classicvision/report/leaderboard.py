"""The study's results as rows."""

from typing import Any

from classicvision.core.files import read_json
from classicvision.report.markdown import code, percent, table
from classicvision.study.layout import DETAILS
from classicvision.study.params import Params, Vocabulary
from classicvision.study.study import Study
from classicvision.training.intervals import wilson

Row = dict[str, Any]


def leaderboard(params: Params, metrics: dict[str, Row]) -> list[Row]:
    return [
        scores
        | {
            "name": name,
            "validation": scores[f"validation_{params.selection.metric}"],
            "interval": wilson(scores["accuracy"], scores["test_images"]),
            "published": params.published.get(name),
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


def sweep_points(vocabulary: Vocabulary, metrics: dict[str, Row]) -> list[Row]:
    return [
        {
            "classifier": method,
            "words": size,
            "accuracy": metrics[f"bow{size}_{method}"]["accuracy"],
        }
        for method in vocabulary.models
        for size in sorted(vocabulary.sizes)
    ]


def training_points(study: Study, experiments: list[str]) -> list[Row]:
    """Each network's loss and accuracy after each epoch."""
    return [
        {"experiment": name, "epoch": epoch, "rows": rows, "measure": measure, "value": value}
        for name in sorted(experiments)
        for epoch, record in enumerate(
            read_json(study.root / DETAILS / f"{name}.json")["history"], 1
        )
        for rows, measures in record.items()
        for measure, value in measures.items()
    ]
