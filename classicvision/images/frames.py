"""Makes one picture of a volume's slices or a film's frames."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Literal

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Natural

Frames = Natural | Literal["middle", "max", "mean"] | None

CHOOSE_FRAMES = (
    "--frames middle, max, mean or a frame's number from 0 (frames: under dataset) when training"
)


class ManyFramesError(InputError):
    """A file is a volume or a film, and nothing says how to make one picture of it."""


def chosen_frames(frames: Frames, shape: Sequence[int], what: str) -> Sequence[int]:
    """The numbers of the frames to read. `shape` counts them along each axis, such as time."""
    count = prod(shape)
    if count == 1:
        return [0]
    if frames is None:
        raise ManyFramesError(f"it is {what}; choose one picture with {CHOOSE_FRAMES}")
    if frames == "middle":
        return [int(np.ravel_multi_index([length // 2 for length in shape], shape))]
    if isinstance(frames, str):
        return range(count)
    if frames >= count:
        raise InputError(
            f"it has {count} frames, counted from 0, and no {frames}; choose a lower one, or "
            "--frames middle"
        )
    return [frames]


def project(pictures: Iterable[Array], frames: Frames) -> Array:
    """Each pixel's greatest or mean value, in the pictures' own type. One picture is unchanged."""
    others = iter(pictures)
    result = first = next(others)
    count = 1
    for picture in others:
        if picture.shape != first.shape:
            raise InputError("its pages differ in size or kind; choose one with --frames 0")
        if frames == "max":
            result = np.fmax(result, picture)
        else:
            result = np.add(result, picture, dtype=np.float64)
        count += 1
    if frames != "mean" or count == 1:
        return result
    mean = result / count
    return (mean if first.dtype.kind == "f" else np.rint(mean)).astype(first.dtype)
