"""Packs the data set's files into the one file `data/raw`."""

from classicvision.core.files import atomic
from classicvision.datasets.base import dataset_module
from classicvision.datasets.download import pack
from classicvision.study.layout import RAW
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study) -> None:
    source = getattr(dataset_module(study.dataset.name), "SOURCE", None)
    with atomic(study.root / RAW) as target:
        if source:
            pack(source, target)
        else:
            target.write_bytes(b"This data set needs no download.\n")


if __name__ == "__main__":
    run(main)
