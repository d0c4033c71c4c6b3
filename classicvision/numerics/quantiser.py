"""The nearest word in each of several vocabularies, exactly, from a third of the arithmetic.

A vector's sketch is its leading principal components and the length of the rest. By Cauchy–Schwarz,
two sketches' product is at least the vectors' own, which rules out all but a few words.
"""

from collections.abc import Sequence

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised
from classicvision.core.parallel import chunks
from classicvision.numerics.kmeans import TILE_POINTS, closest_rows
from classicvision.numerics.linalg import squared_norms

COMPONENTS = 47
RUN = 32


class Quantiser:
    """Finds what `nearest_centres` finds, for several vocabularies at once."""

    def __init__(self, vocabularies: Sequence[Array]) -> None:
        words = np.vstack(vocabularies)
        self.axes = np.linalg.eigh(words.T @ words)[1][:, -COMPONENTS:].T.copy()
        self.vocabularies = [
            (centres, self._sketch(centres).T.copy(), squared_norms(centres) / 2)
            for centres in vocabularies
        ]

    def __call__(self, points: Array) -> Array:
        """Return shape (vocabularies, points)."""
        found = np.zeros((len(self.vocabularies), len(points)), np.int32)
        for rows in chunks(len(points), TILE_POINTS):
            sketch = self._sketch(points[rows])
            for index, (centres, sketches, half_norms) in enumerate(self.vocabularies):
                bounds, nearest = sketches @ sketch, found[index, rows]
                closest_rows(bounds, half_norms, nearest)
                _correct(nearest, bounds, half_norms, points[rows], centres)
        return found

    def _sketch(self, vectors: Array) -> Array:
        """Return one column per vector."""
        leading = self.axes @ vectors.T
        rest = squared_norms(vectors) - squared_norms(leading.T)
        return np.vstack([leading, np.sqrt(np.maximum(rest, 0))])


@vectorised
def _correct(nearest: Array, bounds: Array, half_norms: Array, points: Array, words: Array) -> None:
    """Try every word whose bound beats the true closeness of the guess in `nearest`."""
    closeness = np.empty(len(points), bounds.dtype)
    for k, guess in enumerate(nearest):
        bounds[guess, k] = np.finfo(bounds.dtype).min / 2
        closeness[k] = _dot(points[k], words[guess]) - half_norms[guess]
    for word, offset in enumerate(half_norms):
        for start in range(0, len(points), RUN):
            run, best = bounds[word, start : start + RUN], closeness[start : start + RUN]
            # Nearly every run has no rival, and this test vectorises.
            any_rival = False
            for k in range(len(run)):
                any_rival |= run[k] - offset > best[k]
            if any_rival:
                for k in range(len(run)):
                    if run[k] - offset > best[k]:
                        rival = _dot(points[start + k], words[word]) - offset
                        if rival > best[k]:
                            best[k], nearest[start + k] = rival, word


@vectorised
def _dot(a: Array, b: Array) -> float:
    total = a.dtype.type(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total
