"""Runs a stage's script."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from classicvision.core.errors import InputError, exit_with_message
from classicvision.core.parallel import limit_libraries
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
        try:
            main(Study(), *sys.argv[1:])
        except FileNotFoundError as error:
            # `dvc repro --pull` does not fetch a folder that many stages write to.
            if not Path(error.filename or "").is_relative_to("data"):
                raise
            raise InputError(
                f"{error.filename} is missing. Run `dvc pull {error.filename}`."
            ) from None
