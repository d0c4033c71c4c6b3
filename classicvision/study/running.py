"""Runs a stage's script."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from classicvision.core.errors import InputError, exit_with_message
from classicvision.core.estimator import Estimator
from classicvision.core.parallel import limit_libraries
from classicvision.study.layout import CHECKED_PARAMS
from classicvision.study.study import Study
from classicvision.study.versions import require_current


def run(main: Callable[..., None]) -> None:
    """Call `main` with the study in the working directory, and the command's arguments."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    # Collecting among libraries' objects, on import and at exit, is a fifth of a short stage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with exit_with_message():
        require_current(Path())
        limit_libraries()
        study = Study()
        # To import Pydantic for a second check would be a third of a short stage.
        Estimator.checks_annotations = not _is_checked(study)
        try:
            main(study, *sys.argv[1:])
        except FileNotFoundError as error:
            # `dvc repro --pull` does not fetch a folder that many stages write to.
            if not Path(error.filename or "").is_relative_to("data"):
                raise
            raise InputError(
                f"{error.filename} is missing. Run `dvc pull {error.filename}`."
            ) from None


def _is_checked(study: Study) -> bool:
    """`dvc repro --single-item` and `--downstream` can run a stage without `check`."""
    memo = study.root / CHECKED_PARAMS
    return memo.exists() and memo.read_bytes() == repr(study.params.source).encode()
