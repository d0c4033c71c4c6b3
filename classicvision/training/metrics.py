"""Scores of predicted class indices, and of probabilities, against the actual classes."""

from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.training.intervals import Interval, mean_recall, wilson

DIGITS = 5
CALIBRATION_BINS = 10


def summary(actual: Array, predicted: Array, probabilities: Array) -> dict[str, Any]:
    """The scores that `metrics/` holds. Averages are over the classes that have an image."""
    confusion = confusion_matrix(actual, predicted, probabilities.shape[1])
    confidence = probabilities[np.arange(len(predicted)), predicted]
    return accuracies(confusion) | {
        "macro_f1": macro_f1(confusion),
        "roc_auc": roc_auc(actual, probabilities),
        "calibration_error": calibration_error(confidence, actual == predicted),
    }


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


def accuracy_intervals(confusion: Array) -> dict[str, list[float]]:
    right, support = confusion.diagonal(), confusion.sum(axis=1)
    balanced = mean_recall(right[support > 0], support[support > 0])
    return {
        "accuracy_interval": _rounded(wilson(right.sum() / support.sum(), support.sum())),
        "balanced_accuracy_interval": _rounded(balanced),
    }


def macro_f1(confusion: Array) -> float:
    support, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    scores = 2 * confusion.diagonal()[support > 0] / (support + predicted)[support > 0]
    return round(float(scores.mean()), DIGITS)


def roc_auc(actual: Array, probabilities: Array) -> float | None:
    """The mean area of each class against the rest, or None if there is only one class."""
    present, areas = np.unique(actual), []
    if len(present) < 2:
        return None
    for label in present:
        own, rest = probabilities[actual == label, label], probabilities[actual != label, label]
        rest.sort()
        # The share of pairs that are in the right order. A tie counts half.
        beaten = np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")
        areas.append(beaten.mean() / (2 * len(rest)))
    return round(float(np.mean(areas)), DIGITS)


def calibration_error(confidence: Array, right: Array) -> float:
    """The mean gap between a label's probability and how often it is right, in equal bins."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, weights=confidence - right)
    return round(float(np.abs(gaps).sum() / len(right)), DIGITS)


def log_loss(actual: Array, probabilities: Array) -> float:
    return round(-float(np.log(probabilities[np.arange(len(actual)), actual]).mean()), 3)


def recall_and_false_alarms(confusion: Array, label: int) -> dict[str, Any]:
    """The shares of a class's images, and of all others, that were given that class."""
    own, caught = int(confusion[label].sum()), int(confusion[label, label])
    others, alarms = int(confusion.sum()) - own, int(confusion[:, label].sum()) - caught
    return {
        "recall": _ratio(caught, own),
        "recall_interval": _rounded(wilson(caught / own, own)) if own else None,
        "false_alarm_rate": _ratio(alarms, others),
    }


def per_class_scores(confusion: Array, classes: list[str]) -> list[dict[str, Any]]:
    """A score whose denominator is zero is None."""
    counts = np.stack([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)], axis=1)
    return [
        {
            "class": name,
            "images": actual,
            "recall": _ratio(right, actual),
            "precision": _ratio(right, predicted),
            "f1": _ratio(2 * right, actual + predicted) if actual else None,
        }
        for name, (right, actual, predicted) in zip(classes, counts.tolist(), strict=True)
    ]


def ranking_key(scores: dict[str, Any], metric: str) -> tuple[float, float]:
    """What "best" means: the study's metric on validation, then the lower log loss."""
    return scores[f"validation_{metric}"], -scores["validation_log_loss"]


def _rounded(interval: Interval) -> list[float]:
    return [round(float(end), DIGITS) for end in interval]


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, DIGITS) if whole else None
