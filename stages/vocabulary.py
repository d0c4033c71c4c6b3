"""Learns a vocabulary of each size, and counts every image's words in all of them at once."""

from pathlib import Path

from classicvision.core.files import atomic, write_json
from classicvision.core.registry import build
from classicvision.datasets.packed_images import PackedImages
from classicvision.datasets.split import Split
from classicvision.encoders.sweep import EncoderSweep
from classicvision.numerics.linalg import block_slices
from classicvision.study.feature_sets import write_matrix
from classicvision.study.layout import COLUMNS, HISTOGRAMS, VOCABULARY
from classicvision.study.params import Block, sweep_encoder, sweep_features
from classicvision.study.running import run
from classicvision.study.steps import image_input, save_step


def main(params: Block) -> None:
    with atomic(VOCABULARY) as folder:
        folder.mkdir()
        block = params["vocabulary"]
        write_json(folder / COLUMNS, write_sweep(block, folder) if block["sizes"] else {})


def write_sweep(block: Block, folder: Path) -> dict[str, list[int]]:
    """Write the encoders and their histograms, and return where each one's columns are."""
    images, names = PackedImages(), map(sweep_features, block["sizes"])
    encoders = [build("encoders", sweep_encoder(block, size)) for size in block["sizes"]]
    sweep = EncoderSweep(encoders=encoders, mirror=encoders[0].mirror, centre=encoders[0].centre)
    sweep.fit(images[Split.load().training()])
    write_matrix(folder / HISTOGRAMS, len(images), sweep.stream(images, "counting words"))
    columns, parts = {}, block_slices([encoder.n_features_out_ for encoder in encoders])
    for name, encoder, part in zip(names, encoders, parts, strict=True):
        save_step(name, encoder, image_input(), folder)
        columns[name] = [part.start, part.stop]
    return columns


if __name__ == "__main__":
    run(main)
