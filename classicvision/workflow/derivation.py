"""Feature sets that are made from other sets: reductions and combinations."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from classicvision.core.estimator import Transformer
from classicvision.core.files import atomic
from classicvision.core.frames import array_output
from classicvision.core.parallel import chunks, progress
from classicvision.export.graph import Step
from classicvision.numerics.linalg import block_slices
from classicvision.reduction.concatenation import Concatenation
from classicvision.workflow.feature_sets import matrix_name, write_about, write_blocks, write_matrix
from classicvision.workflow.params import Combination, Method
from classicvision.workflow.workspace import Workspace

CHUNK_ROWS = 1024
# Enough to measure each set's total variance.
SAMPLE_ROWS = 2048


def reduce(workspace: Workspace, name: str, reduction: Method) -> None:
    """Fit a reduction on the training rows, and apply it to all."""
    split, source = workspace.split, workspace.features(str(reduction.source))
    images = np.arange(split.image_rows.max() + 1)

    @array_output()
    def fit_without(fold: int | None, folder: Path) -> Transformer:
        rows = split.training(fold)
        reducer = reduction.build().fit(source.read(rows, fold), split.labels[rows])
        batches = progress(chunks(len(images), CHUNK_ROWS), name)
        parts = (reducer.transform(source.read_images(images[some], fold)) for some in batches)
        write_matrix(folder / matrix_name(fold), len(images), parts)
        return reducer

    # Even without labels, a reducer treats the rows that it was fitted on unlike new ones.
    folds = split.fold_numbers if split.cross_validated else []
    with atomic(workspace.features_folder(name)) as folder:
        folder.mkdir()
        for fold in folds:
            fit_without(fold, folder)
        inputs = {str(reduction.source): source.step_digest}
        step = Step(inputs=inputs, transformer=fit_without(None, folder))
        write_about(folder, name, workspace.save_step(name, step), folds)


def combine(workspace: Workspace, name: str, combination: Combination) -> None:
    """Record how a combination scales its sets. It copies no matrix."""
    split = workspace.split
    blocks = [block for one in combination.features for block in workspace.features(one).blocks]
    weights = np.multiply([block.weight for block in blocks], combination.weights or 1)
    weights = (weights / weights.mean()).tolist()

    rows = np.arange(len(split.folds))[split.training()][:SAMPLE_ROWS]
    samples = [workspace.features(block.name).read(rows) for block in blocks]
    widths = [sample.shape[1] for sample in samples]
    concatenation = Concatenation(blocks=widths, weights=weights).fit(np.hstack(samples))
    inputs = {block.name: block.step_digest for block in blocks}
    step_digest = workspace.save_step(name, Step(inputs=inputs, transformer=concatenation))
    scaled = [
        replace(block, weight=weight, scale=float(concatenation.scales_[columns.start]))
        for block, weight, columns in zip(blocks, weights, block_slices(widths), strict=True)
    ]
    with atomic(workspace.features_folder(name)) as folder:
        write_blocks(folder, step_digest, scaled)
