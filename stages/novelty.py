"""Stores the detector of unfamiliar images."""

from classicvision.export import storage
from classicvision.study.layout import NOVELTY
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.novelty import count_unfamiliar, learn_novelty


def main(study: Study) -> None:
    detector = learn_novelty(study.workspace)
    unfamiliar = count_unfamiliar(study.workspace, detector)
    content = {"detector": vars(detector), "unfamiliar_test_images": unfamiliar}
    storage.save(study.root / NOVELTY, "novelty detector", content)


if __name__ == "__main__":
    run(main)
