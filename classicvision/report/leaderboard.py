"""The study's results as rows, and what a reader of them should be told."""

from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import read_json
from classicvision.report.fitted import describe_model
from classicvision.report.markdown import code, percent, rounded, table
from classicvision.report.results import Results
from classicvision.report.significance import (
    FALSE_ALARM_RATE,
    balanced_difference,
    independent_difference,
    verdicts,
)
from classicvision.study.layout import FINDINGS
from classicvision.study.study import Study
from classicvision.training.intervals import wilson
from classicvision.workflow.params import Vocabulary

Row = dict[str, Any]
NAMED_GAPS = 5
TIE_NOTE = (
    "≈ marks a validation score that is within noise of the first, by a paired test at the 5% "
    "level. Equal scores are ordered by their log loss."
)


def leaderboard(study: Study, results: list[Results]) -> list[Row]:
    """`results` has the best first. A row's `fitted` is None if its model is not at hand."""
    metric, best = study.params.selection.metric, results[0]
    labels = study.split.labels[study.split.validation()]
    strata = labels if metric == "balanced_accuracy" else np.zeros_like(labels)

    def is_tied(other: Results) -> bool:
        before, after = (one.validation.argmax(axis=1) == labels for one in (best, other))
        return balanced_difference(before, after, strata).p_value > FALSE_ALARM_RATE

    return [
        one.metrics
        | {
            "name": one.name,
            "validation": one.metrics[f"validation_{metric}"],
            "interval": wilson(one.metrics["accuracy"], one.metrics["test_images"]),
            "published": study.params.published.get(one.name),
            "tied": one is not best and is_tied(one),
            "fitted": describe_model(study, one.name),
        }
        for one in results
    ]


def cautions(study: Study, results: list[Results]) -> list[str]:
    """Reasons to doubt the scores."""
    found, notes = read_json(study.root / FINDINGS), []
    if found["shared_groups"]:
        notes.append(
            f"The given split has {found['shared_groups']} group(s) or copied picture(s) on both "
            f"sides. They hold {found['shared_test_images']} of its validation and test images, "
            "which flatters the scores."
        )
    metric = study.params.selection.metric
    gaps = {
        one.name: independent_difference(
            *_counts(one.details["validation_classes"], metric),
            *_counts(one.details["classes"], metric),
        )
        for one in results
        if study.params.experiments[one.name].method != "majority"
    }
    judged = verdicts(gaps)
    examples = [
        f"{one.name} ({percent(one.metrics[f'validation_{metric}'])}% and "
        f"{percent(one.metrics[metric])}%)"
        for one in results
        if judged.get(one.name) in ("better", "worse")
    ]
    if examples:
        more = f" and {len(examples) - NAMED_GAPS} more" if examples[NAMED_GAPS:] else ""
        notes.append(
            f"Validation and test {metric.replace('_', ' ')} differ by more than noise for "
            f"{', '.join(examples[:NAMED_GAPS])}{more}. "
            "The test images may come from other conditions, or the others may hold related "
            "images that dataset.group should keep together."
        )
    return notes


def _counts(classes: list[Row], metric: str) -> tuple[Array, Array]:
    """The right answers and the images: of each class if the metric is balanced, else in all."""
    sizes = np.array([row["images"] for row in classes if row["images"]])
    right = np.rint(sizes * [row["recall"] for row in classes if row["images"]])
    if metric == "balanced_accuracy":
        return right, sizes
    return right.sum(keepdims=True), sizes.sum(keepdims=True)


def leaderboard_markdown(rows: list[Row], notes: list[str]) -> str:
    header = ["Experiment", "Validation %", "Test %", "95% interval", "Balanced %"]
    header += ["Size", "Operations", "Published %"]
    cells = [
        [
            code(row["name"]),
            percent(row["validation"]) + (" ≈" if row["tied"] else ""),
            percent(row["accuracy"]),
            "{:.1f}–{:.1f}".format(*(100 * bound for bound in row["interval"])),
            percent(row["balanced_accuracy"]),
            rounded(row["fitted"].size, "B") if row["fitted"] else "",
            rounded(row["fitted"].operations) if row["fitted"] else "",
            percent(row["published"]),
        ]
        for row in rows
    ]
    columns = len(header) if any(row["published"] for row in rows) else -1
    paragraphs = [table(header[:columns], [line[:columns] for line in cells])]
    if any(row["tied"] for row in rows):
        paragraphs.append(f"{TIE_NOTE}\n")
    return "\n".join([*paragraphs, *(f"**Warning.** {note}\n" for note in notes)])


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


def training_points(results: list[Results]) -> list[Row]:
    """Each network's loss and accuracy after each epoch."""
    return [
        {"experiment": one.name, "epoch": epoch, "rows": rows, "measure": measure, "value": value}
        for one in sorted(results, key=lambda one: one.name)
        for epoch, record in enumerate(one.details["history"], 1)
        for rows, measures in record.items()
        for measure, value in measures.items()
    ]
