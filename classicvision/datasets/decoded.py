"""A data set's pixels on disk. Only the files that the store does not hold are decoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from classicvision.core.files import remove
from classicvision.datasets.base import DatasetSettings, Sample
from classicvision.datasets.packed_images import INDEX, PackedImages, merged, pack, packing_into
from classicvision.datasets.reading import Look, Picture, file_keys, read_pictures
from classicvision.store import KEY, Store, places_among, recipe_of

LOOKS = "looks.npz"
# Enough to tell which of several data sets in a store is this one.
PROBED_FILES = 16


@dataclass(frozen=True)
class Decoded:
    """`images` has one image for each of the `pictures`. `skipped` names the unreadable files."""

    pictures: list[Picture]
    images: PackedImages
    skipped: list[str]


def decode(
    samples: Sequence[Sample],
    settings: DatasetSettings,
    scratch: Path,
    store: Store | None,
    name: str,
) -> Decoded:
    """Read every sample. The result's files are in the new folder `scratch`."""
    old, new, whole = scratch / "old", scratch / "new", scratch / "whole"
    recipe = recipe_of(
        (settings.resize().get_params(), settings.seeks_copies), ["datasets", "images"]
    )
    probes = file_keys(samples[:: 1 + len(samples) // PROBED_FILES])
    if not (probes and settings.can_change):
        store = None
    known = store.fetch(recipe, np.array(probes, KEY), old) if store else None
    looks = {} if known is None else dict(zip(known.tolist(), _load_looks(old), strict=True))
    with packing_into(new) as append:
        pictures, skipped = read_pictures(samples, settings, append, looks)
    if store is None:
        return Decoded(pictures, PackedImages(new), skipped)

    keys = np.array([picture.key for picture in pictures], KEY)
    digests = np.array([picture.look.digest for picture in pictures], KEY)
    # A study keeps each distinct image once, in this order, so the two can share one file.
    _, firsts, rows = np.unique(digests, return_index=True, return_inverse=True)
    if known is None:
        pack(PackedImages(new)[firsts], whole)
    else:
        places = places_among(keys, known)
        fresh = PackedImages(new)[(np.cumsum(places < 0) - 1)[firsts[places[firsts] < 0]]]
        pack(merged(PackedImages(old), places[firsts], fresh), whole)
    remove(old)
    remove(new)
    np.save(whole / INDEX, PackedImages(whole).index_rows[rows])
    _save_looks(whole, [picture.look for picture in pictures])
    store.add(name, recipe, keys, whole)
    return Decoded(pictures, PackedImages(whole), skipped)


def _save_looks(folder: Path, looks: list[Look]) -> None:
    digests, thumbnails, blank_levels = zip(*looks, strict=True)
    np.savez(
        folder / LOOKS,
        digests=np.array(digests, KEY),
        thumbnails=np.frombuffer(b"".join(thumbnails), np.uint8).reshape(
            len(looks), len(thumbnails[0])
        ),
        blank_levels=blank_levels,
    )


def _load_looks(folder: Path) -> list[Look]:
    with np.load(folder / LOOKS, allow_pickle=False) as arrays:
        thumbnails = map(bytes, arrays["thumbnails"])
        return list(
            map(
                Look,
                arrays["digests"].tolist(),
                thumbnails,
                arrays["blank_levels"].tolist(),
                strict=True,
            )
        )
