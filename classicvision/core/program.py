"""What a command and a stage set up for their process."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from classicvision.core.errors import exit_with_message
from classicvision.core.threads import limit_libraries, start_blas_alone


@contextmanager
def as_program() -> Iterator[None]:
    # Collecting among libraries' objects, on import and at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with exit_with_message():
        start_blas_alone()
        limit_libraries()
        yield
