"""Finds the image that a table's cell names."""

import re
from collections import defaultdict
from functools import cached_property
from urllib.parse import unquote

from classicvision.datasets.base import Part
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.patterns import composed
from classicvision.datasets.folder.split_names import part_named, plain_part
from classicvision.images.listing import SUFFIXES, suffix_of

# Label Studio puts eight hexadecimal digits before the name of a file that is uploaded to it.
UPLOAD_PREFIX = re.compile(r"(?<![\w.-])[0-9a-f]{8}-(?=[^/\\]+$)")


class Matcher:
    """Matches a path that may lack its suffix, and may lack or add leading folders."""

    def __init__(self, files: Inventory) -> None:
        # Excluded images are matched too, so that their rows are not taken for other images'.
        self.excluded = {path for path in files.excluded if suffix_of(path) in SUFFIXES}
        self._images = images = [*files.images, *sorted(self.excluded)]
        self._exact = set(images)
        folders = set(map(folder_of, images))
        self._folder_names = {name for folder in folders for name in _key(folder).split("/")}
        self._longest = 1 + max((folder.count("/") + 1 for folder in folders), default=0)
        self._indexes: dict[int, dict[str, list[str]]] = {}

    def find(self, cell: str, beside: str = "", part: Part | None = None) -> list[str]:
        """The images that a cell could mean, given its table's folder and its row's part."""
        images = self._by_path(cell, beside) or self._by_address(cell, beside)
        if len(images) > 1 and part:
            images = [i for i in images if part in map(part_named, i.split("/")[:-1])] or images
        return [image for image in images if image not in self.excluded] or images[:1]

    def _by_path(self, cell: str, beside: str) -> list[str]:
        path = cell.replace("\\", "/")
        for exact in (f"{beside}/{path}", path):
            if exact in self._exact:
                return [exact]
        names = [name for name in _key(path).split("/") if name not in ("", ".", "..")]
        whole_only = False
        for count in range(min(len(names), self._longest), 0, -1):
            found = self._index(count).get("/".join(names[-count:]), [])
            whole = [image for image in found if image.count("/") == count - 1]
            near = [image for image in found if image.startswith(f"{beside}/")]
            if whole or (found and not whole_only):
                return whole if whole_only else near or whole or found
            # A missing test/1.png must not be taken for train/1.png.
            whole_only |= names[-count] in self._folder_names or bool(plain_part(names[-count]))
        return []

    def _by_address(self, cell: str, beside: str) -> list[str]:
        """The images that a web address, or the name of an upload, stands for."""
        # Label Studio serves a local file as /data/local-files/?d=PATH.
        path = unquote(cell.rpartition("?d=")[2].partition("?")[0])
        if path != cell and (images := self._by_path(path, beside)):
            return images
        prefix = UPLOAD_PREFIX.search(path)
        return self._uploads.get(_as_uploaded(path[prefix.end() :]), []) if prefix else []

    @cached_property
    def _uploads(self) -> dict[str, list[str]]:
        uploads = defaultdict(list)
        for image in self._images:
            uploads[_as_uploaded(image.rpartition("/")[2])].append(image)
        return uploads

    def _index(self, count: int) -> dict[str, list[str]]:
        """The images by the last `count` names of their paths, with and without the suffix."""
        if count not in self._indexes:
            index = self._indexes[count] = defaultdict(list)
            for image in self._images:
                names = _key(image).split("/")
                if len(names) >= count:
                    ending = "/".join(names[-count:])
                    for key in {ending, ending.removesuffix(suffix_of(ending))}:
                        index[key].append(image)
        return self._indexes[count]


def _as_uploaded(name: str) -> str:
    """An upload's name has underscores for spaces, and loses most other punctuation."""
    return re.sub(r"[^\w.-]", "", _key(name).replace(" ", "_"))


def _key(path: str) -> str:
    return composed(path).casefold()
