"""What every classifier shares."""

from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.estimator import Array, MatrixEstimator, Positive
from classicvision.core.routing import RequestsMetadata

if TYPE_CHECKING:
    from sklearn.utils import Tags

ClassWeight = Literal["balanced"] | dict[Any, Positive] | None


class Classifier(MatrixEstimator, RequestsMetadata):
    """Subclasses fit on class indices and score every class; the highest score wins."""

    classes_: Array

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Learn from labelled examples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training examples.
        y : array-like of shape (n_samples,)
            Their labels, of at least two classes.

        Returns
        -------
        self
        """
        self._fit(*self._training_set(X, y))
        return self

    def class_scores(self, X: ArrayLike) -> Array:
        """Score every class. A softmax at a fitted temperature makes the scores probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Examples to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns are in the order of `classes_`.
        """
        return self._scores(self._query_matrix(X))

    def predict(self, X: ArrayLike) -> Array:
        """Give each example the class with the highest score.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Examples to label.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        winners = self.class_scores(X).argmax(axis=1)
        return self.classes_[winners]

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the scores in scikit-learn's layout.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Examples to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            With two classes, a positive value means `classes_[1]`.
        """
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy of the predictions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Test examples.
        y : array-like of shape (n_samples,)
            Their true labels.
        sample_weight : array-like of shape (n_samples,), optional
            How much each example counts.

        Returns
        -------
        float
        """
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def _training_set(self, X: ArrayLike, y: Any) -> tuple[Array, Array]:
        matrix = self._training_matrix(X)
        self.classes_, labels = self._encode_labels(y, len(matrix))
        return matrix, labels

    def _class_weights(self, class_weight: ClassWeight, labels: Array) -> Array:
        """One weight per class, as scikit-learn reads `class_weight`."""
        if class_weight == "balanced":
            counts = np.bincount(labels, minlength=len(self.classes_))
            return len(labels) / (len(counts) * np.maximum(counts, 1))
        weights = class_weight or {}
        if unknown := set(weights) - set(self.classes_.tolist()):
            raise ValueError(f"class_weight names classes that are not in y: {unknown}.")
        return np.array([weights.get(name, 1.0) for name in self.classes_.tolist()])

    def _fit(self, X: Array, labels: Array) -> None:
        raise NotImplementedError

    def _scores(self, X: Array) -> Array:
        raise NotImplementedError

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        tags.target_tags.required = True
        return tags


def vote_scores(winners: Array, weights: Array) -> Array:
    """Log shares of the votes `winners` (examples, voters), each counting its class's weight."""
    votes = np.zeros((len(winners), len(weights)))
    np.add.at(votes, (np.arange(len(winners))[:, None], winners), weights[winners])
    # One more vote, spread over all classes, keeps the logarithm finite.
    return np.log(votes + 1 / len(weights))
