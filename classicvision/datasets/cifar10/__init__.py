"""CIFAR-10 (Krizhevsky, Nair and Hinton, 2009), from the binary edition, which needs no pickle."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from classicvision.core.errors import InputError
from classicvision.datasets.base import Archive, DatasetSettings, Part, Sample, Source, require

FOLDER = "cifar-10-batches-bin"
CLASSES = "airplane automobile bird cat deer dog frog horse ship truck".split()
BATCH_SHA1 = {
    "data_batch_1.bin": "aadd24acce27caa71bf4b10992e9e7b2d74c2540",
    "data_batch_2.bin": "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
    "data_batch_3.bin": "1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
    "data_batch_4.bin": "aab85764eb3584312d3c7f65fd2fd016e36a258e",
    "data_batch_5.bin": "26e2849e66a845b7f1e4614ae70f4889ae604628",
    "test_batch.bin": "67eb016db431130d61cd03c7ad570b013799c88c",
}


def files(folder: Path) -> dict[str, Path]:
    # The publisher's archive unpacks into a folder of this name, and MXNet's into none.
    folder = folder / FOLDER if (folder / FOLDER).is_dir() else folder
    for name, sha1 in BATCH_SHA1.items():
        if hashlib.sha1(require(folder / name).read_bytes()).hexdigest() != sha1:
            raise InputError(f"{folder / name} is damaged: its SHA-1 should be {sha1}. Replace it.")
    return {name: folder / name for name in BATCH_SHA1}


SOURCE = Source(
    FOLDER,
    ["https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"],
    [
        Archive(
            "cifar-10-binary.tar.gz",
            "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
            ["https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/gluon/dataset/cifar10/"],
            ["sha256:5c42663433fe855e7227a0c588428176a867e401971f6e0be5fc37ca1b885452"],
        )
    ],
    files,
)


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    with ZipFile(settings.path) as packed:
        for name in BATCH_SHA1:
            records = np.frombuffer(packed.read(name), np.uint8).reshape(-1, 1 + 3 * 32 * 32)
            images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
            part: Part = "test" if name.startswith("test") else "train"
            for row, (label, image) in enumerate(zip(records[:, 0], images, strict=True)):
                yield Sample(f"{name[:-4]}/{row}", CLASSES[label], image.copy, part)
