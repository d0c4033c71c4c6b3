"""Builds users' folders from a few words, reads them, and follows the advice of a refusal."""

import re
import shlex

import pytest

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, account_for


def tree(root, folders="", files=None):
    """Put 0.png and 1.png in each folder, and write `files`. Listing needs no pixels."""
    images = {f"{folder}/{index}.png": "" for folder in folders.split() for index in range(2)}
    for name, content in (images | (files or {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def account(root, **options):
    return account_for(DatasetSettings(name="folder", path=str(root), **options))


def listed(root, **options):
    return {sample.id: (sample.label, sample.part) for sample in account(root, **options).samples}


def summary(root, **options):
    """Each class and part that has images, such as "cat:test cat:train"."""
    pairs = set(listed(root, **options).values())
    return " ".join(sorted(":".join(filter(None, pair)) for pair in pairs))


def notes(root, **options):
    return "\n".join(account(root, **options).notes)


def refusal(root, **options):
    with pytest.raises(InputError) as caught:
        account(root, **options)
    return str(caught.value)


def advice(root, key, choice=0, **options):
    """The options that a user has after copying what a refusal suggests for one key."""
    typed = re.findall(rf"`(--[^`]+)` \(dataset\.{key}\)", refusal(root, **options))[choice]
    words = shlex.split(typed)
    assert words[0] == "--" + key.replace("_", "-")
    if key == "exclude":
        return options | {key: [*options.get(key, []), *words[1::2]]}
    return options | {key: words[1] if words[1:] else True}
