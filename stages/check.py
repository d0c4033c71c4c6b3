"""Checks `params.yaml`. Its outputs make stages wait, and stand for parts of the file."""

import warnings
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.core.files import write_text
from classicvision.study.checking import check_params
from classicvision.study.layout import CHECKED, CHECKED_FEATURES, CHECKED_PARAMS
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.study.versions import has_bank_stage


def main(study: Study) -> None:
    params = check_params(study.params.source)
    dataset = params.dataset
    # Not an error, since `dvc repro --allow-missing` can do without the images.
    if dataset.is_read_in_place and not Path(study.dataset.path).is_dir():
        warnings.warn(
            f"dataset.path: there is no folder {dataset.path} here, so `prepare` cannot run. Put "
            "the images there or correct the path. `dvc exp run --temp` and `--queue` work in a "
            "copy of the study, and need an absolute path or images that are under DVC.",
            stacklevel=1,
        )
    if has_bank_stage(study.root):
        if not dataset.is_read_in_place:
            raise InputError(
                f"dataset.name: dvc.yaml has no stage that downloads {dataset.name}. "
                "Run `classicvision upgrade`, which writes the pipeline for it."
            )
        write_text(study.root / CHECKED_FEATURES, repr(params.feature_sets))
    write_text(study.root / CHECKED_PARAMS, repr(params.source))
    write_text(
        study.root / CHECKED, f"Higher resolutions: {list(params.finer_images().values())}\n"
    )


if __name__ == "__main__":
    run(main)
