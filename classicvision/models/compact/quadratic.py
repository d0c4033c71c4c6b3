"""Products of pairs of principal components: the part of an RBF kernel that a linear one lacks."""

from typing import NamedTuple

import numpy as np

from classicvision.core.estimator import Array
from classicvision.numerics.linalg import principal_axes, squared_norms
from classicvision.numerics.rounding import round_to_levels


class Quadratic(NamedTuple):
    """The axes are `codes` × `steps`, with shape (parities, components, columns / parities).

    Mirror features have two parities, the even and the odd columns; other features have one.
    `pairs`, of shape (2, products), numbers the components of all parities in one sequence.
    """

    codes: Array
    steps: Array
    pairs: Array

    @classmethod
    def learn(cls, sample: Array, parities: int, components: int, products: int) -> Quadratic:
        """Keep the pairs with the most variance. A pair has one parity, so mirroring keeps it."""
        parts = [np.ascontiguousarray(sample[:, parity::parities]) for parity in range(parities)]
        found = [principal_axes(part, np.zeros_like(part[0]), components) for part in parts]
        variances = np.concatenate([variances for variances, _ in found])
        first, second = np.triu_indices(len(variances))
        pairs = np.stack([first, second])[:, first // components == second // components]
        largest = np.argsort(-variances[pairs].prod(axis=0), kind="stable")[:products]
        rounded = [round_to_levels(axes, 127) for _, axes in found]
        codes, steps = (np.stack(arrays) for arrays in zip(*rounded, strict=True))
        return cls(codes.astype(np.int8), steps, pairs[:, np.sort(largest)].astype(np.uint16))

    def scaled(self, factor: float) -> Quadratic:
        """The same products with `factor` times the variance."""
        return self._replace(steps=self.steps * np.float32(factor**0.5))

    def transform(self, X: Array) -> Array:
        """Return shape (rows, products). Dividing by the length keeps far rows from dominating."""
        parities = len(self.codes)
        axes = self.codes * self.steps[:, :, None]
        scores = np.vstack([axes[p] @ X[:, p::parities].T for p in range(parities)])
        scores /= np.maximum(squared_norms(scores.T), 1e-24) ** 0.25
        return (scores[self.pairs[0]] * scores[self.pairs[1]]).T
