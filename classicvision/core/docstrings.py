"""Lets an estimator's docstring inherit the descriptions of the settings that it inherits."""

import re
from inspect import cleandoc

HEADING = "Parameters\n----------\n"
# A numpydoc section ends at the next underlined heading.
_NEXT_SECTION = re.compile(r"\n\n(?=.+\n-{3,}\n)|\Z")


def described_settings(cls: type) -> dict[str, str]:
    """The entries of the class's Parameters section, by the setting's name."""
    section = _split(cleandoc(cls.__doc__ or ""))[1]
    entries = re.findall(r"^\w[\w, ]* :.*(?:\n+ +.*)*", section, re.MULTILINE)
    return {name: entry for entry in entries for name in entry.partition(" :")[0].split(", ")}


def with_inherited_settings(cls: type) -> str:
    """The class's docstring, with its parent's entries added to the Parameters section."""
    text, own = cleandoc(cls.__doc__ or ""), described_settings(cls)
    inherited = described_settings(cls.__mro__[1])
    missing = dict.fromkeys(entry for name, entry in inherited.items() if name not in own)
    if not missing:
        return text
    before, section, after = _split(text)
    return before + HEADING + "\n".join(filter(None, [section, *missing])) + after


def _split(text: str) -> tuple[str, str, str]:
    """The text before the Parameters section, the section's entries, and the text after it."""
    before, heading, rest = text.partition(HEADING)
    if heading:
        section = _NEXT_SECTION.split(rest, maxsplit=1)[0]
        return before, section, rest[len(section) :]
    summary = _NEXT_SECTION.split(text, maxsplit=1)[0]
    return summary + "\n\n", "", text[len(summary) :]
