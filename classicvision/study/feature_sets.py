"""Feature matrices on disk: one row for each row of the split."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.files import atomic, read_json, write_json
from classicvision.study.layout import FEATURES


class FeatureSet:
    """`blocks` are the widths of the sets that this one combines.

    Under cross-validation, features that were learned from labels have one more matrix a fold,
    learned without that fold's labels.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        about = read_json(FEATURES / name / "about.json")
        self.step_digest: str = about["step"]
        self.blocks: list[int] = about["blocks"]
        self.folds: list[int] = about["folds"]
        self._matrices = {
            fold: read_matrix(FEATURES / name / _file_name(fold)) for fold in (None, *self.folds)
        }

    def matrix(self, fold: int | None = None) -> Array:
        return self._matrices.get(fold, self._matrices[None])


def write_feature_set(
    name: str,
    length: int,
    streams: Mapping[int | None, Iterable[Array]],
    step_digest: str,
    blocks: list[int] | None = None,
) -> None:
    """Stream the main matrix, under the key None, and each fold's to disk."""
    with atomic(FEATURES / name) as folder:
        folder.mkdir()
        widths = {
            fold: write_matrix(folder / _file_name(fold), length, parts)
            for fold, parts in streams.items()
        }
        folds = [fold for fold in streams if fold is not None]
        about = {"step": step_digest, "blocks": blocks or [widths[None]], "folds": folds}
        write_json(folder / "about.json", about)


def read_matrix(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def write_matrix(path: Path, length: int, parts: Iterable[Array]) -> int:
    """Write `length` rows that come in parts as one `.npy` file, and return its width."""
    # Plain writes report a full disk as an error, where a memory map would crash.
    with path.open("wb") as file:
        for part in parts:
            if file.tell() == 0:
                _require_disk(path, shape := (length, part.shape[1]))
                header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part, "<f4").data)
    return shape[1]


def _require_disk(path: Path, shape: tuple[int, int]) -> None:
    if (size := 4 * shape[0] * shape[1]) > (free := shutil.disk_usage(path).free):
        raise InputError(
            f"{shape[0]} rows of {shape[1]} features need {size / 1e9:.1f} GB, and the disk has "
            f"{free / 1e9:.1f} GB free. Run `dvc gc --workspace`, or use smaller features."
        )


def _file_name(fold: int | None) -> str:
    return "features.npy" if fold is None else f"fold{fold}.npy"
