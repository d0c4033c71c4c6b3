"""Lets `python -m classicvision.stages.X` find the scripts in the top-level `stages/` folder."""

from classicvision.study.layout import BUNDLE

__path__ = [str(BUNDLE / "stages")]
