"""Time and peak memory at a tenth of a large size and at the whole of it.

    python benchmarks/scale.py {default,small,photos,ridge} [COUNT...]

`default` runs the unedited `init --images` study on 200,000 files of shifted CIFAR-10 images. Its
accuracy means nothing, since shifts of one image fall on both sides of the split.

`small` and `photos` run a study of HOG, 200 words and linear SVMs on a folder of generated files:
600,000 shifted CIFAR-10 images, or 2,000 enlarged dogs of 12 megapixels. `ridge` trains kernel
ridge on 500,000 examples.
"""

import argparse
import resource
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from cases import on_every_core
from cases.inputs import dataset, half_a_million
from common import make_study, peak_memory, timed
from suite import disk_bytes

from classicvision.images.arrays import to_rgb
from classicvision.models import KernelRidgeClassifier

SHIFTS = list(product((0, 1, -1), (0, 1, -1, 2)))
PHOTO = (3000, 4000, 3)
WHOLE = {"default": 200_000, "small": 600_000, "photos": 2000, "ridge": 500_000}


def write_small(folder: Path, count: int) -> None:
    images, labels, *_ = dataset("cifar10")

    def write(number: int) -> None:
        shift, index = divmod(number, len(images))
        image = np.roll(images[index], SHIFTS[shift], (0, 1))
        save(folder / labels[index] / f"{number}.jpg", image)

    on_every_core(write, range(count))


def write_photos(folder: Path, count: int) -> None:
    images = dataset("dogs").X
    # Grain makes the files as large, and as slow to decode, as a camera's.
    grain = np.random.default_rng(0).integers(16, size=PHOTO, dtype=np.uint8)

    def write(number: int) -> None:
        photo = cv2.add(cv2.resize(to_rgb(images[number]), PHOTO[1::-1]), grain)
        save(folder / str(number % 10) / f"{number}.jpg", photo)

    on_every_core(write, range(count))


def save(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])


def time_study(kind: str, count: int) -> None:
    with TemporaryDirectory() as scratch:
        (write_small if kind == "small" else write_photos)(Path(scratch, "images"), count)
        params = {
            "dataset": {"name": "folder", "path": "../images"},
            "features": {"hog": {"method": "hog", "size": 32 if kind == "small" else 64}},
            "experiments": {"hog_linear_svm": {"features": "hog", "method": "linear_svm"}},
        }
        study = make_study(Path(scratch, "study"), params, words=[200])
        print(f"{count} images", flush=True)
        time_stages(study)


def time_default_study(count: int) -> None:
    with TemporaryDirectory() as scratch:
        images, study = Path(scratch, "images"), Path(scratch, "study")
        write_small(images, count)
        start = time.perf_counter()
        subprocess.run(["classicvision", "init", study, "--images", images], check=True)
        print(f"{time.perf_counter() - start:7.1f} s  init", flush=True)
        time_stages(study)
        print(
            f"{count} images: {time.perf_counter() - start:.0f} s in all; "
            f"{peak_memory(resource.RUSAGE_CHILDREN)}; disk {disk_bytes(study) / 1e9:.1f} GB",
            flush=True,
        )


def time_stages(study: Path) -> None:
    subprocess.run([sys.executable, Path(__file__).with_name("study.py"), study], check=True)


def time_ridge(count: int) -> None:
    X, y, test, actual = half_a_million().first(count)
    model = KernelRidgeClassifier(gamma=1, alpha=0.3, memory_gb=1)
    seconds, _ = timed(lambda: model.fit(X, y))
    accuracy = model.score(test, actual)
    print(f"{count} examples: {seconds:.0f} s; {peak_memory()}; accuracy {accuracy:.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=WHOLE)
    parser.add_argument("counts", nargs="*", type=int, help="other sizes, the smallest first")
    arguments = parser.parse_args()
    kind = arguments.kind
    for count in arguments.counts or (WHOLE[kind] // 10, WHOLE[kind]):
        if kind == "ridge":
            time_ridge(count)
        elif kind == "default":
            time_default_study(count)
        else:
            time_study(kind, count)
