"""Chooses among an experiment's candidates on validation, and fits the winner."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, Literal, Protocol

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.core.registry import method_class
from classicvision.datasets.split import ALWAYS_TRAINING, Rows, Split
from classicvision.models.base import Classifier
from classicvision.training.calibration import fit_inverse_temperature, log_loss
from classicvision.training.experiment import Experiment, Settings
from classicvision.training.metrics import accuracies, confusion_matrix, ranking_key

PER_BLOCK_SETTINGS = ("weights", "gamma_factors")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The `selection` block of `params.yaml`."""

    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"
    refit: bool = True


class Features(Protocol):
    """Feature rows, made of one block of columns for each set that they combine."""

    @property
    def weights(self) -> list[float]:
        """Each block's weight in the combination."""

    @property
    def per_fold(self) -> bool:
        """Whether each fold has features of its own."""

    def blocks(self, fold: int | None = None) -> list[int]:
        """The blocks' widths."""

    def read(self, rows: Rows, fold: int | None = None) -> Array:
        """Those rows of the split, from steps that were fitted without `fold`."""


@dataclass(frozen=True)
class Trained:
    """The winning candidate, and every candidate's `settings` and validation `scores`."""

    classifier: Classifier
    inverse_temperature: float
    settings: Settings
    scores: dict[str, float]
    candidates: list[dict[str, Any]]
    # The class scores of `split.validation()`, each from a fit that did not see that image.
    held_out: Array
    # The blocks of the features that the classifier reads, if not all.
    kept_blocks: list[int] | None


@dataclass(frozen=True)
class Trainer:
    experiment: Experiment
    features: Features
    split: Split
    selection: Selection

    def train(self) -> Trained:
        options = self.experiment.candidates()
        classifier: Any = self._build(options[0])
        held_out = self._fit_and_validate(classifier) if len(options) == 1 else None
        if held_out is None:
            tried = parallel_map(
                self._validate, options, "candidates", portable=True, threaded=False
            )
        else:
            tried = [held_out]
        scores = [self._score(one) for one in tried]
        best = max(range(len(options)), key=lambda i: ranking_key(scores[i], self.selection.metric))
        if held_out is None:
            classifier = self.fit_final(options[best])
        prunes = hasattr(classifier, "pruned")
        return Trained(
            classifier=classifier.pruned() if prunes else classifier,
            inverse_temperature=fit_inverse_temperature(tried[best], self._validation_labels()),
            settings=options[best],
            scores=scores[best],
            candidates=[{"settings": o, "scores": s} for o, s in zip(options, scores, strict=True)],
            held_out=tried[best].astype(np.float32),
            kept_blocks=[int(block) for block in classifier.kept_blocks_] if prunes else None,
        )

    def fit_final(self, option: Settings) -> Classifier:
        rows = self.split.development if self.selection.refit else self.split.training()
        return self._fit(option, rows)

    def _build(self, option: Settings, fold: int | None = None) -> Classifier:
        settings = self.experiment.settings | option
        settings.pop("per_class", None)
        cls = method_class("models", self.experiment.method)
        if any(settings.get(key) for key in PER_BLOCK_SETTINGS):
            # A kernel for each block rescales it, which would undo the combination's weights.
            weights = np.multiply(settings.get("weights") or 1, self.features.weights)
            settings |= {"blocks": self.features.blocks(fold), "weights": weights.tolist()}
        elif hasattr(cls, "pruned"):
            settings["blocks"] = self.features.blocks(fold)
        return cls(**settings)

    def _fit(self, option: Settings, rows: Rows, fold: int | None = None) -> Classifier:
        rows = self.split.capped(rows, (self.experiment.settings | option).get("per_class"))
        return self._call(self._build(option, fold).fit, rows, fold)

    def _call(self, fit: Callable[..., Any], rows: Rows, fold: int | None, **extra: Any) -> Any:
        if "groups" in signature(fit).parameters:
            extra["groups"] = self.split.groups[rows]
        return fit(self.features.read(rows, fold), self.split.names(rows), **extra)

    def _validate(self, option: Settings) -> Array:
        scores = np.empty((len(self.split.folds), len(self.split.classes)), np.float32)
        for fold in self.split.fold_numbers:
            classifier, rows = (
                self._fit(option, self.split.training(fold), fold),
                self.split.validation(fold),
            )
            scores[rows] = classifier.class_scores(self.features.read(rows, fold))
        return scores[self.split.validation()]

    def _fit_and_validate(self, classifier: Any) -> Array | None:
        """Fit and validate in one go, if the classifier can share work between the two."""
        split, rows = self.split, self.split.development
        capped = "per_class" in self.experiment.settings
        if capped or self.features.per_fold or not self.selection.refit:
            return None
        if hasattr(classifier, "fit_and_cross_validate"):
            scores = self._call(classifier.fit_and_cross_validate, rows, None, folds=split.folds)
        elif hasattr(classifier, "fit_and_validate") and not split.cross_validated:
            training = int(np.sum(split.folds == ALWAYS_TRAINING))
            scores = self._call(classifier.fit_and_validate, rows, None, training=training)
        else:
            return None
        return scores[split.copies[split.folds != ALWAYS_TRAINING] == 0]

    def _validation_labels(self) -> Array:
        return self.split.labels[self.split.validation()]

    def _score(self, held_out: Array) -> dict[str, float]:
        labels = self._validation_labels()
        found = accuracies(
            confusion_matrix(labels, held_out.argmax(axis=1), len(self.split.classes))
        )
        loss = log_loss(held_out, labels, fit_inverse_temperature(held_out, labels))
        found["log_loss"] = round(loss, 3)
        return {f"validation_{name}": value for name, value in found.items()}
