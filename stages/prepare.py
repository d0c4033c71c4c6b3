"""Decodes and packs the images, and fixes the split."""

from pathlib import Path

import numpy as np

from classicvision.core.files import atomic
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.datasets.packed_images import INDEX, PIXELS, PackedImages, append_image
from classicvision.datasets.packing import arrange, shifted
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.split import Split
from classicvision.datasets.splitting import split_pictures
from classicvision.datasets.summary import describe
from classicvision.images.resize import Resize
from classicvision.study.layout import IMAGE_STEP, IMAGES
from classicvision.study.params import Block
from classicvision.study.running import run
from classicvision.study.steps import save_step


def main(params: Block) -> None:
    settings = DatasetSettings(**params["dataset"])
    with atomic(IMAGES) as folder:
        folder.mkdir()
        split = pack_images(settings, folder)
    split.save()
    save_step(IMAGE_STEP, Resize(size=settings.size, max_side=settings.max_side), {})


def pack_images(settings: DatasetSettings, folder: Path) -> Split:
    rows = []
    with (folder / PIXELS).open("wb") as file:
        pictures, skipped = read_pictures(
            account_for(settings).samples,
            settings,
            lambda image: rows.append(append_image(file, image)),
        )
        groups = split_pictures(pictures, settings)
        print(describe(pictures, groups, skipped))
        split, shown = arrange(pictures, groups, settings)
        file.flush()
        index, copies = np.array(rows)[shown], np.flatnonzero(split.copies)
        for row, image in zip(copies, PackedImages(folder, index[copies]), strict=True):
            index[row] = append_image(file, shifted(image, split.copies[row], settings.shift))
    np.save(folder / INDEX, index)
    return split


if __name__ == "__main__":
    run(main)
