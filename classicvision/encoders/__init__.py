"""Encoders: extractors that summarise an image's local descriptors."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("encoders")
