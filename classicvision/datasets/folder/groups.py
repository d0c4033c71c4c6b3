"""Chooses where the groups come from: a table's column, or a pattern in the paths."""

from classicvision.core.errors import InputError
from classicvision.datasets.folder.evidence import Evidence
from classicvision.datasets.folder.patterns import capture
from classicvision.datasets.folder.spelling import plain_spelling
from classicvision.datasets.folder.table_rows import one_to_one
from classicvision.datasets.folder.wording import option


def choose_groups(evidence: Evidence, labels: dict[str, str]) -> dict[str, str]:
    """The named group of each labelled image that has one."""
    given, tables = evidence.settings.group, evidence.tables
    source = tables.source("groups")
    if given == "none" or not (given or source):
        evidence.notes.append(
            "No groups are named. If several images show one patient, part or scene, keep them "
            f"together with {option('group', 'COLUMN_OR_PATTERN')}, or the scores will be too high."
        )
        return {}
    if source:
        groups = {image: group for image, group in tables.groups.items() if image in labels}
    else:
        groups, source = capture(str(given), "group", labels), f"the pattern {given}"
    # "P1" and "p1" are one patient, and joining two groups by mistake leaks nothing.
    spellings: dict[str, str] = {}
    names = {
        group: spellings.setdefault(plain_spelling(group), group)
        for group in dict.fromkeys(groups.values())
    }
    groups = {image: names[group] for image, group in groups.items()}
    if given and len(spellings) < 2:
        headings = list({heading: None for rows in tables.rows for heading in rows.table.columns})
        raise InputError(
            f"{option('group', given)} gives {len(spellings)} group(s). Give a table's column "
            f"(there are {headings or 'none'}), or a pattern whose parentheses capture the group "
            f"in a path such as {next(iter(labels))}."
        )
    if len(groups) == len(labels) and one_to_one((groups[i], labels[i]) for i in groups):
        raise InputError(
            f"By {source}, each class is one group, so none could be both trained and tested on. "
            f"Name other groups with {option('group', 'COLUMN_OR_PATTERN')}, or none with "
            f"{option('group', 'none')}."
        )
    lone = (
        f"; {len(labels) - len(groups)} image(s) are in none" if len(groups) < len(labels) else ""
    )
    evidence.notes.append(f"{len(spellings)} groups come from {source}{lone}.")
    if len(spellings) == len(groups):
        evidence.notes.append("No two images share a group, so the groups change nothing.")
    return groups
