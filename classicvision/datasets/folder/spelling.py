"""Recognises labels that are no class: placeholders, measurements, lists and second spellings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from classicvision.core.errors import InputError
from classicvision.datasets.folder.patterns import composed
from classicvision.datasets.folder.wording import option, some

INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
SEPARATORS = re.compile(r"[\s,;|]+")
NOT_AVAILABLE = {"", *"nan NaN N/A n/a <NA> NULL #N/A #DIV/0! #NAME? #REF! #VALUE!".split()}
NO_LABEL = re.compile(
    r"\?+|[\W_]*(no.?labels?|(un|not.?|non.?|to.?be.?)(labell?ed|annotated|tagged|sorted)"
    r"|to.?(label|sort)|unassigned)([ _-]?(images?|imgs?|data|set|photos))?[\W\d_]*",
    re.IGNORECASE,
)
# These may mean that nobody knows the class, but they are often classes in their own right.
DOUBTFUL = set("na none null unknown unclassified uncategorized uncategorised undefined".split())
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
QUANTITY = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
LIST = re.compile(r"""(\{.*)?\[\s*["'].*["']\s*,.*]}?""")
# Fewer different numbers than this may always be classes, such as grades.
FEW_NUMBERS = 8
# More different fractions than this are a measurement, however often each occurs.
MANY_FRACTIONS = 100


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
    """Whether a cell or a folder's name says that its image has no label, as `?` or `nan` does."""
    text = text.strip()
    return text in NOT_AVAILABLE or NO_LABEL.fullmatch(text) is not None


def missing_values(values: Collection[str]) -> set[str]:
    """The values that stand for an empty cell. `NA` does only among numbers: it is also a name."""
    distinct = set(values)
    missing = {"", *filter(means_no_label, distinct)}
    dashes = {value for value in distinct if not value.strip("-\u2013\u2014")}
    rest = distinct - missing - dashes - {"NA"}
    if len(rest) > 1 and all(map(NUMBER.fullmatch, rest)):
        missing.add("NA")
    # Beside a plus, or among single characters, a dash is a class.
    is_sign = any("+" in value for value in rest) or any(not v.isalnum() for v in rest if not v[1:])
    return missing if is_sign or len(rest) < 2 else missing | dashes


def doubtful_classes(labels: Iterable[str]) -> list[str]:
    """The classes whose names could also mean that an image has no label."""
    return sorted(label for label in labels if label.casefold() in DOUBTFUL)


def combined_labels(labels: Collection[str]) -> list[str]:
    """The labels that are lists of other labels."""

    def is_list(label: str) -> bool:
        names = set(SEPARATORS.split(label))
        if len(names) > 1 and all(name in labels for name in names):
            return True
        has_bars = "|" in label and any(name in labels for name in label.split("|"))
        return has_bars or LIST.fullmatch(label) is not None

    return sorted(filter(is_list, labels))


def refuse_measurements(labels: Collection[str]) -> None:
    """Refuse numbers that seldom repeat, such as weights."""
    counts = Counter(labels)
    if len(counts) < FEW_NUMBERS or not all(map(QUANTITY.fullmatch, counts)):
        return
    fractions = sum(not float(label.replace(",", ".")).is_integer() for label in counts)
    has_rare_fractions = fractions > FEW_NUMBERS and min(counts.values()) == 1
    if 2 * len(counts) > len(labels) or has_rare_fractions or fractions > MANY_FRACTIONS:
        raise InputError(
            f"The labels look like a measurement, not like classes: {len(labels)} images have "
            f"{len(counts)} different numbers ({some(counts)}). classicvision predicts classes. "
            "Replace the numbers with a few ranges, such as light and heavy, or choose another "
            f"column with {option('label_column', 'COLUMN')}."
        )
