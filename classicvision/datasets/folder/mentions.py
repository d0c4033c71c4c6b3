"""Finds the text files that name most of the images, whatever their format."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from classicvision.datasets.folder.inventory import Inventory, folder_of, upwards
from classicvision.datasets.folder.patterns import composed

# The digits before a hyphen are those that Label Studio adds to an upload's name.
TOKEN = re.compile(r"(?:[0-9a-f]{8}-)?([\w.-]+)")
BYTES_TO_TELL_TEXT = 1024
# Only the start of a long file is read, so this many names count as most of the images.
BYTES_READ, MANY_NAMES = 4_000_000, 5000
# A manual may well name one or two images.
FEW_NAMES = 2


def files_naming_images(files: Inventory) -> list[str]:
    """Those that name most of the images in their own folder, or that together name most of all."""
    if not files.documents:
        return []
    below = _names_below(files.images, {"", *map(folder_of, files.documents)})
    # A name may lack its suffix, unless it would then be a plain number or word.
    stems = ((name.rpartition(".")[0], name) for name in below[""])
    by_stem = {stem: name for stem, name in stems if not (stem.isdigit() or stem.isalpha())}
    naming, together = set(), dict[str, set[str]]()
    for path in files.documents:
        text = _key(unquote(text_start(files.root / path)))
        tokens = {token.rstrip(".") for token in set(TOKEN.findall(text))}
        named = (tokens & below[""]) | {by_stem[token] for token in tokens if token in by_stem}
        if len(named) > FEW_NAMES:
            own = below[folder_of(path)]
            if 2 * len(named & own) > len(own) > 0 or len(named) > MANY_NAMES:
                naming.add(path)
            else:
                together[path] = named
    if 2 * len(set().union(*together.values())) > len(below[""]):
        naming.update(together)
    return sorted(naming)


def text_start(file: Path) -> str:
    """The start of a text file, or nothing for any other."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        start = stream.read(BYTES_TO_TELL_TEXT)
        if b"\0" in start:
            return ""
        return (start + stream.read(BYTES_READ)).decode("utf-8-sig", errors="replace")


def _names_below(images: list[str], folders: set[str]) -> dict[str, set[str]]:
    """For each of these folders, the last token in the name of each image below it."""
    inside: dict[str, list[str]] = defaultdict(list)
    for image in images:
        folder, _, name = image.rpartition("/")
        inside[folder] += TOKEN.findall(_key(name))[-1:]
    below: dict[str, set[str]] = {folder: set() for folder in folders}
    for folder, names in inside.items():
        for parent in folders.intersection(["", *upwards(folder)]):
            below[parent].update(names)
    return below


def _key(text: str) -> str:
    return composed(text).casefold()
