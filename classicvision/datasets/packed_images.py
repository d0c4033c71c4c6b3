"""Images of any sizes in one file, read from disk as they are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import link

PIXELS, INDEX, CATALOGUE = "pixels.u8", "index.npy", "catalogue.npz"
WRITE_BUFFER_BYTES = 2**20


class Catalogue(NamedTuple):
    """What extraction needs to know of packed images. It holds no label and no file name."""

    # A digest of each image's pixels.
    keys: Array
    # The images that extractors learn from.
    dictionary_rows: Array
    # Whether images come and go.
    can_change: Array

    @classmethod
    def load(cls, folder: Path) -> Catalogue:
        with np.load(folder / CATALOGUE, allow_pickle=False) as arrays:
            return cls(**arrays)


class PackedImages(Sequence[Array]):
    """Each row of `index` is an image's offset in the file, height, width and channels."""

    def __init__(self, folder: Path, index: Array | None = None) -> None:
        self.folder = folder
        self.index_rows = np.load(folder / INDEX) if index is None else index

    def __len__(self) -> int:
        return len(self.index_rows)

    @overload
    def __getitem__(self, rows: int) -> Array: ...
    @overload
    def __getitem__(self, rows: slice | Array) -> PackedImages: ...
    def __getitem__(self, rows: int | slice | Array) -> Array | PackedImages:
        if isinstance(rows, int):
            return next(iter(self[np.array([rows])]))
        return PackedImages(self.folder, self.index_rows[rows])

    def fills_its_file(self) -> bool:
        """Whether these are all of the file's images, each once and in the file's order."""
        ends = self.index_rows[:, 1:].prod(axis=1).cumsum()
        size = (self.folder / PIXELS).stat().st_size
        return np.array_equal([0, *ends], [*self.index_rows[:, 0], size])

    def __reduce__(self) -> tuple[type, tuple[list[Array]]]:
        """A cluster's worker gets the pixels, since it may not see the file."""
        return list, (list(self),)

    def __iter__(self) -> Iterator[Array]:
        # Reading, unlike mapping, keeps the images out of this process's memory.
        with (self.folder / PIXELS).open("rb", buffering=0) as file:
            for offset, *shape in self.index_rows.tolist():
                file.seek(offset)
                image = np.frombuffer(file.read(prod(shape)), np.uint8).reshape(shape)
                yield image if shape[2] == 3 else image[..., 0]


def merged(old: PackedImages, places: Array, fresh: PackedImages) -> Iterable[Array]:
    """The images of `old` at `places`, with the next of `fresh` in place of each -1."""
    kept = old[places[places >= 0]]
    if not fresh:
        return kept
    sources = iter(kept), iter(fresh)
    return (next(sources[place < 0]) for place in places.tolist())


def pack(images: Iterable[Array], folder: Path) -> None:
    """Write images to `folder`. If a file already holds just these, it is linked to."""
    if isinstance(images, PackedImages) and images.fills_its_file():
        folder.mkdir(parents=True, exist_ok=True)
        link(images.folder / PIXELS, folder / PIXELS)
        np.save(folder / INDEX, images.index_rows)
        return
    with packing_into(folder) as append:
        for image in images:
            append(image)


@contextmanager
def packing_into(folder: Path) -> Iterator[Callable[[Array], None]]:
    """Yield a function that appends an image to the packed images in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    shapes = []

    def append(image: Array) -> None:
        shapes.append(image.shape if image.ndim == 3 else (*image.shape, 1))
        file.write(image.tobytes())

    with (folder / PIXELS).open("wb", buffering=WRITE_BUFFER_BYTES) as file:
        yield append
    sides = np.array(shapes, np.int64).reshape(-1, 3)
    sizes = sides.prod(axis=1)
    np.save(folder / INDEX, np.column_stack([sizes.cumsum() - sizes, sides]))
