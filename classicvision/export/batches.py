"""Decodes images a batch at a time, each one once."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, parallel_stream, worker_count
from classicvision.images.resize import Resize
from classicvision.images.sources import ImageSource

BATCH_IMAGES = 256
SMALL_SIDE = 64

Result = TypeVar("Result")


@dataclass
class Batches:
    """Applies a function to the pixels of `images`.

    `problems` gains a line for each image that cannot be read. From the first of them, nothing more
    is yielded unless `skip_unreadable`, but the rest are still tried, so that all are listed.
    """

    resize: Resize
    images: Sequence[ImageSource]
    skip_unreadable: bool = False
    progress_label: str | None = None
    problems: list[str] = field(default_factory=list)

    def map(self, function: Callable[[list[Array]], Result]) -> Iterator[tuple[list[int], Result]]:
        """Yield the places of some of `images`, and `function` of their pixels."""

        def run(rows: slice) -> tuple[list[str], list[int], Result | None]:
            read = dict(enumerate(parallel_map(self._read, self.images[rows]), rows.start))
            problems = [result for result in read.values() if isinstance(result, str)]
            pixels = {place: one for place, one in read.items() if not isinstance(one, str)}
            is_wanted = pixels and (self.skip_unreadable or not (problems or self.problems))
            return problems, list(pixels), function(list(pixels.values())) if is_wanted else None

        batches = chunks(len(self.images), BATCH_IMAGES)
        # A batch of small images is too little work to share, so each core takes whole batches.
        threaded = self.resize.longest_side <= SMALL_SIDE and len(batches) >= 2 * worker_count()
        results = parallel_stream(run, batches, self.progress_label, threaded=threaded)
        for problems, places, result in results:
            self.problems += problems
            if result is not None and (self.skip_unreadable or not self.problems):
                yield places, result

    def _read(self, image: ImageSource) -> Array | str:
        try:
            return self.resize.load(image)
        except InputError as error:
            name = image if isinstance(image, str | os.PathLike) else f"A {type(image).__name__}"
            return f"{name}: {error}"
