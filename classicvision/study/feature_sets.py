"""Feature matrices on disk: one row for each row of the split."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from classicvision.core.estimator import Array, Transformer
from classicvision.core.files import atomic, read_json, write_json
from classicvision.core.parallel import chunks, progress, worker_count
from classicvision.study.layout import FEATURES, IMAGE_STEP
from classicvision.study.packed_images import PackedImages
from classicvision.study.steps import digest, save_step, step_path

CHUNK_VALUES = 2**22
RowMaker = Callable[[slice], Array]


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

    def matrix(self, fold: int | None = None) -> Array:
        path = FEATURES / self.name / _file_name(fold if fold in self.folds else None)
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def write_feature_set(
    name: str,
    length: int,
    makers: dict[int | None, RowMaker],
    step_digest: str,
    blocks: list[int] | None = None,
) -> None:
    """Stream the main matrix, under the key None, and each fold's to disk."""
    width = makers[None](slice(0, 1)).shape[1]
    with atomic(FEATURES / name) as folder:
        folder.mkdir()
        for fold, make in makers.items():
            _write_matrix(folder / _file_name(fold), (length, width), make, name)
        folds = [fold for fold in makers if fold is not None]
        about = {"step": step_digest, "blocks": blocks or [width], "folds": folds}
        write_json(folder / "about.json", about)


def write_extracted(name: str, extractor: Transformer, images: PackedImages) -> None:
    step = save_step(name, extractor, {IMAGE_STEP: digest(step_path(IMAGE_STEP))})
    write_feature_set(name, len(images), {None: lambda r: extractor.transform(images[r])}, step)


def _file_name(fold: int | None) -> str:
    return "features.npy" if fold is None else f"fold{fold}.npy"


def _write_matrix(path: Path, shape: tuple[int, int], make: RowMaker, label: str) -> None:
    # Plain writes report a full disk as an error, where a memory map would crash.
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        size = max(min(CHUNK_VALUES // shape[1], 2048), 32 * worker_count())
        for rows in progress(chunks(shape[0], size), label):
            file.write(np.ascontiguousarray(make(rows), "<f4").data)
