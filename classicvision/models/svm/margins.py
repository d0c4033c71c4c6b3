"""Pairwise margins, of shape (examples, classes, classes): how far class i beats class j."""

from collections.abc import Callable, Iterator

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks
from classicvision.numerics.linalg import block_slices

TILE_VECTORS = 1024


class Margins:
    """Takes libsvm's layout: coefficients (classes − 1, vectors), and one intercept per pair."""

    def __init__(self, coefficients: Array, counts: Array, intercepts: Array) -> None:
        self.biases = np.zeros((len(counts), len(counts)), coefficients.dtype)
        self.biases[np.triu_indices(len(counts), 1)] = intercepts
        self.biases -= self.biases.T
        self.tiles = list(_tiles(coefficients, counts))

    def __call__(self, examples: int, kernel_values: Callable[[slice], Array]) -> Array:
        """`kernel_values` compares the examples with some of the support vectors."""
        pulls = np.zeros((examples, *self.biases.shape), self.biases.dtype)
        for label, vectors, weights in self.tiles:
            pulls[:, label] += kernel_values(vectors) @ weights
        margins = pulls - pulls.swapaxes(1, 2)
        margins += self.biases
        return margins


def votes(margins: Array, break_ties: bool) -> Array:
    """Pairs won; a margin of exactly zero goes to the later class, as in libsvm."""
    later = np.tri(margins.shape[1], k=-1, dtype=bool)
    won = np.count_nonzero((margins > 0) | (later & (margins == 0)), axis=2)
    if not break_ties:
        return won
    confidence = margins.sum(axis=2, dtype=float)
    return won + confidence / (3 * (np.abs(confidence) + 1))


def worst_margins(margins: Array, break_ties: bool) -> Array:
    """Score each class by its smallest margin, which calibrates better than its votes do.

    The winner of the vote is raised to the top where needed, so that predictions match libsvm's.
    """
    winners = votes(margins, break_ties).argmax(axis=1)
    classes = np.arange(margins.shape[1])
    margins[:, classes, classes] = np.inf
    scores = margins.min(axis=2)
    best, rows = scores.max(axis=1), np.flatnonzero(scores.argmax(axis=1) != winners)
    scores[rows, winners[rows]] = best[rows] + 1e-6 * (1 + np.abs(best[rows]))
    return scores


def _tiles(coefficients: Array, counts: Array) -> Iterator[tuple[int, slice, Array]]:
    """A class, some of its vectors, and their weights in its favour against every class."""
    for label, block in enumerate(block_slices(counts.tolist())):
        for vectors in chunks(block.stop, TILE_VECTORS, block.start):
            weights = np.insert(coefficients[:, vectors].T, label, 0, axis=1)
            weights[:, :label] *= -1
            yield label, vectors, weights
