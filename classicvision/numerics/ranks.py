"""The values of given ranks in long rows, without sorting most of each row."""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import compiled

# Values are counted by this many leading bits: the sign, the exponent and four more.
BUCKET_BITS = 13
# Shorter rows take less time to sort than the buckets take to clear.
LEAST_BUCKETED = 2048


def values_at_ranks(rows: Array, ranks: Array) -> Array:
    """`np.sort(rows)[:, ranks]`, for float32 rows and rising ranks."""
    if rows.shape[1] < LEAST_BUCKETED:
        return np.sort(rows)[:, ranks]
    result = np.empty((len(rows), len(ranks)), np.float32)
    kept, places = np.empty(rows.shape[1], np.uint32), np.empty_like(ranks)
    for bits, found in zip(np.ascontiguousarray(rows).view(np.uint32), result, strict=True):
        count = _keep_buckets(bits, ranks, kept, places)
        found[:] = np.sort(kept[:count].view(np.float32))[places]
    return result


@compiled
def _keep_buckets(bits: Array, ranks: Array, kept: Array, places: Array) -> int:
    """Copy the values of each bucket that holds a rank to `kept`, and return their number.

    `places` receives the ranks among those values.
    """
    buckets, shift = 1 << BUCKET_BITS, np.uint32(32 - BUCKET_BITS)
    counts = np.zeros(buckets, np.uint32)
    for value in bits:
        counts[value >> shift] += 1
    found = seen = skipped = 0
    for order in range(buckets):
        # Negative numbers have the sign bit, and fall as their other bits rise.
        bucket = buckets - 1 - order if order < buckets // 2 else order - buckets // 2
        size, counts[bucket] = counts[bucket], 0
        seen += size
        while found < len(ranks) and ranks[found] < seen:
            places[found], counts[bucket] = ranks[found] - skipped, 1
            found += 1
        skipped += 0 if counts[bucket] else size
    count = 0
    for value in bits:
        kept[count] = value
        count += counts[value >> shift]
    return count
