"""Fits one entry of `features` or `encodings` on the training images, and applies it to all."""

from classicvision.core.registry import build
from classicvision.datasets.packed_images import PackedImages
from classicvision.datasets.split import Split
from classicvision.study.feature_sets import write_feature_set
from classicvision.study.params import Block
from classicvision.study.running import run
from classicvision.study.steps import image_input, save_step

FAMILIES = {"features": "features", "encodings": "encoders"}


def main(params: Block, section: str, name: str) -> None:
    images = PackedImages()
    extractor = build(FAMILIES[section], params[section][name])
    step = save_step(name, extractor.fit(images[Split.load().training()]), image_input())
    write_feature_set(name, len(images), {None: extractor.stream(images, name)}, step)


if __name__ == "__main__":
    run(main)
