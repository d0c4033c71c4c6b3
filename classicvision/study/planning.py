"""Looks at a user's images, and writes a `params.yaml` that suits them."""

import json
import os
from pathlib import Path
from typing import cast

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import pins, split_pictures
from classicvision.datasets.summary import describe
from classicvision.descriptors.dense_sift import DenseSIFT
from classicvision.images.decoding import stored_shape
from classicvision.images.listing import image_files
from classicvision.images.resize import Resize

INSPECTED_IMAGES = 200
# With fewer validation images than this, one split would choose by luck.
STEADY_VALIDATION = 200
SMALLEST_SIDE = 32


def params_for_images(images: Path, directory: Path, skip_unreadable: bool) -> str:
    if directory.is_relative_to(images):
        raise InputError(f"The study would be inside {images}. Choose a folder outside it.")
    settings = DatasetSettings(name="folder", path=str(images), skip_unreadable=skip_unreadable)
    sample = _Reservoir()
    pictures, skipped = read_pictures(account_for(settings).samples, settings, sample.offer)
    groups = split_pictures(pictures, settings)
    shapes = np.array([stored_shape(cast(Path, picture.sample.read())) for picture in pictures])
    print(describe(pictures, groups, skipped))
    print(f"Their longer sides have {shapes.max(axis=1).min()} to {shapes.max()} pixels.")
    if unlabelled := len(image_files(images)) - len(pictures) - len(skipped):
        print(f"{unlabelled} image(s) have no row in the label table and are left out.")

    count = sum(len(group.members) for group in groups if group.part != "test")
    side = int(np.clip(np.percentile(shapes.max(axis=1), 75), SMALLEST_SIDE, _longest_side(count)))
    # Small images are all brought to one size, so that the descriptors' windows fit in each.
    resize = Resize(size=side) if side <= 64 else Resize(max_side=side)
    has_validation = any(picture.sample.part == "validation" for picture in pictures)
    folds = 1 if has_validation or count * settings.validation >= STEADY_VALIDATION else 5
    step = int(np.clip(side // 48, 2, 4))
    sift = DenseSIFT(bin_sizes=[3, 4, 6] if side <= 64 else [4, 6, 8], step=step)
    descriptors = np.mean([len(sift.describe(resize.apply(image))[0]) for image in sample.images])
    gaussians = _gaussians(count, float(descriptors))
    print(f"Settings will be chosen on {'5 folds' if folds > 1 else 'a validation split'}.")

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return templates.get_template("own_images.yaml.jinja").render(
        path=Path(os.path.relpath(images, directory)).as_posix(),
        resize=resize,
        folds=folds,
        skip_unreadable=skip_unreadable,
        cutoffs=pins(pictures, groups, settings)["test_cutoffs"],
        count=count,
        colour=any(image.ndim == 3 and np.ptp(image, axis=2).max() > 8 for image in sample.images),
        small_side=64 if side >= 64 and count <= 20_000 else 32,
        sift=sift,
        gaussians=gaussians,
    )


class _Reservoir:
    """A uniform sample of the images that it is offered."""

    def __init__(self) -> None:
        self.images: list[Array] = []
        self._seen, self._rng = 0, np.random.default_rng(0)

    def offer(self, image: Array) -> None:
        self._seen += 1
        if len(self.images) < INSPECTED_IMAGES:
            self.images.append(image)
        elif (place := self._rng.integers(self._seen)) < INSPECTED_IMAGES:
            self.images[place] = image


def _longest_side(count: int) -> int:
    return 256 if count <= 10_000 else 128 if count <= 50_000 else 64


def _gaussians(count: int, descriptors_an_image: float) -> int:
    """How large a Fisher vector the images can fill and a workstation can hold; 0 for none."""
    if count > 20_000 or count * descriptors_an_image < 1000:
        return 0
    return 16 if count < 100 or descriptors_an_image < 500 else 128 if count <= 5000 else 32
