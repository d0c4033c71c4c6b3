"""Records how one entry of `combinations` scales its feature sets. It copies no matrix."""

from dataclasses import replace

import numpy as np

from classicvision.core.files import atomic, write_json
from classicvision.numerics.linalg import block_slices
from classicvision.reduction.concatenation import Concatenation
from classicvision.study.feature_sets import ABOUT, about
from classicvision.study.layout import FEATURES
from classicvision.study.params import Combination
from classicvision.study.running import run
from classicvision.study.steps import save_step
from classicvision.study.study import Study

# Enough to measure each set's total variance.
SAMPLE_ROWS = 2048


def main(study: Study, name: str) -> None:
    combination = study.params.feature_sets[name]
    assert isinstance(combination, Combination)
    parts = [part for member in combination.features for part in study.features(member).parts]
    weights = np.multiply([part.weight for part in parts], combination.weights or 1)
    weights = (weights / weights.mean()).tolist()

    rows = np.arange(len(study.split.folds))[study.split.training()][:SAMPLE_ROWS]
    samples = [study.features(part.name).read(rows) for part in parts]
    widths = [sample.shape[1] for sample in samples]
    concatenation = Concatenation(blocks=widths, weights=weights).fit(np.hstack(samples))
    step = save_step(study.root, name, concatenation, {p.name: p.step_digest for p in parts})
    scaled = [
        replace(part, weight=weight, scale=float(concatenation.scales_[columns.start]))
        for part, weight, columns in zip(parts, weights, block_slices(widths), strict=True)
    ]
    with atomic(study.root / FEATURES / name) as folder:
        write_json(folder / ABOUT, about(step, scaled))


if __name__ == "__main__":
    run(main)
