"""95% confidence intervals for accuracies and for their differences."""

from math import sqrt
from statistics import NormalDist

from classicvision.core.estimator import Array

Z = NormalDist().inv_cdf(0.975)
Interval = tuple[float, float]


def wilson(share: float, total: int) -> Interval:
    centre, scale = share + Z**2 / (2 * total), 1 + Z**2 / total
    radius = Z * sqrt(share * (1 - share) / total + Z**2 / (4 * total**2))
    return max(0.0, (centre - radius) / scale), min(1.0, (centre + radius) / scale)


def mean_recall(right: Array, totals: Array) -> Interval:
    """For balanced accuracy, from each class's counts (Price and Bonett, 2004)."""
    classes = len(totals)
    padded = totals + 4 / classes
    recalls = (right + 2 / classes) / padded
    low, high = _around(recalls.mean(), sum(recalls * (1 - recalls) / padded) / classes**2)
    return max(0.0, low), high


def bonett_price(gained: int, lost: int, total: int) -> Interval:
    """For two classifiers on the same images, from the images that only one of them gets right."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    return _around(up - down, (up + down - (up - down) ** 2) / (total + 2))


def agresti_caffo(right_before: int, right_after: int, total: int) -> Interval:
    """For two counts of right answers, taken as independent."""
    before, after = (right_before + 1) / (total + 2), (right_after + 1) / (total + 2)
    return _around(after - before, (before * (1 - before) + after * (1 - after)) / (total + 2))


def _around(centre: float, variance: float) -> Interval:
    return max(-1.0, centre - Z * sqrt(variance)), min(1.0, centre + Z * sqrt(variance))
