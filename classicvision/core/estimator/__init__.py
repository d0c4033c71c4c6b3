"""scikit-learn's estimator protocol, without importing scikit-learn until it is needed.

That import takes longer than most stages and than a whole prediction. Estimators are dataclasses
whose annotations state the valid settings, for Python callers and for `params.yaml` alike.
"""

from classicvision.core.estimator.annotations import (
    Array,
    Count,
    Exponent,
    Fraction,
    Natural,
    NonNegative,
    Positive,
    Seed,
    takes_list,
)
from classicvision.core.estimator.base import Estimator, estimator
from classicvision.core.estimator.matrix import MatrixEstimator
from classicvision.core.estimator.transformer import Transformer

__all__ = [
    "Array",
    "Count",
    "Estimator",
    "Exponent",
    "Fraction",
    "MatrixEstimator",
    "Natural",
    "NonNegative",
    "Positive",
    "Seed",
    "Transformer",
    "estimator",
    "takes_list",
]
