"""Connected components, by a union-find that can limit their size."""

from collections.abc import Iterable, Sequence


def components(count: int, pairs: Iterable[Sequence[int]], largest: int | None = None) -> list[int]:
    """For each of `count` items, the first item that a chain of pairs joins it to.

    Pairs are taken in order, and one that would make a component exceed `largest` is passed over.
    """
    parents, sizes = list(range(count)), [1] * count

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for one, other in pairs:
        first, second = sorted((root(one), root(other)))
        if first != second and sizes[first] + sizes[second] <= (largest or count):
            parents[second] = first
            sizes[first] += sizes[second]
    return [root(item) for item in range(count)]
