"""Extractors: images in, one row of features an image out."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("features")
