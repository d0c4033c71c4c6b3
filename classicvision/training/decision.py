"""From a classifier's scores to probabilities and labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import floor, sqrt

import numpy as np

from classicvision.core.estimator import Array
from classicvision.numerics.linalg import softmax

ROUNDS = 20


@dataclass(frozen=True)
class Decision:
    """The label is the classifier's own choice, unless another class reaches its threshold.

    It need not be the most probable class: a classifier that weighs its classes equally names a
    rare class at a low probability, as balanced accuracy demands.

    Attributes
    ----------
    inverse_temperature : float
    offsets : ndarray of shape (classes,)
        The probabilities are softmax(scores × inverse_temperature + offsets).
    thresholds : dict
        For some classes, by index, the probability from which an image is given that class. If an
        image reaches several, it gets the class whose threshold it exceeds by the largest factor.
    """

    inverse_temperature: float
    offsets: Array
    thresholds: dict[int, float] = field(default_factory=dict)

    def probabilities(self, scores: Array) -> Array:
        return softmax(scores * self.inverse_temperature + self.offsets)

    def labels(self, scores: Array) -> Array:
        """Each image's class index."""
        claims = self._claims(self.probabilities(scores))
        return np.where(claims.max(axis=1) >= 1, claims.argmax(axis=1), scores.argmax(axis=1))

    def ranking(self, scores: Array) -> Array:
        """Each image's class indices: its label, and then the others, the most probable first."""
        logits = scores * self.inverse_temperature + self.offsets
        logits[np.arange(len(scores)), self.labels(scores)] = np.inf
        return np.argsort(-logits, axis=1, kind="stable")

    def with_recalls(self, wanted: Mapping[int, float], scores: Array, labels: Array) -> "Decision":
        """Add the highest thresholds that give these classes these recalls on held-out scores.

        Classes take images from each other, so their thresholds are lowered in turn. If that does
        not settle, the recalls cannot all be had, and each class gets the threshold it needs alone.
        """
        alone = decision = self._lowered(wanted, scores, labels)
        for _ in range(ROUNDS):
            lowered = decision._lowered(wanted, scores, labels)
            if lowered.thresholds == decision.thresholds:
                return decision
            decision = lowered
        return alone

    def _lowered(self, wanted: Mapping[int, float], scores: Array, labels: Array) -> "Decision":
        thresholds = {}
        for label, recall in wanted.items():
            own = self.probabilities(scores[labels == label])
            rivals = np.delete(self._claims(own), label, axis=1).max(axis=1)
            needed = np.sort(own[:, label] / np.maximum(rivals, 1))
            # Slightly lower, so that rounding does not lose the image that set it.
            threshold = 0.99 * needed[allowed_misses(len(own), recall)]
            thresholds[label] = float(f"{threshold:.3g}")
        return Decision(self.inverse_temperature, self.offsets, thresholds)

    def _claims(self, probabilities: Array) -> Array:
        claims = np.zeros(probabilities.shape)
        for label, threshold in self.thresholds.items():
            claims[:, label] = probabilities[:, label] / np.float64(threshold)
        return claims


def allowed_misses(images: int, recall: float) -> int:
    """One standard deviation fewer than `recall` allows, since new images will differ."""
    expected = images * (1 - recall)
    return max(0, floor(expected - sqrt(expected * recall)))
