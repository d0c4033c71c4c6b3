"""Draws what the fitted features see, for the report."""

from classicvision.core.files import write_json
from classicvision.datasets.packed_images import PackedImages
from classicvision.datasets.split import Split
from classicvision.report.illustrations import illustrate
from classicvision.study.layout import PICTURES
from classicvision.study.params import Block, feature_names
from classicvision.study.running import run


def main(params: Block) -> None:
    write_json(PICTURES, illustrate(feature_names(params), PackedImages(), Split.load()))


if __name__ == "__main__":
    run(main)
