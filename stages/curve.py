"""Scores one entry of `curves` on the test images, at each value of its listed setting."""

from classicvision.core.files import write_json
from classicvision.core.parallel import progress
from classicvision.datasets.split import Split
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.layout import CURVES
from classicvision.study.params import Block
from classicvision.study.running import run
from classicvision.training.candidates import candidates
from classicvision.training.metrics import accuracies, confusion_matrix
from classicvision.training.selection import Selection, Trainer


def main(params: Block, name: str) -> None:
    block, split = params["curves"][name], Split.load()
    features = FeatureSet(block["features"])
    trainer, points = Trainer(features, split, Selection(**params["selection"])), []
    for option in progress(candidates(block), name):
        scores = trainer.fit_final(block | option).class_scores(features.matrix()[split.test])
        confusion = confusion_matrix(split.labels[split.test], scores.argmax(1), len(split.classes))
        [(setting, value)] = option.items()
        points.append({"setting": setting, "value": value, **accuracies(confusion)})
    write_json(CURVES / f"{name}.json", points)


if __name__ == "__main__":
    run(main)
