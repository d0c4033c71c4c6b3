"""The floor that every method must beat."""

from typing import TYPE_CHECKING

import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.models.base import Classifier

if TYPE_CHECKING:
    from sklearn.utils import Tags


@estimator
class MajorityClassifier(Classifier):
    """Always predicts the most frequent training class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    log_priors_ : ndarray of shape (n_classes,)
        The logarithm of each class's share of the training examples.

    Examples
    --------
    >>> from classicvision.models import MajorityClassifier
    >>> MajorityClassifier().fit([[0], [1], [2]], ["a", "b", "b"]).predict([[0]]).tolist()
    ['b']
    """

    def _fit(self, X: Array, labels: Array) -> None:
        self.log_priors_ = np.log(np.bincount(labels) / len(labels))

    def _scores(self, X: Array) -> Array:
        return np.tile(self.log_priors_, (len(X), 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
