"""Carries a user's stages, variables, sections and comments over to a new `dvc.yaml`.

It moves lines of text. A YAML library attaches a comment to the value before it, and so would lose
a comment above the user's stage together with the stage of ours that precedes it.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from classicvision.core.errors import InputError

# Every comment that a release's pipeline has had. Any other comment is the user's.
RELEASED_COMMENTS = Path(__file__).with_name("released_comments.txt")
# A stage of ours runs the script of its name or, in some release or pipeline, one of these.
OTHER_SCRIPTS = {
    **dict.fromkeys(["aggregate", "encode", "vocabulary", "reduce", "combine"], ("extract",)),
    "train": ("experiment",),
    "train_bow": ("train", "experiment"),
    "evaluate_bow": ("evaluate",),
    "report": ("conclude",),
}
ACTIVATION_CHECK = r'python -c "import classicvision" \|\| echo .*'
MERGED_SECTIONS = ("vars", "stages")
CANNOT_MERGE = (
    "dvc.yaml: your additions cannot be carried over. Write each stage and section on lines of "
    "its own, with no alias to a part of ours. Nothing was changed."
)


@dataclass
class Entry:
    """A key or a list's item: its own lines, and the comments and blank lines above them."""

    key: Any
    value: Any
    above: list[str]
    lines: list[str]


def with_users_additions(new: str, old: str) -> str:
    released = RELEASED_COMMENTS.read_text(encoding="utf-8").splitlines()
    our_comments = {line.strip() for line in (*released, *new.splitlines())}
    old_lines = _without_comments(old.split("\n"), our_comments)
    pipeline, before = YAML().load(new), YAML().load("\n".join(old_lines))
    stages = {
        name: stage for name, stage in before["stages"].items() if not _is_our_stage(name, stage)
    }
    sections = {key: value for key, value in before.items() if key not in MERGED_SECTIONS}
    _refuse_clashes("stages", set(stages) & set(pipeline["stages"]))
    _refuse_clashes("sections", {k for k, v in sections.items() if pipeline.get(k, v) != v})

    new_lines = new.split("\n")
    ours, _ = _entries(pipeline, new_lines, 0, len(new_lines))
    theirs, ending = _entries(before, old_lines, 0, len(old_lines))
    for section in theirs:
        if match := next((entry for entry in ours if entry.key == section.key), None):
            match.above += _comments(section.above)
            if section.key in MERGED_SECTIONS:
                users = list(stages) if section.key == "stages" else _users_variables(section.value)
                match.lines[1:] = _merge(
                    _children(match, pipeline, new_lines),
                    _children(section, before, old_lines),
                    users,
                )
        else:
            ours.append(section)
    merged = "\n".join([*_text(ours), *ending]).rstrip("\n") + "\n"
    _verify(merged, {**pipeline["stages"], **stages}, sections)
    return merged


def _is_our_stage(name: Any, stage: Any) -> bool:
    scripts = "|".join(map(re.escape, [str(name), *OTHER_SCRIPTS.get(name, ())]))
    # Our arguments are a section's name and DVC's variables. A user's stage names its own values.
    arguments = r"( (features|encodings|\S*\$\{[\w.]+\}))*"
    ours = rf"({ACTIVATION_CHECK}\n)?python -m classicvision\.stages\.({scripts}){arguments}"
    return bool(re.fullmatch(ours, _command(stage)))


def _command(stage: Any) -> str:
    """One line for each of the stage's commands."""
    if not isinstance(stage, dict):
        return ""
    if "do" in stage:
        return _command(stage["do"])
    commands = stage.get("cmd")
    return "\n".join(map(str, commands)) if isinstance(commands, list) else str(commands)


def _users_variables(variables: Any) -> list[int]:
    return [
        index
        for index, item in enumerate(variables or [])
        if not (isinstance(item, dict) and "pipeline_version" in item)
    ]


def _refuse_clashes(kind: str, names: set[str]) -> None:
    if names:
        raise InputError(
            f"dvc.yaml: rename your own {kind} {sorted(names)}, since ours have those names. "
            "If one is ours with your changes, delete it, and repeat them after the upgrade."
        )


def _merge(ours: list[Entry], theirs: list[Entry], users: list[Any]) -> list[str]:
    """Our entries, then those of `theirs` whose keys are in `users`, with all their comments."""
    by_key, indent = {entry.key: entry for entry in ours}, _indent(ours[0].lines[0])
    added: list[Entry] = []
    comments: list[str] = []
    for entry in theirs:
        shift = indent - _indent(entry.lines[0])
        if entry.key in users:
            above = comments + _shifted(entry.above, shift)
            added.append(Entry(entry.key, entry.value, above, _shifted(entry.lines, shift)))
            comments = []
            continue
        # The comments of a stage that is gone move down to the next one.
        comments += [" " * indent + line.lstrip() for line in _comments(entry.above + entry.lines)]
        if entry.key in by_key:
            by_key[entry.key].above += comments
            comments = []
    return _text(ours + added) + comments


def _children(section: Entry, document: Any, lines: list[str]) -> list[Entry]:
    if not section.value:
        return []
    if not isinstance(section.value, dict | list) or section.value.fa.flow_style():  # type: ignore[union-attr]
        raise InputError(CANNOT_MERGE)
    start = document.lc.key(section.key)[0]
    entries, ending = _entries(section.value, lines, start + 1, start + len(section.lines))
    entries[-1].lines += ending
    return entries


def _entries(parent: Any, lines: list[str], start: int, stop: int) -> tuple[list[Entry], list[str]]:
    """Cut `lines[start:stop]` at the children of `parent`. Also return the comments that end it."""
    keys = list(parent) if isinstance(parent, dict) else list(range(len(parent)))
    if not set(keys) <= set(parent.lc.data or ()):  # some came through `<<`
        raise InputError(CANNOT_MERGE)
    rows = [parent.lc.data[key][0] for key in keys]
    if isinstance(parent, list):
        # An item's value can begin below its dash.
        dashes = [row for row in range(start, stop) if lines[row].lstrip().startswith("-")]
        rows = [max(dash for dash in dashes if dash <= row) for row in rows]
    if len(set(rows)) < len(rows):
        raise InputError(CANNOT_MERGE)
    entries, above = [], lines[start : rows[0]]
    for key, row, end in zip(keys, rows, [*rows[1:], stop], strict=True):
        last = end
        while last > row + 1 and _is_between(lines[last - 1], _indent(lines[row])):
            last -= 1
        entries.append(Entry(key, parent[key], above, lines[row:last]))
        above = lines[last:end]
    return entries, above


def _is_between(line: str, indent: int) -> bool:
    """Whether a line can lie between two entries. A deeper `#` may be a part of a command."""
    return not line.strip() or (_is_comment(line) and _indent(line) <= max(indent, 2))


def _without_comments(lines: list[str], comments: set[str]) -> list[str]:
    kept, was_dropped = [], False
    for line in lines:
        # A bare `#` belongs to the comment that it continues.
        if line.strip() != "#":
            was_dropped = _is_comment(line) and line.strip() in comments
        if not was_dropped:
            kept.append(line)
    return kept


def _verify(merged: str, stages: dict[str, Any], sections: dict[str, Any]) -> None:
    try:
        result = YAML().load(merged)
    except YAMLError:
        raise InputError(CANNOT_MERGE) from None
    if dict(result["stages"]) != stages or any(result.get(k) != v for k, v in sections.items()):
        raise InputError(CANNOT_MERGE)


def _text(entries: list[Entry]) -> list[str]:
    return [line for entry in entries for line in (*entry.above, *entry.lines)]


def _comments(lines: list[str]) -> list[str]:
    return list(filter(_is_comment, lines))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _shifted(lines: list[str], shift: int) -> list[str]:
    return [line and " " * max(0, _indent(line) + shift) + line.lstrip(" ") for line in lines]
