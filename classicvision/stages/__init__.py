"""Lets `python -m classicvision.stages.X` find the scripts in the top-level `stages/` folder."""

from classicvision.core.threads import start_blas_alone
from classicvision.study.layout import BUNDLE

__path__ = [str(BUNDLE / "stages")]

# This runs before any script imports NumPy.
start_blas_alone()
