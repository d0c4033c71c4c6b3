"""Views: other ways in which the same picture might have been taken."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, Literal

import cv2
import numpy as np

from classicvision.core.estimator import Array

ViewKind = Literal["mirrored", "turned", "shifted", "zoomed"]

DIRECTIONS = [(1, 1), (-1, -1), (1, -1), (-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1)]
SHIFT = 0.06
ZOOM = 1.2


def mirrored(image: Array) -> Array:
    """Swap left and right."""
    return cv2.flip(image, 1)


def turned(image: Array, quarters: int) -> Array:
    """Turn an image anticlockwise by a number of right angles."""
    return np.ascontiguousarray(np.rot90(image, quarters))


def shifted(image: Array, copy: int, share: float) -> Array:
    """Move an image by `share` of its size, filling the gap with its reflection.

    `copy`, from 1 to 8, chooses the direction: first the diagonals, then down, up, right and left.
    """
    height, width = image.shape[:2]
    down, right = DIRECTIONS[copy - 1]
    dy, dx = max(1, round(height * share)), max(1, round(width * share))
    padded = cv2.copyMakeBorder(image, dy, dy, dx, dx, cv2.BORDER_REFLECT_101)
    top, left = dy * (1 - down), dx * (1 - right)
    return np.ascontiguousarray(padded[top : top + height, left : left + width])


def zoomed(image: Array, factor: float) -> Array:
    """Magnify an image about its middle. Below 1, the gap is filled with its reflection."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, factor)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT_101)


VIEWS: dict[ViewKind, list[Callable[[Array], Array]]] = {
    "mirrored": [mirrored],
    "turned": [partial(turned, quarters=quarters) for quarters in (1, 2, 3)],
    "shifted": [partial(shifted, copy=copy, share=SHIFT) for copy in (1, 2, 3, 4)],
    "zoomed": [partial(zoomed, factor=factor) for factor in (1 / ZOOM, ZOOM)],
}


def views_of(image: Array, kinds: Sequence[ViewKind]) -> list[Array]:
    """The image itself, and then every combination of these kinds of view."""
    views = [image]
    for kind in kinds:
        views += [change(view) for change in VIEWS[kind] for view in views]
    return views


def view_count(kinds: Sequence[ViewKind]) -> int:
    """How many images `views_of` returns."""
    return prod(1 + len(VIEWS[kind]) for kind in kinds)


class AllViews(Sequence[Array]):
    """The views of one image after another's, each made when it is asked for."""

    def __init__(self, images: Sequence[Array], kinds: Sequence[ViewKind]) -> None:
        self.images, self.kinds = images, kinds
        self.per_image = view_count(kinds)

    def __len__(self) -> int:
        return len(self.images) * self.per_image

    def __getitem__(self, index: Any) -> Any:
        image, view = divmod(index, self.per_image)
        return views_of(self.images[image], self.kinds)[view]
