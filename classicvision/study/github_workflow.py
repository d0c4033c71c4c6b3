"""Gives a study a GitHub workflow that runs `compare` on each pull request."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from itertools import count
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from classicvision.core.files import write_text
from classicvision.study.layout import PACKAGE, RESULTS_VERSION
from classicvision.study.templates import render
from classicvision.study.watching import relative_path

WORKFLOWS = Path(".github/workflows")
# The lines in which one study's workflow differs from another's.
SETTING = re.compile(
    r'(?m)^ *(name|python-version|(?:DEFAULT_)?SOURCE|working-directory|MARKER): ("[^"\\]*")\n'
)
# The `_digest` of earlier releases' workflows, at a repository's root and in a subfolder.
RELEASED = ("05a868c6b939287b", "93599fcb5b5aac92")


def write_workflow(directory: Path) -> str:
    """Add a file to the git repository that holds the study, and return what to tell the user."""
    root = _git_root(directory)
    if root is None:
        return "The study is in no git repository, so it has no workflow for pull requests."
    folder, source = directory.relative_to(root), _source(root)
    stem = re.sub(r"\W+", "-", "-".join(["classicvision", *folder.parts]))
    path = _unused_path(root / WORKFLOWS, stem)
    write_text(path, _workflow(folder, source, {}))
    return _announcement(relative_path(path, directory), source)


def renew_workflow(directory: Path, same_release: bool) -> Iterator[str]:
    """Add the workflow, or replace one that the user has not changed. Yield what to tell them."""
    if (root := _git_root(directory)) is None:
        return
    folder = directory.relative_to(root)
    if (path := _find(root, folder)) is None:
        yield write_workflow(directory)
        return
    name, old = relative_path(path, directory), _read(path)
    if _digest(old) not in (*RELEASED, _digest(_workflow(folder, "", {}))):
        if not same_release or "--edit-last" in old:
            yield (
                f"{name} has your changes, so it was left as it is. "
                "To get this release's workflow, delete it and run `classicvision upgrade` again."
            )
        return
    settings = {key: value.strip('"') for key, value in SETTING.findall(old)}
    stated, source = settings.get("SOURCE") or settings.get("DEFAULT_SOURCE"), _source(root)
    # Only the commit of an address is renewed. Any other source is the user's choice.
    if stated and (same_release or stated.partition("@")[0] != source.partition("@")[0]):
        source = stated
    if not same_release:
        # The Python of an earlier release may be too old for this one.
        settings.pop("python-version", None)
    if (text := _workflow(folder, source, settings)) != old:
        write_text(path, text)
        yield f"Renewed the workflow. {_announcement(name, source)}"
    if source == stated and source not in ("", ".") and not same_release:
        yield f"{name} still installs {source}. Change its SOURCE line to this release."


def installed_from() -> str:
    """An address from which another machine can install this package; empty if none is known."""
    for package in distributions(name="classicvision"):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        address = urlsplit(url := origin.get("url", ""))
        if address.scheme == "file" and "archive_info" not in origin:
            commit = origin.get("vcs_info", {}).get("commit_id", "HEAD")
            source = _published_commit(Path(url2pathname(address.path)), commit)
        elif _is_public(url):
            vcs = origin.get("vcs_info")
            source = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        else:
            continue
        if source:
            inner = origin.get("subdirectory")
            return f"{source}#subdirectory={inner}" if inner else source
    return ""


def _published_commit(clone: Path, revision: str) -> str:
    """The clone's origin and commit, if the origin has that commit and it is of this release."""
    url = _git(clone, "config", "--get", "remote.origin.url")
    url = re.sub(r"^(ssh://)?git@github\.com[:/]", "https://github.com/", url)
    commit = _git(clone, "rev-parse", "--verify", "--quiet", revision)
    if not (commit and _is_public(url)):
        return ""
    # A clone can move on after pip has installed it. These two files state the release.
    is_this_release = all(
        _git(clone, "show", f"{commit}:{PACKAGE.name}/{path.name}") == _read(path).strip()
        for path in (PACKAGE / "__init__.py", RESULTS_VERSION)
    )
    is_pushed = _git(clone, "for-each-ref", "--contains", commit, "refs/remotes/origin")
    return f"git+{url}@{commit}" if is_this_release and is_pushed else ""


def _is_public(url: str) -> bool:
    """A user name or a query can be a secret, which must not be committed."""
    address = urlsplit(url)
    return address.scheme == "https" and "@" not in address.netloc and not address.query


def _source(root: Path) -> str:
    return "." if root == PACKAGE.parent.resolve() else installed_from()


def _workflow(folder: Path, source: str, settings: dict[str, str]) -> str:
    return render(
        "workflow.yml.jinja",
        title=settings.get("name", " ".join(["classicvision", *folder.parts])),
        folder=folder.as_posix(),
        source=source,
        python=settings.get("python-version", "{}.{}".format(*sys.version_info)),
        marker=f"<!-- classicvision compare {quote(folder.as_posix())} -->",
    )


def _announcement(name: str, source: str) -> str:
    if source:
        return f"{name} will review pull requests, with classicvision from {source!r}."
    return (
        f"{name} will review pull requests, once its SOURCE line says where to get classicvision. "
        "One way is to commit a wheel (`pip wheel --no-deps CLONE`), and give its path."
    )


def _find(root: Path, folder: Path) -> Path | None:
    """The workflow that runs `compare` on this study, under any name."""
    for path in sorted((root / WORKFLOWS).glob("*.y*ml")):
        text = _read(path)
        stated = re.findall(
            r"""working-directory: *["']?([^"\n]*?)/?["']? *$""", text, re.MULTILINE
        )
        # A workflow of the user's own may reach the study in another way, such as `cd`.
        is_mentioned = folder == Path() or folder.as_posix() in text
        is_named = folder in map(Path, stated) if stated else is_mentioned
        if "classicvision compare" in text and is_named:
            return path
    return None


def _digest(workflow: str) -> str:
    return hashlib.sha256(SETTING.sub("", workflow).encode()).hexdigest()[:16]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _git_root(directory: Path) -> Path | None:
    root = _git(directory, "rev-parse", "--show-toplevel")
    return Path(root).resolve() if root else None


def _git(folder: Path, *arguments: str) -> str:
    answer = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    return "" if answer.returncode else os.fsdecode(answer.stdout).rstrip("\n")


def _unused_path(folder: Path, stem: str) -> Path:
    paths = (folder / (f"{stem}-{n}.yml" if n > 1 else f"{stem}.yml") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))
