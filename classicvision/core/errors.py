"""The one exception that reaches users as a message instead of a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user supplied is wrong, and the message says how to fix it."""


def listing(items: Iterable[str]) -> str:
    """Indented lines, to end a message with."""
    return "".join(f"\n  {item}" for item in items)


@contextmanager
def exit_with_message() -> Iterator[None]:
    """End the program with one message on the failures that are not bugs."""
    # A class's name must not crash a terminal that cannot show it.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        yield
    except BrokenPipeError:
        sys.exit(141)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError as error:
        sys.exit(f"error: out of memory. Lower memory_gb or use smaller features. {error}")
    except KeyboardInterrupt:
        sys.exit(130)
