"""A study's folder, as stages and commands read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classicvision.core.errors import InputError
from classicvision.core.files import read_json
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.packed_images import PackedImages
from classicvision.datasets.split import Rows, Split
from classicvision.export import storage
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.layout import IMAGES, METRICS, MODELS, NOVELTY, PARAMS, SPLIT
from classicvision.study.params import Params, parse_yaml
from classicvision.study.steps import load_steps
from classicvision.training.decision import Decision
from classicvision.training.experiment import Experiment
from classicvision.training.metrics import ranking_key
from classicvision.training.selection import Trainer

if TYPE_CHECKING:
    from classicvision.export.model import Model


@dataclass(frozen=True)
class Study:
    root: Path = Path()

    @classmethod
    def around(cls, folder: Path) -> "Study | None":
        """The study that `folder` is in, if any."""
        roots = (root for root in (folder, *folder.parents) if (root / PARAMS).exists())
        return next(map(cls, roots), None)

    @cached_property
    def params(self) -> Params:
        return read_params((self.root / PARAMS).read_bytes())

    @property
    def dataset(self) -> DatasetSettings:
        """The data set's settings, with a path that holds from any working directory."""
        return replace(self.params.dataset, path=str(self.root / self.params.dataset.path))

    @cached_property
    def split(self) -> Split:
        return Split.load(self.root / SPLIT)

    def images(self, rows: Rows) -> PackedImages:
        """The images in those rows of the split."""
        return PackedImages(self.root / IMAGES)[self.split.image_rows[rows]]

    def features(self, name: str, kept: list[int] | None = None) -> FeatureSet:
        return FeatureSet(self.root, name, self.split.image_rows, kept)

    def trainer(self, experiment: Experiment) -> Trainer:
        features = self.features(experiment.features)
        return Trainer(experiment, features, self.split, self.params.selection)

    def trained(self, experiment: str) -> dict[str, Any]:
        """What `train` stored: the fields of `Trained`, and the features' step as `inputs`."""
        trained = self._stored(MODELS / f"{experiment}.npz", "classifier")
        return trained | {"decision": Decision(**trained["decision"])}

    def novelty(self) -> dict[str, Any]:
        """What `novelty` stored: the `detector`'s fields, and `unfamiliar_test_images`."""
        return self._stored(NOVELTY, "novelty detector")

    def model(self, experiment: str) -> "Model":
        # These bring OpenCV and Pillow, which the stages that read no image do without.
        from classicvision.export.model import Model
        from classicvision.training.novelty import NoveltyDetector

        trained = self.trained(experiment)
        steps = load_steps(self.root, trained["inputs"], trained["kept_blocks"])
        # Format 1 kept no held-out scores, and its studies have no detector.
        has_detector = trained["held_out"] is not None
        detector = NoveltyDetector(**self.novelty()["detector"]) if has_detector else None
        return Model(steps, trained["classifier"], trained["decision"], detector)

    def ranked_metrics(self) -> dict[str, dict[str, Any]]:
        """The metrics of every experiment that has run, best on validation first."""
        paths = {name: self.root / METRICS / f"{name}.json" for name in self.params.experiments}
        metrics = {name: read_json(path) for name, path in paths.items() if path.exists()}
        metric = self.params.selection.metric
        ranked = sorted(metrics, key=lambda name: ranking_key(metrics[name], metric), reverse=True)
        return {name: metrics[name] for name in ranked}

    def _stored(self, name: Path, kind: str) -> dict[str, Any]:
        path = self.root / name
        if not path.exists():
            raise InputError(f"{path} is missing. Run `dvc pull` or `dvc repro`.")
        return storage.load(path, kind)


def read_params(content: bytes | str) -> Params:
    source = parse_yaml(content)
    try:
        return Params.from_source(source)
    except (TypeError, LookupError, AttributeError):
        # The full check imports every method that the file names, so it runs only to word an error.
        from classicvision.study.checking import check_params

        return check_params(source)
