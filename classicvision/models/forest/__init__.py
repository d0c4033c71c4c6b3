"""A forest whose trees split on linear SVMs, after Yao, Khosla and Fei-Fei (2011)."""

import numpy as np

from classicvision.core.estimator import Array, Count, Positive, Seed, estimator
from classicvision.core.memory import require_memory
from classicvision.core.parallel import parallel_map
from classicvision.models.base import Classifier, ClassWeight, vote_scores
from classicvision.models.forest.splits import fit_split, goes_right
from classicvision.numerics.linalg import column_means, row_chunks, total_variance
from classicvision.numerics.outliers import remoteness

# Rows that lie farther out than this do not count towards the mean and the scale.
REMOTENESS_LIMIT = 10

Tree = dict[str, Array]
Split = tuple[Array, float, Array]


@estimator
class SVMForest(Classifier):
    """At each node the classes get random binary labels, and a linear SVM learns that split.

    Examples go left or right by the SVM's sign, and the trees vote. A node is a leaf if it has one
    class, too few examples, or an SVM that sends them all one way.

    Parameters
    ----------
    trees : int, default=10
        The number of trees.
    splits : int, default=1
        How many labellings a node tries. It keeps the one with the most information gain.
    C : float, default=10.0
        The SVMs' cost of errors. It has no units, since the features are centred and scaled to a
        mean squared length of one.
    min_split : int, default=2
        The fewest examples that a node needs to be split.
    class_weight : "balanced" or dict, optional
        The weight of each class's examples when a leaf chooses its class.
    random_state : int, default=0
        Seeds the labellings and the solver.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_ : ndarray of shape (n_features,)
        Subtracted from every example.
    scale_ : float
        Multiplies every centred example.
    trees_ : list of dict
        Each tree's `links`, `planes` and `biases`, with the nodes in breadth-first order.

    Examples
    --------
    >>> from classicvision.models import SVMForest
    >>> X, y = [[0], [1], [8], [9]], ["low", "low", "high", "high"]
    >>> SVMForest().fit(X, y).predict([[7]]).tolist()
    ['high']
    """

    trees: Count = 10
    splits: Count = 1
    C: Positive = 10.0
    min_split: Count = 2
    class_weight: ClassWeight = None
    random_state: Seed = 0

    def _fit(self, X: Array, labels: Array) -> None:
        # A lower bound: a tree needs at least one split for every class but the last.
        planes = self.trees * (len(self.classes_) - 1)
        require_memory(4 * (len(X) + planes) * X.shape[1], "The forest", "Lower trees or per_class")
        self.mean_, self.scale_ = _mean_and_scale(X)
        X = self._standardise(X)
        weights = self._class_weights(self.class_weight, labels)
        # A tree's seed is its number, so a larger forest starts with the smaller one.
        generators = [np.random.default_rng([self.random_state, n]) for n in range(self.trees)]
        self.trees_ = parallel_map(
            lambda rng: self._grow(X, labels, weights, rng), generators, "trees", portable=True
        )

    def _scores(self, X: Array) -> Array:
        X = self._standardise(X)
        leaves = parallel_map(lambda tree: _classify(tree, X), self.trees_)
        return vote_scores(np.stack(leaves, axis=1), np.ones(len(self.classes_)))

    def _standardise(self, X: Array) -> Array:
        result = np.empty(X.shape, np.float32)
        for rows in row_chunks(X):
            result[rows] = (X[rows] - self.mean_) * self.scale_
        return result

    def _grow(self, X: Array, labels: Array, weights: Array, rng: np.random.Generator) -> Tree:
        """Nodes are numbered breadth first. `links` holds a left child's number, or ~class."""
        nodes, links, planes, biases = [np.arange(len(X))], [], [], []
        for rows in nodes:
            if split := self._best_split(X, rows, labels[rows], rng):
                plane, bias, right = split
                links.append(len(nodes))
                planes.append(plane)
                biases.append(bias)
                nodes += [rows[~right], rows[right]]
            else:
                links.append(~int(np.bincount(labels[rows], weights[labels[rows]]).argmax()))
        return {
            "links": np.array(links),
            "planes": np.array(planes, np.float32).reshape(-1, X.shape[1]),
            "biases": np.array(biases),
        }

    def _best_split(
        self, X: Array, rows: Array, labels: Array, rng: np.random.Generator
    ) -> Split | None:
        classes, labels = np.unique(labels, return_inverse=True)
        if len(classes) < 2 or len(rows) < self.min_split:
            return None
        found = []
        for _ in range(self.splits if len(classes) > 2 else 1):
            signs = rng.permutation(np.resize([1.0, -1.0], len(classes)))[labels]
            plane, bias = fit_split(X, rows, signs, float(self.C), int(rng.integers(2**31)))
            right = goes_right(X, rows, plane, bias)
            if right.any() and not right.all():
                found.append((plane, bias, right))
        if len(found) > 1:
            return min(found, key=lambda s: _entropy(labels[s[2]]) + _entropy(labels[~s[2]]))
        return found[0] if found else None


def _mean_and_scale(X: Array) -> tuple[Array, float]:
    ordinary = remoteness(X) <= REMOTENESS_LIMIT
    rows = X if ordinary.all() else X[ordinary]
    mean = column_means(rows)
    return mean, total_variance(rows, mean) ** -0.5


def _entropy(labels: Array) -> float:
    """The entropy of the labels, times their number."""
    counts = np.unique_counts(labels).counts
    return float(-counts @ np.log(counts / len(labels)))


def _classify(tree: Tree, X: Array) -> Array:
    classes, nodes = np.empty(len(X), np.intp), [np.arange(len(X))]
    for rows, link in zip(nodes, tree["links"], strict=True):
        if link < 0:
            classes[rows] = ~link
        else:
            right = goes_right(X, rows, tree["planes"][link // 2], tree["biases"][link // 2])
            nodes += [rows[~right], rows[right]]
    return classes
