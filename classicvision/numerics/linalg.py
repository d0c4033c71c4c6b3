"""Small pieces of linear algebra that several methods share."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.memory import require_memory
from classicvision.core.parallel import chunks, parallel_map, parallel_stream
from classicvision.core.threads import single_blas

CHUNK_VALUES = 2**23
CACHED_VALUES = 2**19
# Up to this width, each thread can afford a covariance matrix of its own.
NARROW = 512
# Below this share of the largest variance, float32 data holds only rounding noise. For float64
# data, the share is the square of this.
NOISE_FLOOR = 1e-6
# Up to this size, all eigenvectors cost less than importing the solver for a few.
FULL_DECOMPOSITION = 1024
# A product is cut into about this many bands of rows, within these bounds on their height.
BANDS, BAND_ROWS = 8, (128, 1024)
POWER_ITERATIONS = 2
ROOT_ITERATIONS = 5
SMALLER = "Lower the features' size, words, gaussians or channels"


def row_chunks(X: Array) -> list[slice]:
    return chunks(len(X), CHUNK_VALUES // X.shape[1])


def block_slices(widths: Sequence[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(accumulate(widths, initial=0))]


def check_blocks(widths: Sequence[int], columns: int, *per_block: Sequence[float] | None) -> None:
    if sum(widths) != columns:
        raise InputError(f"blocks add up to {sum(widths)}, but X has {columns} columns.")
    for values in per_block:
        if values and len(values) != len(widths):
            raise InputError(f"{values} needs one value for each of {len(widths)} blocks.")


def exp_in_place(rows: Array) -> None:
    """OpenCV's exponential is as exact as NumPy's, and four to five times as fast."""
    import cv2

    cv2.exp(rows, rows)


def product(A: Array, B: Array) -> Array:
    """Return A @ B, on every core."""
    result = np.empty((len(A), B.shape[1]), np.result_type(A, B))
    parallel_map(lambda rows: np.matmul(A[rows], B, out=result[rows]), _bands(len(A)))
    return result


def gram(A: Array) -> Array:
    """Return A @ A.T, on every core, computing only one triangle."""
    result = np.empty((len(A), len(A)), A.dtype)

    def fill(rows: slice) -> None:
        result[rows, rows] = A[rows] @ A[rows].T
        result[rows, : rows.start] = A[rows] @ A[: rows.start].T
        result[: rows.start, rows] = result[rows, : rows.start].T

    # The longest bands go first, so that the threads finish together.
    parallel_map(fill, _bands(len(A))[::-1])
    return result


def _bands(rows: int) -> list[slice]:
    return chunks(rows, int(np.clip(rows // BANDS, *BAND_ROWS)))


def softmax(scores: Array, axis: int = -1) -> Array:
    """Tiny terms are floored, since subnormal numbers stall BLAS."""
    terms = scores - scores.max(axis, keepdims=True)
    np.exp(np.maximum(terms, -40, out=terms), out=terms)
    terms *= 1 / terms.sum(axis, keepdims=True)
    return terms


def sum_by_group(X: Array, groups: Array, count: int, weights: Array | None = None) -> Array:
    """Return shape (count, features): the weighted sum of the rows in each group."""
    from scipy.sparse import csc_array

    weights = np.ones(len(X), X.dtype) if weights is None else weights
    return csc_array((weights, groups, np.arange(len(X) + 1)), shape=(count, len(X))) @ X


def squared_norms(X: Array) -> Array:
    return np.einsum("...i,...i->...", X, X)


def unit_rows(X: Array) -> Array:
    """Scale to unit length along the last axis; zero stays zero."""
    return X / np.maximum(np.sqrt(squared_norms(X)), 1e-12)[..., None]


def signed_sqrt(X: Array) -> Array:
    return np.copysign(np.sqrt(np.abs(X)), X)


def column_means(X: Array) -> Array:
    sums = parallel_stream(lambda rows: X[rows].sum(axis=0, dtype=np.float64), _tiles(X))
    return (sum(sums, np.zeros(X.shape[1])) / len(X)).astype(X.dtype)


def column_variances(X: Array, mean: Array) -> Array:
    """In float64, and zero for a column that is constant but for rounding."""

    def squares(rows: slice) -> Array:
        return squared_norms((X[rows] - mean).T)

    tiles = chunks(len(X), CACHED_VALUES // X.shape[1])
    variances = sum(parallel_stream(squares, tiles), np.zeros(X.shape[1])) / len(X)
    rounding = len(X) * np.finfo(np.float64).eps
    return np.where(variances > (rounding * mean.astype(np.float64)) ** 2, variances, 0)


def squared_distances(X: Array, point: Array) -> Array:
    tiles = chunks(len(X), CACHED_VALUES // X.shape[1])
    return np.concatenate(parallel_map(lambda rows: squared_norms(X[rows] - point), tiles))


def total_variance(X: Array, mean: Array) -> float:
    """The mean squared distance of the rows from `mean`, or 1 if they all lie on it."""
    return float(squared_distances(X, mean).mean(dtype=np.float64)) or 1.0


def noise_floor(dtype: DTypeLike) -> float:
    return NOISE_FLOOR if dtype == np.float32 else NOISE_FLOOR**2


def covariance(X: Array, mean: Array) -> Array:
    # Its eigenvectors and their workspace take three times as much again.
    require_memory(4 * 8 * X.shape[1] ** 2, f"The covariance of {X.shape[1]} features", SMALLER)

    def scatter(rows: slice) -> Array:
        centred = X[rows] - mean
        return centred.T @ centred if X.shape[1] <= NARROW else gram(centred.T)

    total = np.zeros((X.shape[1], X.shape[1]))
    for part in parallel_stream(scatter, _tiles(X), threaded=X.shape[1] <= NARROW):
        total += part
    return total / len(X)


def project(X: Array, mean: Array, axes: Array) -> Array:
    """Return (X − mean) @ axes.T, without a centred copy of X."""
    result = np.empty((len(X), len(axes)), np.result_type(X, mean, axes))
    tiles = _tiles(X) if X.shape[1] <= NARROW else _bands(len(X))
    parallel_map(lambda rows: np.matmul(X[rows] - mean, axes.T, out=result[rows]), tiles)
    return result


def _tiles(X: Array) -> list[slice]:
    return chunks(len(X), CACHED_VALUES // X.shape[1] if X.shape[1] <= NARROW else 4096)


def principal_axes(X: Array, mean: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return variances (k,) and axes (k, features), largest first; k = min(*X.shape, count)."""
    if len(X) >= X.shape[1]:
        variances, vectors = _leading_eigenpairs(covariance(X, mean), count, X.dtype)
        axes = vectors.T.astype(X.dtype)
    else:
        require_memory(3 * X.nbytes, f"Finding the axes of {X.shape[1]} features", SMALLER)
        centred = X - mean
        variances, vectors = _leading_eigenpairs(gram(centred) / len(X), count, X.dtype)
        axes = unit_rows(product(centred.T, vectors).T)
    return np.maximum(variances, 0), fix_signs(axes)


def leading_axes(X: Array, mean: Array, count: int) -> tuple[Array, Array]:
    """As `principal_axes`, but a few axes of a large matrix are only approximated.

    The rows are first projected on a subspace that holds nearly as much of their variance as the
    true axes do (Halko, Martinsson and Tropp, 2011).
    """
    if min(X.shape) <= max(FULL_DECOMPOSITION, 4 * count):
        return principal_axes(X, mean, count)
    centred = X - mean
    basis = centred[np.linspace(0, len(X) - 1, count + count // 2).astype(int)].T
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(product(centred.T, product(centred, basis))).Q
    variances, axes = principal_axes(product(centred, basis), np.zeros_like(basis[0]), count)
    return variances, fix_signs(axes @ basis.T)


def approximate_square_roots(matrices: Array) -> Array:
    """The roots of a stack of positive semi-definite matrices, by Newton–Schulz iterations.

    They need only matrix products, and a fraction of an eigendecomposition's time. Eigenvalues
    below about 1/20 of a matrix's norm get less than their root, which costs no accuracy.
    """
    norms = np.sqrt(squared_norms(matrices.reshape(len(matrices), -1)))[:, None, None]
    roots, identity = matrices / norms, np.eye(matrices.shape[1], dtype=matrices.dtype)
    step = inverses = 1.5 * identity - 0.5 * roots
    for iteration in range(1, ROOT_ITERATIONS):
        roots = roots @ step
        if iteration > 1:
            inverses = step @ inverses
        step = 1.5 * identity - 0.5 * (inverses @ roots)
    return roots @ step * np.sqrt(norms)


def _leading_eigenpairs(matrix: Array, count: int | None, dtype: DTypeLike) -> tuple[Array, Array]:
    size = len(matrix)
    if count and size > FULL_DECOMPOSITION and count <= size // 4:
        from scipy.linalg import eigh

        with single_blas(after_import=True):
            values, vectors = eigh(matrix.astype(dtype), subset_by_index=(size - count, size - 1))
    else:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def fix_signs(axes: Array) -> Array:
    """Make each row's largest entry positive, since LAPACK builds differ in sign."""
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return np.where(largest < 0, -axes, axes)


def whitening_scales(variances: Array, strength: float, floor: float = NOISE_FLOOR) -> Array:
    """Factors that leave the variances as they are at strength 0, and make them equal at 1."""
    relative = variances / (variances.max() or 1.0)
    return np.maximum(relative, floor) ** (-strength / 2)


def interleave(symmetric: Array, antisymmetric: Array) -> Array:
    """Lay out mirror features: mirroring an image negates the odd-numbered columns."""
    return np.stack([symmetric, antisymmetric], axis=-1).reshape(*symmetric.shape[:-1], -1)
