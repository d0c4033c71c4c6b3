"""Scores of predicted class indices against the actual ones."""

from typing import Any

import numpy as np

from classicvision.core.estimator import Array

DIGITS = 5


def confusion_matrix(actual: Array, predicted: Array, classes: int) -> Array:
    """Counts, with a row for each actual class."""
    return np.bincount(actual * classes + predicted, minlength=classes**2).reshape(classes, classes)


def accuracies(confusion: Array) -> dict[str, float]:
    """The balanced accuracy is the mean over the classes that have an image."""
    support = confusion.sum(axis=1)
    recalls = confusion.diagonal()[support > 0] / support[support > 0]
    return {
        "accuracy": round(float(confusion.trace() / support.sum()), DIGITS),
        "balanced_accuracy": round(float(recalls.mean()), DIGITS),
    }


def per_class_scores(confusion: Array, classes: list[str]) -> list[dict[str, Any]]:
    """A score whose denominator is zero is None."""

    def ratio(part: int, whole: int) -> float | None:
        return round(part / whole, DIGITS) if whole else None

    counts = np.stack([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)], axis=1)
    return [
        {
            "class": name,
            "images": actual,
            "recall": ratio(right, actual),
            "precision": ratio(right, predicted),
            "f1": ratio(2 * right, actual + predicted) if actual else None,
        }
        for name, (right, actual, predicted) in zip(classes, counts.tolist(), strict=True)
    ]


def ranking_key(scores: dict[str, Any], metric: str) -> tuple[float, float]:
    """What "best" means: the study's metric on validation, then the lower log loss."""
    return scores[f"validation_{metric}"], -scores["validation_log_loss"]
