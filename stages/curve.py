"""Scores one entry of `curves` on the test images, at each value of its listed setting."""

from classicvision.core.files import write_json
from classicvision.core.parallel import progress
from classicvision.study.layout import CURVES
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.training.metrics import accuracies, confusion_matrix


def main(study: Study, name: str) -> None:
    curve, split = study.params.curves[name], study.split
    trainer, points = study.trainer(curve), []
    for option in progress(curve.candidates(), name):
        scores = trainer.fit_final(option).class_scores(trainer.features.read(split.test))
        confusion = confusion_matrix(split.labels[split.test], scores.argmax(1), len(split.classes))
        [(setting, value)] = option.items()
        points.append({"setting": setting, "value": value, **accuracies(confusion)})
    write_json(study.root / CURVES / f"{name}.json", points)


if __name__ == "__main__":
    run(main)
