"""Learns what the study's images look like, once for all of its models."""

import numpy as np

from classicvision.export import storage
from classicvision.study.layout import NOVELTY
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.training.novelty import NoveltyDetector

SAMPLE_IMAGES = 3000


def main(study: Study) -> None:
    split = study.split
    # Rows are in random order. Of a rare class, every image is wanted.
    rows = np.flatnonzero(split.copies == 0)
    rare = split.capped(rows, SAMPLE_IMAGES // (4 * len(split.classes)))
    rows = np.union1d(rows[:SAMPLE_IMAGES], np.asarray(rare))
    detector = NoveltyDetector.fit(study.images(rows), split.groups[rows])
    unfamiliar = int(np.sum(detector.scores(study.images(split.test)) > 1))
    content = {"detector": vars(detector), "unfamiliar_test_images": unfamiliar}
    storage.save(study.root / NOVELTY, "novelty detector", content)


if __name__ == "__main__":
    run(main)
