"""Turns every image into a histogram over one of the vocabularies."""

from classicvision.core import storage
from classicvision.study.feature_sets import write_extracted
from classicvision.study.layout import VOCABULARY
from classicvision.study.packed_images import PackedImages
from classicvision.study.params import Block, sweep_features
from classicvision.study.running import run


def main(params: Block, size: str) -> None:
    encoder = storage.load(VOCABULARY / f"{size}.npz", "vocabulary")["encoder"]
    write_extracted(sweep_features(int(size)), encoder, PackedImages())


if __name__ == "__main__":
    run(main)
