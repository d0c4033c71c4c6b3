"""Runs a stage's script."""

import sys
import warnings
from collections.abc import Callable

from classicvision.core.errors import exit_with_message
from classicvision.study.params import read_params


def run(main: Callable[..., None]) -> None:
    """Call `main` with the study's parameters and the command's arguments."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    with exit_with_message():
        main(read_params(), *sys.argv[1:])
