"""Reducers: a feature matrix in, another out."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("reduction")
