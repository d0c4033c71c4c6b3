"""Tests whether one accuracy differs from another by more than the luck of the test set."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest, fisher_exact

from classicvision.core.estimator import Array
from classicvision.training.intervals import Interval, agresti_caffo, bonett_price

FALSE_ALARM_RATE = 0.05


@dataclass(frozen=True)
class Difference:
    change: float
    interval: Interval
    p_value: float
    paired: bool


def paired_difference(before: Array, after: Array) -> Difference:
    """McNemar's exact test, from whether each image was classified correctly."""
    gained, lost = int(np.sum(after & ~before)), int(np.sum(before & ~after))
    p_value = binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
    interval = bonett_price(gained, lost, len(before))
    return Difference((gained - lost) / len(before), interval, p_value, paired=True)


def counted_difference(before: int, after: int, total: int) -> Difference:
    """Fisher's exact test, from the numbers of right answers. It misses more small changes."""
    p_value = fisher_exact([[before, total - before], [after, total - after]]).pvalue
    interval = agresti_caffo(before, after, total)
    return Difference((after - before) / total, interval, p_value, paired=False)


def verdicts(differences: dict[str, Difference]) -> dict[str, str]:
    """Holm's method, so that the false-alarm rate holds for the whole table and not each row."""
    result = dict.fromkeys(differences, "within noise")
    for rank, name in enumerate(sorted(differences, key=lambda name: differences[name].p_value)):
        if differences[name].p_value > FALSE_ALARM_RATE / (len(differences) - rank):
            break
        result[name] = "better" if differences[name].change > 0 else "worse"
    return result
