"""Finds the image files in a folder."""

import os
from pathlib import Path

# Formats that we cannot read are listed too, so that such files are reported and not passed over.
SUFFIXES = {
    *".jpg .jpeg .jpe .jfif .png .bmp .ppm .pgm .pbm .pnm .webp .gif .tif .tiff .avif".split(),
    *".heic .heif .jxl .jp2".split(),
}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that operating systems and editors leave behind."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def image_files(folder: Path) -> list[Path]:
    """Every image below `folder`, in an order that is the same on every system."""

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not is_clutter(name)]
        paths = (Path(parent, name) for name in names if not is_clutter(name))
        found += [path for path in paths if path.suffix.lower() in SUFFIXES]
    return sorted(found, key=lambda path: path.parts)
