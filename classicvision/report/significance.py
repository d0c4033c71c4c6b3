"""Tests whether one accuracy differs from another by more than the luck of the test set."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from classicvision.core.estimator import Array
from classicvision.training.intervals import Interval, Z, agresti_caffo, bonett_price

FALSE_ALARM_RATE = 0.05
RANDOM_SWAPS = 20_000


@dataclass(frozen=True)
class Difference:
    change: float
    interval: Interval
    p_value: float
    paired: bool


def paired_difference(before: Array, after: Array) -> Difference:
    """McNemar's exact test, from whether each image was classified correctly."""
    from scipy.stats import binomtest

    gained, lost = int(np.sum(after & ~before)), int(np.sum(before & ~after))
    p_value = binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
    interval = bonett_price(gained, lost, len(before))
    return Difference((gained - lost) / len(before), interval, p_value, paired=True)


def balanced_difference(before: Array, after: Array, labels: Array) -> Difference:
    """The paired test for the mean of the classes' accuracies.

    If neither classifier is better, swapping their answers on any image is as likely as not. The
    p-value is the share of random swaps that give as large a change. With one class, this is
    McNemar's test and the Bonett–Price interval.
    """
    gained, sizes = _per_class(after & ~before, labels)
    lost, _ = _per_class(before & ~after, labels)
    change = np.mean((gained - lost) / sizes)
    differing = gained + lost
    swapped = np.random.default_rng(0).binomial(differing, 0.5, (RANDOM_SWAPS, len(sizes)))
    by_chance = np.mean((differing - 2 * swapped) / sizes, axis=1)
    p_value = (1 + np.sum(np.abs(by_chance) >= abs(change) - 1e-12)) / (1 + RANDOM_SWAPS)
    (up, padded), (down, _) = _smoothed(gained, sizes), _smoothed(lost, sizes)
    centre = np.mean(up - down)
    variance = _variance_of_mean(up - down, up + down, padded)
    interval = _around(centre, np.sqrt(variance))
    return Difference(float(change), interval, float(p_value), paired=True)


def independent_difference(
    right_before: Array, sizes_before: Array, right_after: Array, sizes_after: Array
) -> Difference:
    """For the mean of the classes' accuracies on two separate sets, from each class's counts."""
    change = variance = 0.0
    for sign, right, sizes in ((-1, right_before, sizes_before), (1, right_after, sizes_after)):
        shares, padded = _smoothed(right, sizes)
        change += sign * shares.mean()
        variance += _variance_of_mean(shares, shares, padded)
    error = np.sqrt(variance)
    p_value = 2 * NormalDist().cdf(-abs(change) / error)
    return Difference(change, _around(change, error), p_value, paired=False)


def counted_difference(before: int, after: int, total: int) -> Difference:
    """Fisher's exact test, from the numbers of right answers. It misses more small changes."""
    from scipy.stats import fisher_exact

    p_value = fisher_exact([[before, total - before], [after, total - after]]).pvalue
    interval = agresti_caffo(before, after, total)
    return Difference((after - before) / total, interval, p_value, paired=False)


def verdicts[Key](differences: dict[Key, Difference]) -> dict[Key, str]:
    """Holm's method, so that the false-alarm rate holds for the whole table and not each row."""
    result = dict.fromkeys(differences, "within noise")
    for rank, name in enumerate(sorted(differences, key=lambda name: differences[name].p_value)):
        if differences[name].p_value > FALSE_ALARM_RATE / (len(differences) - rank):
            break
        result[name] = "better" if differences[name].change > 0 else "worse"
    return result


def _per_class(marked: Array, labels: Array) -> tuple[Array, Array]:
    """How many images of each class are marked, and how many it has."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.bincount(classes[marked], minlength=len(sizes)), sizes


def _smoothed(counts: Array, sizes: Array) -> tuple[Array, Array]:
    """Shares and sizes with two imagined images spread over the classes, so no variance is zero."""
    padded = sizes + 2 / len(sizes)
    return (counts + 1 / len(sizes)) / padded, padded


def _variance_of_mean(means: Array, mean_squares: Array, sizes: Array) -> float:
    """Deviations are from the mean of all classes: a class of one image has none from its own."""
    centre = means.mean()
    return float(np.sum((mean_squares - 2 * centre * means + centre**2) / sizes) / len(sizes) ** 2)


def _around(centre: float, error: float) -> Interval:
    return max(-1.0, centre - Z * error), min(1.0, centre + Z * error)
