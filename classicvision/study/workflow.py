"""Gives a study a GitHub workflow that runs `compare` on each pull request."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distributions
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from classicvision.core.files import write_text
from classicvision.study.layout import PACKAGE
from classicvision.study.templates import render

WORKFLOWS = Path(".github/workflows")


def write_workflow(directory: Path) -> str:
    """Add a file to the git repository that holds the study, and return what to tell the user."""
    root = _git_root(directory)
    if root is None:
        return "The study is in no git repository, so it has no workflow for pull requests."
    folder = directory.relative_to(root)
    words = ["classicvision", *folder.parts]
    source = "." if root == PACKAGE.parent.resolve() else installed_from()
    text = render(
        "workflow.yml.jinja",
        title=" ".join(words),
        folder=folder.as_posix(),
        source=source,
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
    )
    path = _unused_path(root / WORKFLOWS, re.sub(r"\W+", "-", "-".join(words)))
    write_text(path, text)
    advice = "" if source else ", once the repository variable CLASSICVISION_SOURCE is set"
    return f"{os.path.relpath(path, directory)} will review pull requests{advice}."


def has_workflow(directory: Path) -> bool:
    """Whether a workflow of the repository runs `compare` on this study, under any name."""
    root = _git_root(directory)
    if root is None:
        return False
    folder = directory.relative_to(root).as_posix().encode()
    texts = (path.read_bytes() for path in (root / WORKFLOWS).glob("*.y*ml"))
    return any(b"classicvision compare" in text and folder in text for text in texts)


def installed_from() -> str:
    """The address that pip installed this package from, if another machine can use it too."""
    for package in distributions(name="classicvision"):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        address = urlsplit(origin.get("url", ""))
        # A user name or a query can be a secret, which must not be committed.
        if address.scheme != "https" or address.username or address.query:
            continue
        vcs = origin.get("vcs_info")
        source = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
        inner = origin.get("subdirectory")
        return f"{source}#subdirectory={inner}" if inner else source
    return ""


def _git_root(directory: Path) -> Path | None:
    question = ["git", "rev-parse", "--show-toplevel"]
    answer = subprocess.run(question, cwd=directory, capture_output=True)
    return None if answer.returncode else Path(os.fsdecode(answer.stdout).rstrip("\n")).resolve()


def _unused_path(folder: Path, stem: str) -> Path:
    paths = (folder / (f"{stem}-{n}.yml" if n > 1 else f"{stem}.yml") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))
