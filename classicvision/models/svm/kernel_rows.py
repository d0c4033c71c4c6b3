"""The two sources of a pair's kernel rows: computing them, and copying them from a matrix."""

from collections.abc import Callable, Sequence
from itertools import product
from math import ceil

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised
from classicvision.core.parallel import chunks, parallel_map
from classicvision.core.threads import worker_count
from classicvision.models.svm.row_cache import FillRows, RowCache
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.linalg import squared_norms

# Values are computed in tiles of about this shape, which stay in the core's cache.
TILE_ROWS, TILE_COLUMNS = 192, 512
# A thread is handed at least this many values to go over. Fewer take less time than the handover.
LEAST_SHARE = 2**19
# From this many features, computing a kernel value costs more than finding it in another row.
WIDE = 384


def share_out[Tile](
    job: Callable[[Sequence[Tile]], None], tiles: Sequence[Tile], values: int
) -> None:
    """Give each thread a run of tiles. The tiles, and so the results, ignore the thread count."""
    if values < 2 * LEAST_SHARE:
        job(tiles)
        return
    threads = min(worker_count(), values // LEAST_SHARE)
    parallel_map(job, [tiles[run] for run in chunks(len(tiles), ceil(len(tiles) / threads))])


def computing(kernel: Kernel, X: Array, rows: Array) -> FillRows:
    """Variable i is the example `X[rows[i]]`."""
    if X.shape[1] >= WIDE:
        return _computing_each_value_once(kernel, X, rows)
    strips = [(span, kernel.as_columns(X[rows[span]])) for span in chunks(len(rows), TILE_COLUMNS)]

    def fill(cache: RowCache, variables: Array, slots: Array) -> None:
        bands = [
            (slots[band], kernel.as_rows(X[rows[variables[band]]]))
            for band in _even_parts(len(variables), TILE_ROWS)
        ]

        def compute(run: Sequence[tuple[tuple[Array, Array], tuple[slice, Array]]]) -> None:
            for (band_slots, chosen), (span, columns) in run:
                cache.rows[band_slots, span] = kernel.between(chosen, columns)

        # Band by band, so that two threads seldom wait for the same new page of memory.
        share_out(compute, list(product(bands, strips)), len(variables) * len(rows) * X.shape[1])

    return fill


def _computing_each_value_once(kernel: Kernel, X: Array, rows: Array) -> FillRows:
    """The kernel is symmetric, so the rows in the cache hold some of each new row's values."""
    norms = squared_norms(X)[rows]

    def fill(cache: RowCache, variables: Array, slots: Array) -> None:
        chosen, is_known = X[rows[variables]], cache.slot_of >= 0
        known, unknown = np.flatnonzero(is_known), np.flatnonzero(~is_known)

        def compute(run: Sequence[tuple[Array, Array]]) -> None:
            for new, old in run:
                values = kernel(chosen, X[rows[new]], norms[new])
                _copy(values, np.arange(len(slots)), np.arange(len(new)), cache.rows, slots, new)
                _mirror(cache.rows, cache.slot_of[old], variables, slots, old)

        count = 2 * len(chunks(len(unknown), 2 * TILE_COLUMNS))
        tiles = list(zip(np.array_split(unknown, count), np.array_split(known, count), strict=True))
        share_out(compute, tiles, len(variables) * len(rows) * X.shape[1])

    return fill


def _even_parts(count: int, size: int) -> list[slice]:
    return chunks(count, ceil(count / max(1, round(count / size))))


def copying(matrix: Array, rows: Array, columns: Array) -> FillRows:
    """The kernel value of variables i and j is `matrix[rows[i], columns[j]]`."""
    places = np.arange(len(columns))

    def fill(cache: RowCache, variables: Array, slots: Array) -> None:
        def copy(run: Sequence[int]) -> None:
            _copy(matrix, rows[variables[run]], columns, cache.rows, slots[run], places)

        share_out(copy, range(len(variables)), len(variables) * len(columns))

    return fill


@vectorised
def _copy(
    matrix: Array, rows: Array, columns: Array, cache: Array, slots: Array, places: Array
) -> None:
    """`cache[np.ix_(slots, places)] = matrix[np.ix_(rows, columns)]`, several times as fast."""
    for i in range(len(rows)):
        source, target = matrix[rows[i]], cache[slots[i]]
        for k in range(len(columns)):
            target[np.uint64(places[k])] = source[np.uint64(columns[k])]


@vectorised
def _mirror(cache: Array, rows: Array, columns: Array, slots: Array, places: Array) -> None:
    """`cache[np.ix_(slots, places)] = cache[np.ix_(rows, columns)].T`."""
    for k in range(len(rows)):
        source, place = cache[rows[k]], np.uint64(places[k])
        for i in range(len(columns)):
            cache[np.uint64(slots[i]), place] = source[np.uint64(columns[i])]
