"""Weights for a sum of linear kernels, from the search that `KernelSumClassifier` runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.models.kernel_sum.rows import relative_distances
from classicvision.models.kernel_sum.search import Search

# On distances scaled by this, the search's RBF kernels are nearly linear.
FLATTENING = 0.25


@dataclass(frozen=True)
class LinearSearch:
    """A sample's row numbers, with the labels and groups of those rows."""

    rows: Array
    labels: Array
    groups: Array
    class_weights: Array

    def weigh(self, blocks: Sequence[Array], start: Array) -> tuple[Array, float]:
        """Return each block's share of the variance, and the ridge. Few rows stay near `start`."""
        factors = (FLATTENING * start / start.mean()).astype(np.float32)
        distances = np.stack(parallel_map(relative_distances, blocks)) * factors[:, None, None]
        choice = Search(distances, self.labels, self.groups, self.class_weights).best()
        # Between unit rows, exp(−γ‖a − b‖²) is exp(−2γ) (1 + 2γ a·b + …). The later terms are
        # small except between a row and itself, so they act as a ridge.
        rates = 2 * choice.gammas * factors
        slopes = choice.weights * np.exp(-rates) * rates
        remainders = choice.weights * (1 - np.exp(-rates)) - slopes
        return slopes / slopes.sum(), float((choice.alpha + remainders.sum()) / slopes.sum())
