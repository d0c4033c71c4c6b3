"""Makes a feature set out of others."""

from collections.abc import Callable, Iterator

import numpy as np

from classicvision.core.estimator import Array, Transformer
from classicvision.core.parallel import chunks, progress
from classicvision.datasets.split import Split
from classicvision.study.feature_sets import FeatureSet, write_feature_set
from classicvision.study.steps import save_step

CHUNK_ROWS = 1024


def derive(
    name: str,
    sources: list[FeatureSet],
    make_transformer: Callable[[], Transformer],
    blocks: list[int] | None = None,
) -> None:
    """Fit a transformer on the training rows of `sources`, side by side, and apply it to all."""
    split = Split.load()

    def read(rows: slice | Array, fold: int | None) -> Array:
        parts = [source.matrix(fold)[rows] for source in sources]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def fit(fold: int | None) -> Transformer:
        rows = split.training(fold)
        return make_transformer().fit(read(rows, fold), split.labels[rows])

    def stream(transformer: Transformer, fold: int | None) -> Iterator[Array]:
        for rows in progress(chunks(len(split.labels), CHUNK_ROWS), name):
            yield transformer.transform(read(rows, fold))

    main = fit(None)
    streams: dict[int | None, Iterator[Array]] = {None: stream(main, None)}
    if split.cross_validated and (main.uses_labels or any(source.folds for source in sources)):
        streams |= {fold: stream(fit(fold), fold) for fold in split.fold_numbers}
    step = save_step(name, main, {source.name: source.step_digest for source in sources})
    write_feature_set(name, len(split.labels), streams, step, blocks)
