"""Chooses one experiment's settings on validation, and stores its classifier."""

from classicvision.datasets.split import Split
from classicvision.export import storage
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.layout import MODELS
from classicvision.study.params import Block, all_experiments
from classicvision.study.running import run
from classicvision.training.selection import Selection, Trainer


def main(params: Block, name: str) -> None:
    block = all_experiments(params)[name]
    features = FeatureSet(block["features"])
    trained = Trainer(features, Split.load(), Selection(**params["selection"])).train(block)
    trained["inputs"] = {features.name: features.step_digest}
    storage.save(MODELS / f"{name}.npz", "classifier", trained)


if __name__ == "__main__":
    run(main)
