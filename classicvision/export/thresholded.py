"""The last step of `Model.pipeline` for a model that has thresholds."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from classicvision.core.estimator import Array
from classicvision.models.base import Classifier
from classicvision.training.decision import Decision


class ThresholdedClassifier(ClassifierMixin, BaseEstimator):
    """Labels by a `Decision`. Fitting again changes the classifier, but not the thresholds.

    Parameters
    ----------
    classifier : Classifier
    decision : Decision
    """

    def __init__(self, classifier: Classifier, decision: Decision) -> None:
        self.classifier, self.decision = classifier, decision

    @property
    def classes_(self) -> Array:
        return self.classifier.classes_

    def fit(self, X: Any, y: Any) -> Self:
        self.classifier.fit(X, y)
        return self

    def predict(self, X: Any) -> Array:
        return self.classes_[self.decision.labels(self.classifier.class_scores(X))]

    def decision_function(self, X: Any) -> Array:
        return self.classifier.decision_function(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")
