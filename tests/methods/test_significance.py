import numpy as np
import pytest
from scipy import stats

from classicvision.report.significance import counted_difference, paired_difference, verdicts
from classicvision.training.intervals import wilson


def answers(rng, accuracy_after=0.7, shared=0.6, images=1000):
    """Two classifiers that find the same `shared` part of the images equally hard."""
    luck = rng.random((2, images))
    luck[1] = np.where(rng.random(images) < shared, luck[0], luck[1])
    return luck[0] < 0.7, luck[1] < accuracy_after


@pytest.mark.parametrize(("right", "total"), [(0, 10), (7, 10), (8712, 10_000), (40, 40)])
def test_wilson_agrees_with_scipy(right, total):
    expected = stats.binomtest(right, total).proportion_ci(method="wilson")
    assert wilson(right / total, total) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_tests_and_intervals_agree_with_scipy(seed):
    before, after = answers(np.random.default_rng(seed), 0.73)
    gained, lost = np.sum(after > before), np.sum(after < before)
    paired = paired_difference(before, after)
    assert paired.p_value == pytest.approx(
        2 * stats.binom.cdf(min(gained, lost), gained + lost, 0.5)
    )
    expected = stats.ttest_rel(after * 1.0, before * 1.0).confidence_interval()
    assert paired.interval == pytest.approx(tuple(expected), abs=1e-3)
    counted, counts = (
        counted_difference(before.sum(), after.sum(), 1000),
        (before.sum(), after.sum()),
    )
    assert counted.p_value == pytest.approx(
        2 * stats.hypergeom.cdf(min(counts), 2000, sum(counts), 1000)
    )
    expected = stats.ttest_ind(after * 1.0, before * 1.0).confidence_interval()
    assert counted.interval == pytest.approx(tuple(expected), abs=1e-3)


@pytest.mark.parametrize(("paired", "rows"), [(True, 1), (False, 1), (True, 4)])
def test_about_five_percent_are_false_alarms(paired, rows):
    rng = np.random.default_rng(0)

    def difference():
        if paired:
            return paired_difference(*answers(rng))
        return counted_difference(*(side.sum() for side in answers(rng, shared=0)), 1000)

    tables = (verdicts({row: difference() for row in range(rows)}) for _ in range(1000))
    alarms = np.mean([set(table.values()) != {"within noise"} for table in tables])
    assert 0.03 <= alarms <= 0.06
