"""Pytest imports every module to look for examples, and some need the `deep` extra."""

from importlib.util import find_spec

NEED_TORCH = ("core/deep.py", "features/embedding.py", "features/vgg16.py", "models/network")

collect_ignore = [] if find_spec("torch") else [f"classicvision/{name}" for name in NEED_TORCH]
