"""Checks `params.yaml`. One output holds its values, and the other only makes stages wait."""

import warnings
from pathlib import Path

from classicvision.core.files import write_text
from classicvision.study.checking import check_params
from classicvision.study.layout import CHECKED, CHECKED_PARAMS
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study) -> None:
    dataset = check_params(study.params.source).dataset
    # Not an error, since `dvc repro --allow-missing` can do without the images.
    if dataset.name == "folder" and not Path(study.dataset.path).is_dir():
        warnings.warn(
            f"dataset.path: there is no folder {dataset.path} here, so `prepare` cannot run. Put "
            "the images there or correct the path. `dvc exp run --temp` and `--queue` work in a "
            "copy of the study, and need an absolute path or images that are under DVC.",
            stacklevel=1,
        )
    write_text(study.root / CHECKED_PARAMS, repr(study.params.source))
    write_text(study.root / CHECKED, "params.yaml is valid\n")


if __name__ == "__main__":
    run(main)
