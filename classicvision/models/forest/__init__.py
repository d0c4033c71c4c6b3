"""A forest whose trees split on linear SVMs, after Yao, Khosla and Fei-Fei (2011)."""

import numpy as np

from classicvision.core.estimator import Array, Count, Positive, Seed, estimator
from classicvision.core.memory import require_memory
from classicvision.core.parallel import parallel_map
from classicvision.models.base import Classifier, ClassWeight, vote_scores
from classicvision.models.forest.splits import fit_split, goes_right
from classicvision.numerics.linalg import column_means, row_chunks, total_variance

Tree = dict[str, Array]
Split = tuple[Array, float, Array]


@estimator
class SVMForest(Classifier):
    """At each node the classes get random binary labels, and a linear SVM learns that split.

    Examples go left or right by the SVM's sign, and the trees vote. With `splits` above one, a
    node tries that many labellings and keeps the one with the most information gain. A node is a
    leaf if it has one class, fewer than `min_split` examples, or an SVM that sends all one way.
    Features are centred and scaled to a mean squared length of one, so `C` has no units.
    """

    trees: Count = 10
    splits: Count = 1
    C: Positive = 10.0
    min_split: Count = 2
    class_weight: ClassWeight = None
    random_state: Seed = 0

    def _fit(self, X: Array, labels: Array) -> None:
        # A tree has a plane for every class but one, and usually many more.
        planes = self.trees * (len(self.classes_) - 1)
        require_memory(4 * (len(X) + planes) * X.shape[1], "The forest", "Lower trees or per_class")
        self.mean_ = column_means(X)
        self.scale_ = total_variance(X, self.mean_) ** -0.5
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
