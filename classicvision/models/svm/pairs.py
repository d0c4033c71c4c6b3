"""Solves every pair of classes, one pair per thread, within a memory budget."""

import threading
from itertools import chain, combinations

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, worker_count
from classicvision.models.svm.row_cache import RowCache
from classicvision.models.svm.smo import SMALLEST_CACHE, FillRows, Solution, solve
from classicvision.numerics.kernels import HISTOGRAM_KERNELS, Kernel
from classicvision.numerics.linalg import squared_norms

# From this many features, computing a kernel value costs much more than copying it.
COSTLY_FEATURES = 128
# The most rows for which the whole kernel matrix is computed: for several pairs, and for one.
SHARED_MATRIX_ROWS, LONE_MATRIX_ROWS = 16_384, 4096
# A kernel row is split between threads only into parts of at least this length.
LEAST_COLUMNS = 4096
# Tiny pairs take less time to solve than to hand to a thread.
BATCH_EXAMPLES = 512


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
) -> list[Solution]:
    """`members` lists each class's rows. Without a `kernel`, X is the kernel matrix."""
    if kernel and _worth_a_matrix(X, len(members), kernel, budget):
        X, kernel = kernel.matrix(X, X), None
        budget -= X.nbytes
    diagonal = (kernel.diagonal(X) if kernel else X.diagonal()).astype(np.float64)
    pairs = list(combinations(members, 2))
    largest = sum(sorted(map(len, members))[-2:])
    share = budget // min(worker_count(), len(pairs)) // X.itemsize
    capacity = min(largest**2, max(share, SMALLEST_CACHE * largest))
    thread, helpers = _ThreadMemory(), worker_count() if len(pairs) == 1 else 1

    def solve_pair(pair: tuple[Array, Array]) -> Solution:
        rows = np.concatenate(pair)
        size = len(rows)
        if not hasattr(thread, "memory"):
            thread.memory = np.empty(capacity, X.dtype)
        cache = thread.memory[: min(size, capacity // size) * size].reshape(-1, size)
        signs = np.repeat([1.0, -1.0], [len(side) for side in pair])
        fill_rows = (
            _computing(kernel, X[rows], cache, helpers) if kernel else _copying(X, rows, cache)
        )
        return solve(fill_rows, RowCache(cache), diagonal[rows], signs, costs[rows], tol, max_steps)

    batches = [pairs[some] for some in chunks(len(pairs), BATCH_EXAMPLES // largest)]
    solved = parallel_map(
        lambda batch: list(map(solve_pair, batch)), batches, "class pairs", portable=True
    )
    return list(chain.from_iterable(solved))


def _computing(kernel: Kernel, examples: Array, cache: Array, threads: int) -> FillRows:
    # With few features, BLAS multiplies a few rows by a column-major matrix a third faster.
    layout = np.ascontiguousarray if _is_costly(examples, kernel) else np.asfortranarray
    parts = chunks(len(examples), max(LEAST_COLUMNS, -(-len(examples) // threads)))
    tiles = [(part, layout(examples[part]), squared_norms(examples[part])) for part in parts]

    def fill_rows(variables: Array, slots: Array) -> None:
        chosen = examples[variables]

        def fill(tile: tuple[slice, Array, Array]) -> None:
            cache[slots, tile[0]] = kernel(chosen, *tile[1:])

        parallel_map(fill, tiles)

    return fill_rows


def _copying(matrix: Array, rows: Array, cache: Array) -> FillRows:
    def fill_rows(variables: Array, slots: Array) -> None:
        cache[slots] = matrix.take(rows[variables, None] * len(matrix) + rows)

    return fill_rows


def _is_costly(X: Array, kernel: Kernel) -> bool:
    return X.shape[1] >= COSTLY_FEATURES or kernel.name in HISTOGRAM_KERNELS


def _worth_a_matrix(X: Array, classes: int, kernel: Kernel, budget: int) -> bool:
    """With costly kernel values, one symmetric matrix beats computing each pair's rows."""
    most_rows = SHARED_MATRIX_ROWS if classes > 2 else LONE_MATRIX_ROWS
    return _is_costly(X, kernel) and len(X) <= most_rows and len(X) ** 2 * X.itemsize <= budget // 2
