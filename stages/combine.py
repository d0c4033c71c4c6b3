"""Puts the two feature sets of one entry of `combinations` side by side."""

from classicvision.reduction.concatenation import Concatenation
from classicvision.study.deriving import derive
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.params import Block
from classicvision.study.running import run


def main(params: Block, name: str) -> None:
    block = params["combinations"][name]
    sources = [FeatureSet(source) for source in block["features"]]
    blocks = [width for source in sources for width in source.blocks]
    derive(
        name, sources, lambda: Concatenation(blocks=blocks, weights=block.get("weights")), blocks
    )


if __name__ == "__main__":
    run(main)
