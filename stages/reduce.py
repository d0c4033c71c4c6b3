"""Applies one entry of `reductions`."""

from classicvision.core.registry import build
from classicvision.study.deriving import derive
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.params import Block
from classicvision.study.running import run


def main(params: Block, name: str) -> None:
    block = params["reductions"][name]
    derive(name, [FeatureSet(block["features"])], lambda: build("reduction", block))


if __name__ == "__main__":
    run(main)
