"""How many planted copies are found, how large the groups get, and how long the search takes.

python benchmarks/copies.py SUITE              # SUITE/<set>/<part>/<class>/<image>
python benchmarks/copies.py --scale 200000     # shifted CIFAR-10 images, written as files
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import load_images, peak_memory
from PIL import Image, ImageEnhance

from classicvision.datasets.base import DatasetSettings, Sample
from classicvision.datasets.groups import group_pictures
from classicvision.datasets.reading import Picture, read_pictures

Change = Callable[[Image.Image, np.random.Generator], Image.Image]
SETTINGS = DatasetSettings(name="folder", path="")
PLANTED_PER_KIND = 30


def resized(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    scale = rng.uniform(0.3, 0.9)
    method = rng.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
    return image.resize((round(image.width * scale), round(image.height * scale)), method)


def recompressed(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    file = BytesIO()
    image.save(file, "JPEG", quality=int(rng.integers(40, 90)))
    return Image.open(file)


def brightened(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.7, 1.3))


def gamma(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    power = rng.uniform(0.7, 1.4)
    return image.point(lambda level: round(255 * (level / 255) ** power))


def turned(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return image.transpose(rng.choice(list(Image.Transpose)))


KINDS: dict[str, list[Change]] = {
    "resized": [resized],
    "JPEG": [recompressed],
    "brightened": [brightened],
    "gamma": [gamma],
    "turned": [turned, recompressed],
    "together": [resized, brightened, recompressed],
}


def plant(path: Path, changes: list[Change], seed: list[int]) -> np.ndarray:
    image, rng = Image.open(path).convert("RGB"), np.random.default_rng(seed)
    for change in changes:
        image = change(image, rng)
    return np.asarray(image)


def read(sources: list[Callable[[], Path | np.ndarray]]) -> list[Picture]:
    samples = [Sample(str(number), "", source) for number, source in enumerate(sources)]
    return read_pictures(samples, SETTINGS, lambda image: None)[0]


def families(pictures: list[Picture]) -> np.ndarray:
    numbers = np.empty(len(pictures), int)
    for group in group_pictures(pictures):
        numbers[group.members] = group.family
    return numbers


def measure_set(folder: Path) -> None:
    paths = sorted(folder.glob("*/*/*"))
    pictures = read([path.absolute for path in paths])
    sizes = np.bincount(families(pictures))
    kinds = list(KINDS) * PLANTED_PER_KIND
    originals = np.random.default_rng(0).choice(len(paths), len(kinds), replace=False)
    planted = [
        partial(plant, paths[row], KINDS[kind], [0, row])
        for row, kind in zip(originals, kinds, strict=True)
    ]
    numbers = families(pictures + read(planted))
    found = numbers[originals] == numbers[len(paths) :]
    missed = Counter(kind for kind, hit in zip(kinds, found, strict=True) if not hit)
    print(
        f"{folder.name}: {len(paths)} images, {sizes[sizes > 1].sum()} grouped, largest group "
        f"{sizes.max()}; {found.mean():.1%} of planted copies found, missed {dict(missed)}"
    )


def measure_scale(count: int) -> None:
    images, _, _ = load_images("cifar10")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(count)]
        for number, path in enumerate(paths):
            lap, row = divmod(number, len(images))
            Image.fromarray(np.roll(images[row], 7 * lap, axis=1)).save(path, quality=95)
        start = time.process_time()
        pictures = read([path.absolute for path in paths])
        reading = time.process_time() - start
        rows = range(0, count, count // 500)
        changes = [brightened, recompressed]
        pictures += read([partial(plant, paths[row], changes, [0, row]) for row in rows])
    start = time.process_time()
    numbers = families(pictures)
    print(
        f"{count} images: reading {reading:.1f} CPU s, grouping {time.process_time() - start:.1f}; "
        f"{np.mean(numbers[rows] == numbers[count:]):.1%} of planted copies found, largest group "
        f"{np.bincount(numbers).max()}, {peak_memory()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("suite", type=Path, nargs="?")
    parser.add_argument("--scale", type=int)
    arguments = parser.parse_args()
    if arguments.suite:
        for path in sorted(arguments.suite.glob("*/")):
            measure_set(path)
    if arguments.scale:
        measure_scale(arguments.scale)
