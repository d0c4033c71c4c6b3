"""Fits one entry of `features` or `encodings` on the training images, and applies it to all."""

from classicvision.registry import build
from classicvision.study.feature_sets import write_extracted
from classicvision.study.packed_images import PackedImages
from classicvision.study.params import Block
from classicvision.study.running import run
from classicvision.study.split import Split

FAMILIES = {"features": "features", "encodings": "encoders"}


def main(params: Block, section: str, name: str) -> None:
    images = PackedImages()
    extractor = build(FAMILIES[section], params[section][name])
    write_extracted(name, extractor.fit(images[Split.load().training()]), images)


if __name__ == "__main__":
    run(main)
