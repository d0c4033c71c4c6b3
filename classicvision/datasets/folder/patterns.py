"""The globs and regular expressions with which a user picks files, and parts of their paths."""

import re
import unicodedata
from collections.abc import Iterable

from classicvision.core.errors import InputError
from classicvision.datasets.folder.wording import option

WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
GLOB_TOKEN = re.compile(r"\*\*/?|\[!?.[^]]*]|.", re.DOTALL)


def compile_glob(glob: str) -> re.Pattern[str]:
    """A pattern that finds the glob as whole names in a path; `./` ties it to the path's start."""
    glob = composed(glob).replace("\\", "/")
    start = "^" if glob.startswith(("./", "/")) else "(?:^|/)"
    tokens = GLOB_TOKEN.findall(glob.removeprefix("./").strip("/"))
    return _compile(start + "".join(map(_translate, tokens)) + "(?:/|$)", "exclude", glob)


def capture(pattern: str, key: str, paths: Iterable[str]) -> dict[str, str]:
    """What the pattern's parentheses hold, in each file's name or else in its whole path."""
    search = _compile(composed(pattern), key, pattern).search
    captured = {}
    for path in paths:
        text = composed(path)
        match = search(text.rpartition("/")[2]) or search(text)
        if match:
            captured[path] = "_".join(filter(None, match.groups() or [match[0]]))
    return {path: text for path, text in captured.items() if text}


def composed(text: str) -> str:
    """One spelling of accents, which macOS stores as separate characters."""
    return unicodedata.normalize("NFC", text)


def _translate(token: str) -> str:
    if token in WILDCARDS or len(token) == 1:
        return WILDCARDS.get(token, re.escape(token))
    members = re.escape(token[1:-1]).replace(r"\-", "-")
    return f"[^{members[1:]}]" if members.startswith("!") else f"[{members}]"


def _compile(pattern: str, key: str, given: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{option(key, given)} is not a valid pattern: {error.msg}.") from None
