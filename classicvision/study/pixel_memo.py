"""Keeps a folder's decoded images, so that a run decodes only the files that are new."""

import hashlib
from pathlib import Path

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic, link
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.packed_images import INDEX, PIXELS, PackedImages
from classicvision.datasets.packing import Packed
from classicvision.study.layout import IMAGES, MEMO
from classicvision.study.versions import code_digest

# No feature set can have this name.
FOLDER = MEMO / "decoded.images"
KEYS, RECIPE = "keys.npy", "recipe"


class PixelMemo:
    """Its pixels are a link to those of the last run, and so take no more disk."""

    def __init__(self, root: Path, settings: DatasetSettings) -> None:
        self.root, self.folder = root, root / FOLDER
        resize = repr(settings.resize().get_params()).encode()
        self.recipe = hashlib.sha256(resize + code_digest(["images"])).digest()
        self.is_used = settings.name == "folder"
        self.rows: dict[bytes, int] = {}
        stamp = self.folder / RECIPE
        if self.is_used and stamp.exists() and stamp.read_bytes() == self.recipe:
            self.images = PackedImages(self.folder)
            self.rows = {key.tobytes(): row for row, key in enumerate(np.load(self.folder / KEYS))}

    def recall(self, key: bytes) -> Array | None:
        return self.images[self.rows[key]] if key in self.rows else None

    def remember(self, packed: Packed) -> None:
        if not self.is_used:
            return
        split = packed.split
        is_original = np.pad(split.copies, (0, len(split.test_ids))) == 0
        keys = b"".join(packed.pictures[index].key for index in packed.shown[is_original])
        images = PackedImages(self.root / IMAGES)[split.image_rows[is_original]]
        with atomic(self.folder) as folder:
            folder.mkdir()
            link(self.root / IMAGES / PIXELS, folder / PIXELS)
            np.save(folder / INDEX, images.index_rows)
            np.save(folder / KEYS, np.frombuffer(keys, np.uint8).reshape(len(images), -1))
            (folder / RECIPE).write_bytes(self.recipe)
