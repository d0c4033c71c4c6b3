"""Chooses one experiment's settings on validation, and stores its classifier."""

from classicvision.export import storage
from classicvision.study.layout import MODELS
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study, name: str) -> None:
    experiment = study.params.experiments[name]
    trained = study.trainer(experiment).train()
    inputs = {experiment.features: study.features(experiment.features).step_digest}
    content = vars(trained) | {"decision": vars(trained.decision), "inputs": inputs}
    storage.save(study.root / MODELS / f"{name}.npz", "classifier", content)


if __name__ == "__main__":
    run(main)
