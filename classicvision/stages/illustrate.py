"""Draws what the fitted features see, for the report."""

from classicvision.core.files import write_json
from classicvision.report.illustrations import illustrate
from classicvision.study.layout import PICTURES
from classicvision.study.packed_images import PackedImages
from classicvision.study.params import Block, feature_names
from classicvision.study.running import run
from classicvision.study.split import Split


def main(params: Block) -> None:
    write_json(PICTURES, illustrate(feature_names(params), PackedImages(), Split.load()))


if __name__ == "__main__":
    run(main)
