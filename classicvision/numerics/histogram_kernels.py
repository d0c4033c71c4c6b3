"""The inner loop of the χ² and intersection kernels, which no matrix product can express."""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised

ROWS_IN_CACHE = 16


@vectorised
def sum_over_bins(A: Array, B: Array, chi2: bool, out: Array) -> None:
    """Write Σ (a−b)²/(a+b), or else Σ min(a, b), for every row a of A and b of B."""
    tiny = np.float32(1e-30)
    for start in range(0, len(A), ROWS_IN_CACHE):
        for j in range(len(B)):
            b = B[j]
            for i in range(start, min(start + ROWS_IN_CACHE, len(A))):
                a = A[i]
                total = A.dtype.type(0)
                if chi2:
                    for k in range(len(a)):
                        total += (a[k] - b[k]) * (a[k] - b[k]) / (a[k] + b[k] + tiny)
                else:
                    for k in range(len(a)):
                        total += min(a[k], b[k])
                out[i, j] = total
