"""Finds the files in a folder, and tells which of them are images."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

Kind = Literal["file", "folder", "linked folder", "loop", "clutter"]

# Formats that we cannot read are listed too, so that such files are reported and not passed over.
SUFFIXES = {
    *".jpg .jpeg .jpe .jfif .mpo .png .bmp .ppm .pgm .pbm .pnm .webp .gif .tif .tiff".split(),
    *".avif .heic .heif .jxl .jp2".split(),
}
TEXT_SUFFIXES = set(
    ".txt .md .rst .html .xml .json .jsonl .yaml .yml .csv .tsv .log .py .ipynb .sh".split()
)
# These start as a TIFF does, but a TIFF reader finds only a preview in them.
CAMERA_RAW_SUFFIXES = set(".dng .cr2 .nef .nrw .arw .sr2 .pef .srw".split())
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|P[1-6]\s[\s#\d]"
    rb"|RIFF....WEBP|....ftyp(avif|hei[cx]|mif1)",
    re.DOTALL,
)
CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that operating systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in CLUTTER


def suffix_of(path: str) -> str:
    """The lower-case suffix of a path with forward slashes, or an empty string."""
    _, dot, ending = path.rpartition(".")
    return dot + ending.lower() if dot and "/" not in ending else ""


def is_image(folder: Path, path: str) -> bool:
    """Whether a file is an image, by its suffix or else by its first bytes."""
    suffix = suffix_of(path)
    if suffix in SUFFIXES:
        return True
    if suffix in TEXT_SUFFIXES or suffix in CAMERA_RAW_SUFFIXES or not (folder / path).is_file():
        return False
    with (folder / path).open("rb") as file:
        return SIGNATURE.match(file.read(16)) is not None


def walk(
    folder: Path, follow: Callable[[str], bool] = lambda path: True
) -> Iterator[tuple[str, Kind]]:
    """Each path below `folder`, relative to it, in an order that is the same on every system.

    A linked folder is entered if `follow` accepts its path, unless it leads back to a folder above.
    """

    def visit(prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Kind]]:
        with os.scandir(folder / prefix) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        for entry in entries:
            path = prefix + entry.name
            if is_clutter(entry.name):
                yield path, "clutter"
            elif not (Path(entry) if entry.is_symlink() else entry).is_dir():
                yield path, "file"
            else:
                real = Path(entry).resolve() if entry.is_symlink() else above[-1] / entry.name
                if any(parent.is_relative_to(real) for parent in above):
                    yield path, "loop"
                    continue
                yield path, "linked folder" if entry.is_symlink() else "folder"
                if not entry.is_symlink() or follow(path):
                    yield from visit(path + "/", (*above, real))

    return visit("", (folder.resolve(),))


def image_files(folder: Path) -> list[Path]:
    """Every image below `folder`, in an order that is the same on every system."""
    files = (path for path, kind in walk(folder) if kind == "file")
    return [folder / path for path in files if is_image(folder, path)]
