"""Finds the image that a table's cell names."""

from collections import defaultdict

from classicvision.datasets.base import Part
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.patterns import composed
from classicvision.datasets.folder.split_names import part_named, plain_part
from classicvision.images.listing import SUFFIXES, suffix_of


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
        images = self._by_path(cell, beside)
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


def _key(path: str) -> str:
    return composed(path).casefold()
