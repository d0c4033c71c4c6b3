"""Solves every pair of classes, a pair a thread, within a memory budget."""

import threading
from itertools import combinations

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.linalg import squared_norms
from classicvision.core.parallel import parallel_map, worker_count
from classicvision.kernels import HISTOGRAM_KERNELS, Kernel
from classicvision.models.svm.smo import SMALLEST_CACHE, Solution, solve

# With costly kernel values, one matrix for all pairs beats computing each pair's rows.
SHARED_MATRIX_FEATURES = 128
SHARED_MATRIX_ROWS = 16_384


class _ThreadMemory(threading.local):
    """A thread keeps its cache from pair to pair: fresh memory costs more than filling it."""

    memory: Array

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


def solve_pairs(
    X: Array,
    members: list[Array],
    costs: Array,
    kernel: Kernel | None,
    budget: int,
    tol: float,
    max_steps: int,
) -> list[Solution]:
    """`members` lists each class's rows. Without a `kernel`, X is the kernel matrix."""
    if kernel and len(members) > 2 and _worth_sharing(X, kernel, budget):
        X, kernel = kernel.matrix(X, X), None
        budget -= X.nbytes
    diagonal = (kernel.diagonal(X) if kernel else X.diagonal()).astype(np.float64)
    pairs = list(combinations(members, 2))
    largest = sum(sorted(map(len, members))[-2:])
    share = budget // min(worker_count(), len(pairs)) // X.itemsize
    capacity = min(largest**2, max(share, SMALLEST_CACHE * largest))
    thread = _ThreadMemory()

    def solve_pair(pair: tuple[Array, Array]) -> Solution:
        rows = np.concatenate(pair)
        size = len(rows)
        if not hasattr(thread, "memory"):
            thread.memory = np.empty(capacity, X.dtype)
        cache = thread.memory[: min(size, capacity // size) * size].reshape(-1, size)
        signs = np.repeat([1.0, -1.0], [len(side) for side in pair])
        if kernel:
            # BLAS multiplies a few rows by a column-major matrix a third faster.
            examples = np.asarray(X[rows], order="C" if kernel.name in HISTOGRAM_KERNELS else "F")
            norms = squared_norms(examples)

        def kernel_rows(indices: Array, out: Array) -> None:
            if kernel:
                kernel(X[rows[indices]], examples, norms, out)
            else:
                out[:] = X[rows[indices, None], rows]

        return solve(kernel_rows, cache, diagonal[rows], signs, costs[rows], tol, max_steps)

    return parallel_map(solve_pair, pairs, "class pairs", portable=True)


def _worth_sharing(X: Array, kernel: Kernel, budget: int) -> bool:
    costly = X.shape[1] >= SHARED_MATRIX_FEATURES or kernel.name in HISTOGRAM_KERNELS
    return costly and len(X) <= SHARED_MATRIX_ROWS and len(X) ** 2 * X.itemsize <= budget // 2
