"""Runs a stage's script."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.core.program import as_program
from classicvision.study.study import Study
from classicvision.study.versions import require_current


def run(main: Callable[..., None]) -> None:
    """Call `main` with the study in the working directory, and the command's arguments."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    with as_program():
        require_current(Path())
        study = Study()
        try:
            main(study, *sys.argv[1:])
        except FileNotFoundError as error:
            # `dvc repro --pull` does not fetch a folder that many stages write to.
            if not Path(error.filename or "").is_relative_to("data"):
                raise
            raise InputError(
                f"{error.filename} is missing. Run `dvc pull {error.filename}`."
            ) from None
