"""Decodes images a batch at a time, each one once."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, progress
from classicvision.images.resize import Resize
from classicvision.images.sources import ImageSource

BATCH_IMAGES = 256


@dataclass
class Batches:
    """Yields the places of some of `images`, and their pixels.

    `problems` gains a line for each image that cannot be read. From the first of them, nothing more
    is yielded unless `skip_unreadable`, but the rest are still tried, so that all are listed.
    """

    resize: Resize
    images: Sequence[ImageSource]
    skip_unreadable: bool = False
    progress_label: str | None = None
    problems: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[list[int], list[Array]]]:
        for rows in progress(chunks(len(self.images), BATCH_IMAGES), self.progress_label):
            pixels = {}
            for place, result in enumerate(parallel_map(self._read, self.images[rows]), rows.start):
                if isinstance(result, str):
                    self.problems.append(result)
                else:
                    pixels[place] = result
            if pixels and (self.skip_unreadable or not self.problems):
                yield list(pixels), list(pixels.values())

    def _read(self, image: ImageSource) -> Array | str:
        try:
            return self.resize.load(image)
        except InputError as error:
            name = image if isinstance(image, str | os.PathLike) else f"A {type(image).__name__}"
            return f"{name}: {error}"
