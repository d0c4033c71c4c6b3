"""Updates each query's nearest examples from one tile of distances, while it is in the cache."""

from classicvision.core.estimator import Array
from classicvision.core.jit import compiled

RUN = 64


@compiled
def keep_nearest(tile: Array, offsets: Array, first: int, keys: Array, indices: Array) -> None:
    """Keep the largest values of each row of `tile − offsets` in `keys`, in descending order.

    `indices` gets their example numbers; the tile's first column is example `first`.
    """
    for query in range(len(tile)):
        row, kept, where = tile[query], keys[query], indices[query]
        for start in range(0, len(row), RUN):
            values, shifts = row[start : start + RUN], offsets[start : start + RUN]
            worst, any_nearer = kept[-1], False
            # Nearly every run has nothing to keep, and this test vectorises.
            for k in range(len(values)):
                any_nearer |= values[k] - shifts[k] > worst
            if any_nearer:
                for k in range(len(values)):
                    if values[k] - shifts[k] > kept[-1]:
                        _insert_sorted(kept, where, values[k] - shifts[k], first + start + k)


@compiled
def _insert_sorted(keys: Array, indices: Array, key: float, index: int) -> None:
    """Insert an entry into a list in descending order, and drop the last."""
    place = len(keys) - 1
    while place > 0 and keys[place - 1] < key:
        keys[place], indices[place] = keys[place - 1], indices[place - 1]
        place -= 1
    keys[place], indices[place] = key, index
