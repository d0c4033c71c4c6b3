"""Makes the feature set of one size of vocabulary.

The first size to run counts every image's words in all the vocabularies at once. The others find
their columns in the memo.
"""

from dataclasses import fields
from pathlib import Path

from classicvision.encoders.sweep import EncoderSweep
from classicvision.features.base import Extractor
from classicvision.numerics.linalg import block_slices, row_chunks
from classicvision.study import memo
from classicvision.study.extracted import save_feature_set
from classicvision.study.feature_sets import read_matrix, write_matrix
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study, name: str) -> None:
    bags = study.params.vocabulary.feature_sets()
    encoders = [bag.build() for bag in bags.values()]
    shared = {setting.name: getattr(encoders[0], setting.name) for setting in fields(Extractor)}
    swept = memo.extract(study.root, "vocabulary.sweep", EncoderSweep(encoders=encoders, **shared))
    fitted, index = swept.extractor.encoders, list(bags).index(name)
    columns = block_slices([encoder.n_features_out_ for encoder in fitted])[index]
    histograms = read_matrix(swept.matrix)[:, columns]

    def write(path: Path) -> str:
        parts = (histograms[rows] for rows in row_chunks(histograms))
        return write_matrix(path, len(histograms), parts, histograms.dtype)

    save_feature_set(study.root, name, fitted[index], write)


if __name__ == "__main__":
    run(main)
