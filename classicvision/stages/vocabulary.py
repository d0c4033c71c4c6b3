"""Learns a vocabulary of each size from one sample of descriptors."""

from classicvision.core import storage
from classicvision.core.files import atomic
from classicvision.core.parallel import progress
from classicvision.registry import build
from classicvision.study.layout import VOCABULARY
from classicvision.study.packed_images import PackedImages
from classicvision.study.params import Block, sweep_encoder
from classicvision.study.running import run
from classicvision.study.split import Split


def main(params: Block) -> None:
    block, sample = params["vocabulary"], None
    with atomic(VOCABULARY) as folder:
        folder.mkdir()
        for size in progress(block["sizes"], "vocabularies"):
            encoder = build("encoders", sweep_encoder(block, size))
            sample = sample or encoder.sample(PackedImages()[Split.load().training()])
            content = {"encoder": encoder.fit_sample(*sample)}
            storage.save(folder / f"{size}.npz", "vocabulary", content)


if __name__ == "__main__":
    run(main)
