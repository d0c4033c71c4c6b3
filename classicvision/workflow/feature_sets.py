"""Feature matrices on disk, with one row for each packed image."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.files import file_digest, read_json, write_json
from classicvision.core.memory import require_memory
from classicvision.core.parallel import chunks, parallel_map
from classicvision.datasets.split import Rows
from classicvision.numerics.linalg import block_slices

ABOUT = "about.json"
CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Block:
    """A set that has a matrix of its own, as it enters a combination."""

    name: str
    # Of its fitted step and of its matrix.
    step_digest: str
    digest: str
    # Under cross-validation, a reduction has one more matrix a fold, fitted without that fold.
    folds: list[int]
    weight: float = 1.0
    scale: float = 1.0


class FeatureSet:
    """One matrix or, for a combination, several that are read side by side.

    `image_rows` maps the split's rows to the matrices'. With `kept`, only those blocks are read.
    """

    def __init__(self, folder: Path, name: str, image_rows: Array, kept: list[int] | None) -> None:
        about = read_json(folder / name / ABOUT)
        blocks = [Block(**block) for block in about["blocks"]]
        self.step_digest: str = about["step_digest"]
        self.blocks = blocks if kept is None else [blocks[index] for index in kept]
        self.weights = [block.weight for block in self.blocks]
        self.per_fold = any(block.folds for block in self.blocks)
        self._image_rows = image_rows
        self._folder = folder
        self._carried: dict[int | None, list[Array]] = {}
        self._matrices(None)  # so that a missing file is found at once

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker gets the matrices, since it may not see the files."""
        folds = {None, *(fold for block in self.blocks for fold in block.folds)}
        return vars(self) | {"_carried": {fold: self._matrices(fold) for fold in folds}}

    def widths(self, fold: int | None = None) -> list[int]:
        return [matrix.shape[1] for matrix in self._matrices(fold)]

    def read(self, rows: Rows, fold: int | None = None, dtype: DTypeLike = "f4") -> Array:
        """Those rows of the split. A copy has type `dtype`; mapped rows stay float32."""
        return self.read_images(self._image_rows[rows], fold, dtype)

    def read_images(self, rows: Array, fold: int | None = None, dtype: DTypeLike = "f4") -> Array:
        """The features of those packed images, mapped from the file where that is possible."""
        matrices = self._matrices(fold)
        widths = [matrix.shape[1] for matrix in matrices]
        is_run = len(rows) > 0 and np.all(np.diff(rows) == 1)
        if is_run and matrices[0].dtype == np.float32 and [b.scale for b in self.blocks] == [1]:
            return matrices[0][rows[0] : rows[-1] + 1]
        size = np.dtype(dtype).itemsize * len(rows) * sum(widths)
        require_memory(size, f"Reading {len(rows)} rows of features")
        result = np.empty((len(rows), sum(widths)), dtype)

        def fill(some: slice) -> None:
            blocks = zip(self.blocks, self._matrices(fold), block_slices(widths), strict=True)
            for block, matrix, columns in blocks:
                np.multiply(matrix[rows[some]], np.float32(block.scale), out=result[some, columns])

        parallel_map(fill, chunks(len(rows), CHUNK_ROWS))
        return result

    def _matrices(self, fold: int | None) -> list[Array]:
        """Mapped anew for each chunk, since a map's pages count as memory while it lives."""
        if self._carried:
            return self._carried.get(fold, self._carried[None])
        return [
            read_matrix(self._folder / block.name / matrix_name(fold if block.folds else None))
            for block in self.blocks
        ]


def write_about(folder: Path, name: str, step_digest: str, folds: Sequence[int] = ()) -> None:
    """Describe a set whose own matrices are in `folder`."""
    block = Block(name, step_digest, file_digest(folder / matrix_name()), list(folds))
    write_blocks(folder, step_digest, [block])


def write_blocks(folder: Path, step_digest: str, blocks: list[Block]) -> None:
    """Write a set's `ABOUT` file, which changes whenever any of its blocks' matrices does."""
    write_json(folder / ABOUT, {"step_digest": step_digest, "blocks": list(map(vars, blocks))})


def matrix_name(fold: int | None = None) -> str:
    return "features.npy" if fold is None else f"fold{fold}.npy"


def read_matrix(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def write_matrix(path: Path, length: int, parts: Iterable[Array], dtype: DTypeLike = "f4") -> None:
    """Write `length` rows that come in parts as one `.npy` file."""
    stored = np.dtype(dtype).newbyteorder("<")
    # Plain writes report a full disk as an error, where a memory map would crash.
    with path.open("wb") as file:
        for part in parts:
            if file.tell() == 0:
                shape = (length, part.shape[1])
                _require_disk(path, shape, stored.itemsize)
                header = {"descr": stored.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part, stored).data)


def _require_disk(path: Path, shape: tuple[int, int], value_bytes: int) -> None:
    size, free = value_bytes * shape[0] * shape[1], shutil.disk_usage(path).free
    if size > free:
        raise InputError(
            f"{shape[0]} rows of {shape[1]} features need {size / 1e9:.1f} GB, and the disk has "
            f"{free / 1e9:.1f} GB free. Use smaller features, or run `dvc gc --all-commits`, which "
            "deletes only the cached results that no commit refers to."
        )
