"""Makes a feature set of one vocabulary's histograms."""

import shutil

from classicvision.core.files import atomic, read_json
from classicvision.numerics.linalg import row_chunks
from classicvision.study.feature_sets import read_matrix, write_feature_set
from classicvision.study.layout import COLUMNS, HISTOGRAMS, VOCABULARY
from classicvision.study.params import Block, sweep_features
from classicvision.study.running import run
from classicvision.study.steps import digest, step_path


def main(params: Block, size: str) -> None:
    name = sweep_features(int(size))
    with atomic(step_path(name)) as step:
        shutil.copyfile(step_path(name, VOCABULARY), step)
    columns = slice(*read_json(VOCABULARY / COLUMNS)[name])
    histograms = read_matrix(VOCABULARY / HISTOGRAMS)[:, columns]
    parts = (histograms[rows] for rows in row_chunks(histograms))
    write_feature_set(name, len(histograms), {None: parts}, digest(step_path(name)))


if __name__ == "__main__":
    run(main)
