"""Decodes images a batch at a time, each one once."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, parallel_stream
from classicvision.core.threads import worker_count
from classicvision.export.graph import IMAGE_STEP
from classicvision.images.resize import Resize
from classicvision.images.sources import ImageSource, opened

BATCH_IMAGES, BATCH_PIXELS = 256, 2**26
SMALL_SIDE = 64


class Pixels(NamedTuple):
    """Some images as the model's first step loads them, and as its other image steps do."""

    images: list[Array]
    finer: dict[str, list[Array]]


@dataclass
class Batches:
    """Applies a function to the pixels of `images`, as each of the steps in `resizes` loads them.

    `problems` gains a line for each image that cannot be read. From the first of them, nothing more
    is yielded unless `skip_unreadable`, but the rest are still tried, so that all are listed.
    """

    resizes: dict[str, Resize]
    images: Sequence[ImageSource]
    skip_unreadable: bool = False
    progress_label: str | None = None
    problems: list[str] = field(default_factory=list)

    def map[Result](
        self, function: Callable[[Pixels], Result]
    ) -> Iterator[tuple[list[int], Result]]:
        """Yield the places of some of `images`, and `function` of their pixels."""
        failed = threading.Event()

        def run(rows: slice) -> tuple[list[str], list[int], Result | None]:
            read = dict(enumerate(parallel_map(self._read, self.images[rows]), rows.start))
            problems = [result for result in read.values() if isinstance(result, str)]
            loaded = {place: one for place, one in read.items() if not isinstance(one, str)}
            if problems and not self.skip_unreadable:
                failed.set()
            if failed.is_set() or not loaded:
                return problems, [], None
            by_step = {name: [one[name] for one in loaded.values()] for name in self.resizes}
            return problems, list(loaded), function(Pixels(by_step.pop(IMAGE_STEP), by_step))

        side = max(resize.longest_side for resize in self.resizes.values())
        batches = chunks(len(self.images), min(BATCH_IMAGES, BATCH_PIXELS // side**2))
        # A batch of small images is too little work to share, so each core takes whole batches.
        threaded = side <= SMALL_SIDE and len(batches) >= 2 * worker_count()
        results = parallel_stream(run, batches, self.progress_label, threaded=threaded)
        for problems, places, result in results:
            self.problems += problems
            if result is not None:
                yield places, result

    def _read(self, image: ImageSource) -> dict[str, Array] | str:
        try:
            source = image
            # An open file may be a stream, which can be read only once.
            if len(self.resizes) > 1 and hasattr(image, "read"):
                with opened(image) as file:
                    source = file.read()
            return {name: resize.load(source) for name, resize in self.resizes.items()}
        except InputError as error:
            name = image if isinstance(image, str | os.PathLike) else f"A {type(image).__name__}"
            return f"{name}: {error}"
