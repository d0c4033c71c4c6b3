"""The phrases that notes and refusals are built from."""

import glob
import shlex
from collections.abc import Collection
from itertools import islice

from classicvision.core.errors import listing

SHOWN = 5


def option(key: str, *values: str) -> str:
    """A setting as `init` takes it and as `params.yaml` names it."""
    flag = "--" + key.replace("_", "-")
    typed = " ".join(f"{flag} {shlex.quote(value)}" for value in values)
    return f"`{typed or flag}` (dataset.{key})"


def excluding(paths: Collection[str]) -> str:
    """The option that leaves out exactly these files or folders, if there are few enough."""
    if len(paths) > SHOWN:
        return option("exclude", "GLOB")
    return option("exclude", *(f"./{glob.escape(path)}" for path in sorted(paths)))


def some(names: Collection[str]) -> str:
    """The first few names, within a sentence."""
    return ", ".join(_first(names, SHOWN))


def some_lines(lines: Collection[str]) -> str:
    """The first few lines, to end a message with."""
    return listing(_first(lines, 4 * SHOWN))


def _first(items: Collection[str], count: int) -> list[str]:
    rest = [f"and {len(items) - count} more"] if len(items) > count else []
    return [*islice(items, count), *rest]
