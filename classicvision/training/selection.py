"""Chooses among an experiment's candidates on validation, and fits the winner."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.core.registry import build
from classicvision.datasets.split import Split
from classicvision.models.base import Classifier
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.params import Block
from classicvision.training.calibration import fit_sharpness, log_loss
from classicvision.training.candidates import candidates
from classicvision.training.metrics import accuracies, confusion_matrix, merit

PER_BLOCK_SETTINGS = ("weights", "gamma_factors")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The `selection` block of `params.yaml`."""

    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"
    refit: bool = True


@dataclass(frozen=True)
class Trainer:
    features: FeatureSet
    split: Split
    selection: Selection

    def train(self, block: Block) -> dict[str, Any]:
        """Return the fitted classifier, its calibration and every candidate's validation scores."""
        options = candidates(block)
        classifier: Any = self._build(block | options[0])
        if len(options) == 1 and self._validates_itself(classifier, block):
            table = [self._score(options[0], self._fit_and_validate(classifier))]
            best = table[0]
        else:
            table = parallel_map(
                lambda option: self._score(option, self._validate(block | option)),
                options,
                "candidates",
                portable=True,
                threaded=False,
            )
            best = max(table, key=lambda row: merit(row["scores"], self.selection.metric))
            classifier = self.fit_final(block | best["settings"])
        return {"classifier": classifier, "candidates": table, **best}

    def fit_final(self, block: Block) -> Classifier:
        rows = self.split.development if self.selection.refit else self.split.training()
        return self._fit(block, rows)

    def _build(self, block: Block) -> Classifier:
        settings = {key: value for key, value in block.items() if key != "per_class"}
        if any(settings.get(key) for key in PER_BLOCK_SETTINGS):
            settings["blocks"] = self.features.blocks
        return build("models", settings)

    def _fit(self, block: Block, rows: slice | Array, fold: int | None = None) -> Classifier:
        rows = self.split.capped(rows, block.get("per_class"))
        return self._build(block).fit(self.features.matrix(fold)[rows], self._names(rows))

    def _names(self, rows: slice | Array) -> Array:
        return self.split.classes[self.split.labels[rows]]

    def _validate(self, block: Block) -> Array:
        scores = []
        for fold in self.split.fold_numbers:
            classifier = self._fit(block, self.split.training(fold), fold)
            held_out = self.features.matrix(fold)[self.split.validation(fold)]
            scores.append(classifier.class_scores(held_out))
        return np.vstack(scores)

    def _validates_itself(self, classifier: Classifier, block: Block) -> bool:
        plain = self.selection.refit and not self.split.cross_validated and "per_class" not in block
        return plain and hasattr(classifier, "fit_and_validate")

    def _fit_and_validate(self, classifier: Any) -> Array:
        rows, training = self.split.development, len(self.split.labels[self.split.training()])
        scores = classifier.fit_and_validate(
            self.features.matrix()[rows], self._names(rows), training
        )
        return scores[self.split.validation(0) - training]

    def _score(self, settings: Block, scores: Array) -> dict[str, Any]:
        rows = np.concatenate([self.split.validation(fold) for fold in self.split.fold_numbers])
        labels = self.split.labels[rows]
        sharpness = fit_sharpness(scores, labels)
        found = accuracies(confusion_matrix(labels, scores.argmax(axis=1), len(self.split.classes)))
        found["log_loss"] = round(log_loss(scores, labels, sharpness), 3)
        named = {f"validation_{name}": value for name, value in found.items()}
        return {"settings": settings, "scores": named, "sharpness": sharpness}
