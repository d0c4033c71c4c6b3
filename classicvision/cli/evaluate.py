"""Scores a model on a folder of labelled images."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from classicvision.cli.predict import score_files
from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.base import DatasetSettings, Sample, account_for
from classicvision.datasets.folder.wording import some
from classicvision.export.model import Model
from classicvision.training.metrics import (
    accuracy_intervals,
    confusion_matrix,
    per_class_scores,
    recall_and_false_alarms,
    summary,
)

Results = dict[str, Any]
# Notes on a folder that have these words matter only to a study.
ABOUT_TRAINING = ("drawn by seed", "--group")


def print_evaluation(model: Model, folder: Path, as_json: bool, **options: Any) -> None:
    """`options` are keys of `dataset` in `params.yaml`."""
    results = evaluate(model, folder, **options)
    print(json.dumps(results, indent=2) if as_json else "\n".join(_lines(results)))


def evaluate(model: Model, folder: Path, **options: Any) -> Results:
    """The keys of `metrics/`, and more. Classes that the model lacks are counted apart."""
    classes = model.classes.tolist()
    settings = DatasetSettings(name="folder", path=str(folder), classes=classes, **options)
    samples = _labelled_images(settings)
    if {sample.label for sample in samples}.isdisjoint(classes):
        raise InputError(
            f"The model knows none of the classes in {folder} "
            f"({some(sorted({sample.label for sample in samples}))}). Its own are {some(classes)}. "
            "Rename the folders, or give --labels or --label-pattern."
        )
    files = [cast(Path, sample.read()) for sample in samples]
    batches = list(score_files(model, files, settings.skip_unreadable))
    labels = np.array([samples[place].label for batch in batches for place in batch.places], str)
    known = np.isin(labels, classes)
    if not known.any():
        raise InputError(f"No image of the model's classes in {folder} can be read.")
    scores = np.vstack([batch.scores for batch in batches])
    unfamiliar = np.concatenate([batch.unfamiliar for batch in batches])
    names, counts = np.unique(labels[~known], return_counts=True)
    return _metrics(model, np.searchsorted(model.classes, labels[known]), scores[known]) | {
        "unknown_classes": dict(zip(names.tolist(), counts.tolist(), strict=True)),
        "unfamiliar_images": int(unfamiliar.sum()) if model.detector else None,
    }


def _labelled_images(settings: DatasetSettings) -> list[Sample]:
    """All of them, or only the test images of a folder that has a training part too."""
    try:
        account = account_for(settings)
    except InputError:
        # A folder that is no use for training, such as a test set alone, is still fine to score.
        account = account_for(replace(settings, split="none"))
        print("It has no split that a study could use, so all of it is scored.", file=sys.stderr)
    for note in account.notes:
        if not any(words in note for words in ABOUT_TRAINING):
            print(note, file=sys.stderr)
    if tested := [sample for sample in account.samples if sample.part == "test"]:
        print("Only its test images are scored.", file=sys.stderr)
    return tested or account.samples


def _metrics(model: Model, actual: Array, scores: Array) -> Results:
    classes, predicted = model.classes.tolist(), model.decision.labels(scores)
    confusion = confusion_matrix(actual, predicted, len(classes))
    rows = per_class_scores(confusion, classes)
    return {
        **summary(actual, predicted, model.decision.probabilities(scores)),
        **accuracy_intervals(confusion),
        "test_images": len(actual),
        "classes": [row | recall_and_false_alarms(confusion, i) for i, row in enumerate(rows)],
    }


def _lines(results: Results) -> list[str]:
    unfamiliar, auc = results["unfamiliar_images"], results["roc_auc"]
    overall = {
        "Images": results["test_images"],
        "Unfamiliar": "this model is too old to tell" if unfamiliar is None else unfamiliar,
        "Accuracy": _with_interval(results, "accuracy"),
        "Balanced accuracy": _with_interval(results, "balanced_accuracy"),
        "Macro F1": _percent(results["macro_f1"]),
        "ROC AUC": "needs two classes" if auc is None else f"{auc:.3f}",
        "Calibration error": _percent(results["calibration_error"]),
    }
    lines = [f"{name:<19}{value}" for name, value in overall.items()]
    lines += ["", f"Images  {'Recall':<26}Precision  False alarms  Class"]
    lines += [
        f"{row['images']:>6}  {_with_interval(row, 'recall'):<26}{_percent(row['precision']):>9}  "
        f"{_percent(row['false_alarm_rate']):>12}  {row['class']}"
        for row in results["classes"]
        if row["images"] or row["false_alarm_rate"]
    ]
    lines += ["", "Ranges are 95% confidence intervals."]
    if unknown := results["unknown_classes"]:
        lines.append(
            f"{sum(unknown.values())} more image(s) are not scored, because the model does not "
            f"know their classes: {some(unknown)}. Only the unfamiliar count includes them."
        )
    return lines


def _with_interval(scores: Results, key: str) -> str:
    if scores[key] is None:
        return "-"
    low, high = scores[f"{key}_interval"]
    return f"{scores[key]:.1%} ({low:.1%} to {high:.1%})"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
