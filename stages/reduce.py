"""Fits one entry of `reductions` on the training rows, and applies it to all."""

from pathlib import Path

import numpy as np

from classicvision.core.estimator import Transformer
from classicvision.core.files import atomic, write_json
from classicvision.core.parallel import chunks, progress
from classicvision.study.feature_sets import ABOUT, Part, about, matrix_name, write_matrix
from classicvision.study.layout import FEATURES
from classicvision.study.running import run
from classicvision.study.steps import save_step
from classicvision.study.study import Study

CHUNK_ROWS = 1024


def main(study: Study, name: str) -> None:
    reduction, split = study.params.method(name), study.split
    source = study.features(str(reduction.source))
    images = np.arange(split.image_rows.max() + 1)

    def reduce(folder: Path, fold: int | None) -> tuple[Transformer, str]:
        rows = split.training(fold)
        reducer = reduction.build().fit(source.read(rows, fold), split.labels[rows])
        batches = progress(chunks(len(images), CHUNK_ROWS), name)
        parts = (reducer.transform(source.read_images(images[some], fold)) for some in batches)
        return reducer, write_matrix(folder / matrix_name(fold), len(images), parts)

    # Even without labels, a reducer treats the rows that it was fitted on unlike new ones.
    folds = split.fold_numbers if split.cross_validated else []
    with atomic(study.root / FEATURES / name) as folder:
        folder.mkdir()
        for fold in folds:
            reduce(folder, fold)
        reducer, digest = reduce(folder, None)
        step = save_step(study.root, name, reducer, {str(reduction.source): source.step_digest})
        write_json(folder / ABOUT, about(step, [Part(name, step, digest, folds)]))


if __name__ == "__main__":
    run(main)
