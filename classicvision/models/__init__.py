"""Classifiers."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("models")
