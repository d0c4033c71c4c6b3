"""Packs the data set's files into the one file `data/raw`."""

from classicvision.core.files import atomic
from classicvision.datasets.base import dataset_module
from classicvision.datasets.download import pack
from classicvision.study.layout import RAW
from classicvision.study.params import Block
from classicvision.study.running import run


def main(params: Block) -> None:
    source = getattr(dataset_module(params["dataset"]["name"]), "SOURCE", None)
    with atomic(RAW) as target:
        if source:
            pack(source, target)
        else:
            target.write_bytes(b"This data set needs no download.\n")


if __name__ == "__main__":
    run(main)
