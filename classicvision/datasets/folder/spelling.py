"""Catches labels that are probably a slip: two spellings of one class, or two classes in one."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from classicvision.core.errors import InputError
from classicvision.datasets.folder.patterns import composed

INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
SEPARATORS = re.compile(r"[\s,;|]+")
NOT_AVAILABLE = {"", *"nan NaN N/A n/a <NA> NULL #N/A #DIV/0! #NAME? #REF! #VALUE!".split()}
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


def plain_spelling(text: str) -> str:
    """The text without the differences that people and spreadsheets introduce by accident."""
    text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(text.split()))


def refuse_two_spellings(labels: Iterable[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(map(composed, set(labels))):
        # Single letters are exempt: "a" and "A" are different classes of character.
        plain = label.strip() if len(label.strip()) == 1 else plain_spelling(label)
        other = spellings.setdefault(plain, label)
        if other != label:
            how = "case" if other.casefold() == label.casefold() else "how they are written"
            raise InputError(
                f"The labels {other!r} and {label!r} differ only in {how}. "
                "Spell them the same if they are one class, or rename one."
            )


def means_no_label(text: str) -> bool:
    return text in NOT_AVAILABLE


def missing_values(values: Collection[str]) -> set[str]:
    """The values that stand for an empty cell. `NA` does only among numbers: it is also a name."""
    rest = set(values) - NOT_AVAILABLE - {"NA"}
    among_numbers = len(rest) > 1 and all(map(NUMBER.fullmatch, rest))
    return NOT_AVAILABLE | {"NA"} if among_numbers else NOT_AVAILABLE


def combined_labels(labels: Collection[str]) -> list[str]:
    """The labels that are lists of other labels."""
    pieces = {label: set(SEPARATORS.split(label)) for label in sorted(labels)}
    return [label for label, names in pieces.items() if len(names) > 1 and names <= pieces.keys()]
