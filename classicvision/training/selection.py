"""Chooses among an experiment's candidates on validation, and fits the winner."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Fraction
from classicvision.core.parallel import parallel_map
from classicvision.core.registry import method_class
from classicvision.datasets.split import ALWAYS_TRAINING, Rows, Split
from classicvision.models.base import Classifier
from classicvision.models.blocks import BlockClassifier
from classicvision.training.calibration import calibrate
from classicvision.training.decision import Decision
from classicvision.training.experiment import Experiment, Settings
from classicvision.training.metrics import log_loss, ranking_key, summary

PER_BLOCK_SETTINGS = ("weights", "gamma_factors")
# More feature values than this are read in half precision, if that adds less than this share to
# the variance of a sample of the rows.
MOST_FLOAT32_VALUES, TOLERATED_NOISE, SAMPLE_ROWS = 2e8, 1e-4, 256


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The `selection` block of `params.yaml`."""

    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"
    refit: bool = True
    recall: Mapping[str | int, Fraction] = field(default_factory=dict)

    def recalls(self, split: Split) -> dict[int, float]:
        """The recalls that are asked for, by class index."""
        classes, wanted = split.classes.tolist(), {}
        for name, recall in self.recall.items():
            if str(name) not in classes:
                raise InputError(
                    f"selection.recall: there is no class {str(name)!r}. "
                    f"Choose from: {', '.join(classes)}."
                )
            label = classes.index(str(name))
            if label not in split.labels[split.validation()]:
                raise InputError(
                    f"selection.recall: {str(name)!r} has no validation image to set a threshold "
                    "on. Add images of it."
                )
            wanted[label] = recall
        return wanted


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

    def read(self, rows: Rows, fold: int | None = None, dtype: DTypeLike = "f4") -> Array:
        """Those rows of the split, from steps that were fitted without `fold`."""


@dataclass(frozen=True)
class Trained:
    """The winning candidate, and every candidate's `settings` and validation `scores`."""

    classifier: Classifier
    decision: Decision
    # The recalls that its thresholds aim at, by class index.
    recalls: dict[int, float]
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
        recalls = self.selection.recalls(self.split)
        options = self.experiment.candidates()
        classifier: Any = self._build(options[0])
        held_out = self._fit_and_validate(classifier, options[0]) if len(options) == 1 else None
        if held_out is None:
            tried = parallel_map(
                self._validate, options, "candidates", portable=True, threaded=False
            )
        else:
            tried = [held_out]
        decisions = [self._decide(*pair, recalls) for pair in zip(options, tried, strict=True)]
        scores = [self._score(*pair) for pair in zip(decisions, tried, strict=True)]
        best = max(range(len(options)), key=lambda i: ranking_key(scores[i], self.selection.metric))
        if held_out is None:
            classifier = self.fit_final(options[best])
        self._warn_of_recalls(recalls, decisions[best].labels(tried[best]))
        prunes = hasattr(classifier, "pruned")
        return Trained(
            classifier=classifier.pruned() if prunes else classifier,
            decision=decisions[best],
            recalls=recalls,
            settings=options[best],
            scores=scores[best],
            candidates=[{"settings": o, "scores": s} for o, s in zip(options, scores, strict=True)],
            held_out=tried[best].astype(np.float32),
            kept_blocks=[int(block) for block in classifier.kept_blocks_] if prunes else None,
        )

    def fit_final(self, option: Settings) -> Classifier:
        return self._fit(option, self._final_rows(option))

    def _final_rows(self, option: Settings) -> Array:
        rows = self.split.development if self.selection.refit else self.split.training()
        return self._capped(option, rows)

    def _capped(self, option: Settings, rows: Rows) -> Array:
        per_class = (self.experiment.settings | option).get("per_class")
        return np.arange(len(self.split.folds))[self.split.capped(rows, per_class)]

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

    def _fit(self, option: Settings, rows: Array, fold: int | None = None) -> Classifier:
        return self._call(self._build(option, fold).fit, rows, fold)

    def _call(self, fit: Callable[..., Any], rows: Array, fold: int | None, **extra: Any) -> Any:
        if "groups" in signature(fit).parameters:
            extra["groups"] = self.split.groups[rows]
        X = self.features.read(rows, fold, self._precision(rows, fold))
        return fit(X, self.split.names(rows), **extra)

    def _precision(self, rows: Array, fold: int | None) -> DTypeLike:
        takes_half = issubclass(method_class("models", self.experiment.method), BlockClassifier)
        if not takes_half or len(rows) * sum(self.features.blocks(fold)) <= MOST_FLOAT32_VALUES:
            return np.float32
        sample = self.features.read(rows[:SAMPLE_ROWS], fold)
        with np.errstate(over="ignore"):
            noise = np.mean((sample.astype(np.float16) - sample) ** 2)
        return np.float16 if noise <= TOLERATED_NOISE * sample.var(axis=0).mean() else np.float32

    def _validate(self, option: Settings) -> Array:
        scores = np.empty((len(self.split.folds), len(self.split.classes)), np.float32)
        for fold in self.split.fold_numbers:
            classifier = self._fit(option, self._capped(option, self.split.training(fold)), fold)
            rows = self.split.validation(fold)
            scores[rows] = classifier.class_scores(self.features.read(rows, fold))
        return scores[self.split.validation()]

    def _fit_and_validate(self, classifier: Any, option: Settings) -> Array | None:
        """Fit and validate in one go, if the two can share work."""
        split, rows = self.split, self._final_rows(option)
        if self.features.per_fold:
            return None
        if np.all(split.folds[rows] == ALWAYS_TRAINING) and not split.cross_validated:
            # The final fit sees no validation image, so it can score them itself.
            self._call(classifier.fit, rows, None)
            return classifier.class_scores(self.features.read(split.validation())).astype("f4")
        if len(rows) < len(split.folds) or not self.selection.refit:
            return None
        if hasattr(classifier, "fit_and_validate") and not split.cross_validated:
            training = int(np.sum(split.folds == ALWAYS_TRAINING))
            scores = self._call(classifier.fit_and_validate, rows, None, training=training)
        elif hasattr(classifier, "fit_and_cross_validate"):
            scores = self._call(classifier.fit_and_cross_validate, rows, None, folds=split.folds)
        else:
            return None
        return scores[split.copies[split.folds != ALWAYS_TRAINING] == 0]

    def _validation_labels(self) -> Array:
        return self.split.labels[self.split.validation()]

    def _decide(self, option: Settings, held_out: Array, recalls: dict[int, float]) -> Decision:
        split, labels = self.split, self._validation_labels()
        named = (self.experiment.settings | option).get("class_weight")
        named = named if isinstance(named, dict) else {}
        class_weights = np.array([named.get(name, 1) for name in split.classes.tolist()])
        counts = np.bincount(split.labels[split.development])
        calibrated = Decision(*calibrate(held_out, labels, counts, class_weights))
        return calibrated.with_recalls(recalls, held_out, labels)

    def _score(self, decision: Decision, held_out: Array) -> dict[str, float]:
        labels, probabilities = self._validation_labels(), decision.probabilities(held_out)
        found = summary(labels, decision.labels(held_out), probabilities)
        found["log_loss"] = log_loss(labels, probabilities)
        return {f"validation_{name}": value for name, value in found.items()}

    def _warn_of_recalls(self, recalls: dict[int, float], predicted: Array) -> None:
        for label, recall in recalls.items():
            caught = predicted[self._validation_labels() == label] == label
            asked = f"selection.recall asks for {recall:.1%} of {str(self.split.classes[label])!r}"
            if caught.mean() < recall:
                message = f"and the other thresholds leave it {caught.mean():.1%}. Ask for less."
                warnings.warn(f"{asked}, {message}", stacklevel=1)
            # A new image scores below all of n others once in n + 1 times.
            elif len(caught) / (len(caught) + 1) < recall:
                message = f"which its {len(caught)} validation images are too few to promise."
                warnings.warn(f"{asked}, {message}", stacklevel=1)
