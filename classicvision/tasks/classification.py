"""The task of giving each image one of several classes."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.split import Rows, Split
from classicvision.training import metrics
from classicvision.training.calibration import calibrate
from classicvision.training.decision import Decision
from classicvision.training.experiment import Settings
from classicvision.training.selection import Selection


@dataclass(frozen=True)
class Classification:
    """Implements `training.trainer.Task`. Raises `InputError` if a recall cannot be set."""

    split: Split
    selection: Selection

    def __post_init__(self) -> None:
        classes = self.split.classes.tolist()
        for name in map(str, self.selection.recall):
            if name not in classes:
                raise InputError(
                    f"selection.recall: there is no class {name!r}. "
                    f"Choose from: {', '.join(classes)}."
                )
            if classes.index(name) not in self._validation_labels:
                raise InputError(
                    f"selection.recall: {name!r} has no validation image to set a threshold on. "
                    "Add images of it."
                )

    @property
    def recalls(self) -> dict[int, float]:
        """The recalls that are asked for, by class index."""
        classes = self.split.classes.tolist()
        return {classes.index(str(name)): share for name, share in self.selection.recall.items()}

    def targets(self, rows: Rows) -> Array:
        return self.split.names(rows)

    def decide(self, held_out: Array, settings: Settings) -> Decision:
        split, labels = self.split, self._validation_labels
        named = settings.get("class_weight")
        named = named if isinstance(named, dict) else {}
        class_weights = np.array([named.get(name, 1) for name in split.classes.tolist()])
        counts = np.bincount(split.labels[split.development])
        calibrated = Decision(*calibrate(held_out, labels, counts, class_weights))
        return calibrated.with_recalls(self.recalls, held_out, labels)

    def validation_scores(self, held_out: Array, decision: Decision) -> dict[str, float]:
        labels, probabilities = self._validation_labels, decision.probabilities(held_out)
        found = metrics.summary(labels, decision.labels(held_out), probabilities)
        found["log_loss"] = metrics.log_loss(labels, probabilities)
        return {f"validation_{name}": value for name, value in found.items()}

    def rank(self, scores: dict[str, float]) -> tuple[float, ...]:
        return metrics.ranking_key(scores, self.selection.metric)

    def warn_of_recalls(self, held_out: Array, decision: Decision) -> None:
        predicted = decision.labels(held_out)
        for label, recall in self.recalls.items():
            caught = predicted[self._validation_labels == label] == label
            asked = f"selection.recall asks for {recall:.1%} of {str(self.split.classes[label])!r}"
            if caught.mean() < recall:
                message = f"and the other thresholds leave it {caught.mean():.1%}. Ask for less."
                warnings.warn(f"{asked}, {message}", stacklevel=1)
            # A new image scores below all of n others once in n + 1 times.
            elif len(caught) / (len(caught) + 1) < recall:
                message = f"which its {len(caught)} validation images are too few to promise."
                warnings.warn(f"{asked}, {message}", stacklevel=1)

    def confusion(self, rows: Rows, predicted: Array) -> Array:
        return metrics.confusion_matrix(self.split.labels[rows], predicted, len(self.split.classes))

    def details(self, validation: Array, test: Array, decision: Decision) -> dict[str, Any]:
        """Each class's scores, and what each threshold does, from the two confusion matrices."""
        classes = self.split.classes.tolist()

        def threshold(label: int) -> dict[str, Any]:
            row = {
                "class": classes[label],
                "wanted_recall": self.recalls[label],
                "threshold": decision.thresholds[label],
            }
            for part, confusion in (("validation", validation), ("test", test)):
                found = metrics.recall_and_false_alarms(confusion, label)
                row |= {f"{part}_{key}": value for key, value in found.items()}
            return row

        return {
            "classes": metrics.per_class_scores(test, classes),
            "validation_classes": metrics.per_class_scores(validation, classes),
            "thresholds": [threshold(label) for label in decision.thresholds],
        }

    @property
    def _validation_labels(self) -> Array:
        return self.split.labels[self.split.validation()]
