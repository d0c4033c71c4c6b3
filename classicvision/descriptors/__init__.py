"""Local descriptors, which an encoder turns into one row an image."""

from classicvision.registry import lazy_exports

__getattr__ = lazy_exports("descriptors")
