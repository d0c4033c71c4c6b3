"""Writes the outputs of a stage that makes a feature set from the images."""

from collections.abc import Callable
from pathlib import Path

from classicvision.core.files import atomic, link, write_json
from classicvision.export.graph import IMAGE_STEP
from classicvision.features.base import Extractor
from classicvision.study import memo
from classicvision.study.feature_sets import ABOUT, Part, about, matrix_name
from classicvision.study.layout import DIGESTS, FEATURES
from classicvision.study.steps import save_step, step_digest


def extract_feature_set(root: Path, name: str, extractor: Extractor) -> None:
    extracted = memo.extract(root, name, extractor)

    def write(path: Path) -> str:
        link(extracted.matrix, path)
        return extracted.digest

    save_feature_set(root, name, extracted.extractor, write)


def save_feature_set(
    root: Path, name: str, extractor: Extractor, write: Callable[[Path], str]
) -> None:
    """`write` puts the matrix at a path, and returns its digest."""
    step = save_step(root, name, extractor, {IMAGE_STEP: step_digest(root, IMAGE_STEP)})
    with atomic(root / FEATURES / name) as folder:
        folder.mkdir()
        content = about(step, [Part(name, step, write(folder / matrix_name()), folds=[])])
        write_json(folder / ABOUT, content)
    # dvc.yaml cannot list a combination's sets, so `combine` depends on this folder instead.
    write_json(root / DIGESTS / f"{name}.json", content)
