"""A recipe is a digest of all that decides what is made of an image, apart from the image."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

PACKAGE = Path(__file__).parents[1]


def recipe_of(settings: object, code: Sequence[str]) -> str:
    """`settings` must show everything in its `repr`. `code` names folders of this package."""
    return hashlib.sha1(repr(settings).encode() + _code_digest(tuple(code))).hexdigest()


@cache
def _code_digest(folders: Sequence[str]) -> bytes:
    import cv2
    import PIL

    digest = hashlib.sha1(repr([library.__version__ for library in (np, cv2, PIL)]).encode())
    sources = sorted(path for folder in folders for path in (PACKAGE / folder).rglob("*.py"))
    for path in (PACKAGE / "results-version.txt", *sources):
        digest.update(path.read_bytes())
    return digest.digest()
