"""Solves every pair of classes on all cores, within a memory budget."""

import threading
from itertools import chain, combinations

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map
from classicvision.core.threads import worker_count
from classicvision.models.svm.kernel_rows import computing, copying
from classicvision.models.svm.row_cache import RowCache
from classicvision.models.svm.solver import SMALLEST_CACHE, Solution, solve
from classicvision.numerics.kernels import HISTOGRAM_KERNELS, Kernel
from classicvision.numerics.linalg import block_slices

# From this many features, computing a kernel value costs much more than copying it.
COSTLY_FEATURES = 128
# The most rows for which the whole kernel matrix is computed: for several pairs, and for one.
SHARED_MATRIX_ROWS, LONE_MATRIX_ROWS = 16_384, 4096
# Tiny pairs take less time to solve than to hand to a thread.
BATCH_EXAMPLES = 2048
# The share of the budget for a pair's rows. The rest is for the matrices of its shrunk problems.
ROWS_SHARE = 0.9


class _ThreadMemory(threading.local):
    """Each thread reuses its cache for the next pair, since page faults on new memory are slow."""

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
    shrinking: bool,
) -> list[Solution]:
    """`members` lists each class's rows. Without a `kernel`, X is the kernel matrix."""
    if kernel and _worth_a_matrix(X, len(members), kernel, budget):
        # In the order of the classes, a pair's values are two runs of each row.
        order = np.concatenate(members)
        blocks = block_slices([len(rows) for rows in members])
        members = [np.arange(block.start, block.stop) for block in blocks]
        X, costs = X[order], costs[order]
        X, kernel = kernel.matrix(X, X), None
        budget -= X.nbytes
    diagonal = (kernel.diagonal(X) if kernel else X.diagonal()).astype(np.float64)
    pairs = list(combinations(members, 2))
    largest = sum(sorted(map(len, members))[-2:])
    affordable = int(ROWS_SHARE * budget) // X.itemsize
    # A cache's size changes the solver's path, so it must not depend on the number of threads.
    capacity = min(largest**2, max(affordable, SMALLEST_CACHE * largest))
    thread = _ThreadMemory()

    def solve_pair(pair: tuple[Array, Array]) -> Solution:
        rows = np.concatenate(pair)
        size = len(rows)
        if not hasattr(thread, "memory"):
            thread.memory = np.empty(capacity, X.dtype)
        memory = thread.memory[: min(size, capacity // size) * size].reshape(-1, size)
        cache = RowCache(memory, computing(kernel, X, rows) if kernel else copying(X, rows, rows))
        signs = np.repeat([1.0, -1.0], [len(side) for side in pair])
        return solve(cache, diagonal[rows], signs, costs[rows], tol, max_steps, shrinking)

    # If the budget holds fewer caches than there are threads, there are only as many batches.
    caches = max(1, affordable // capacity)
    batch = BATCH_EXAMPLES // largest if caches >= worker_count() else -(-len(pairs) // caches)
    batches = [pairs[some] for some in chunks(len(pairs), batch)]
    solved = parallel_map(
        lambda batch: list(map(solve_pair, batch)), batches, "class pairs", portable=True
    )
    return list(chain.from_iterable(solved))


def _worth_a_matrix(X: Array, classes: int, kernel: Kernel, budget: int) -> bool:
    """With costly kernel values, one symmetric matrix beats computing each pair's rows."""
    is_costly = X.shape[1] >= COSTLY_FEATURES or kernel.name in HISTOGRAM_KERNELS
    most_rows = SHARED_MATRIX_ROWS if classes > 2 else LONE_MATRIX_ROWS
    return is_costly and len(X) <= most_rows and len(X) ** 2 * X.itemsize <= budget // 2
