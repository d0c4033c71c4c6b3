"""Transformers that the pipeline adds by itself, before and between methods."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("steps")
