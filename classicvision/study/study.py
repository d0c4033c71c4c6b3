"""A study's folder, as stages and commands read it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classicvision.core.errors import InputError
from classicvision.core.files import read_json
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.split import Split
from classicvision.export import storage
from classicvision.store import Store
from classicvision.study.layout import DATA, METRICS, MODELS, NOVELTY, PARAMS, STORE
from classicvision.study.params_file import read_params
from classicvision.training.decision import Decision
from classicvision.training.metrics import ranking_key
from classicvision.training.trainer import Trained
from classicvision.workflow.params import Params
from classicvision.workflow.training import assemble
from classicvision.workflow.workspace import Workspace

if TYPE_CHECKING:
    from classicvision.export.model import Model


@dataclass(frozen=True)
class Study:
    root: Path = Path()

    @classmethod
    def around(cls, folder: Path) -> Study | None:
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
    def workspace(self) -> Workspace:
        return Workspace(self.root / DATA)

    @property
    def store(self) -> Store:
        return Store(self.root / STORE)

    @property
    def split(self) -> Split:
        return self.workspace.split

    def save_trained(self, experiment: str, trained: Trained) -> None:
        content = vars(trained) | {"decision": vars(trained.decision)}
        storage.save(self.root / MODELS / f"{experiment}.npz", "classifier", content)

    def trained(self, experiment: str) -> Trained:
        stored = self._stored(MODELS / f"{experiment}.npz", "classifier")
        stored["decision"] = Decision(**stored["decision"])
        return Trained(**{field.name: stored[field.name] for field in fields(Trained)})

    def novelty(self) -> dict[str, Any]:
        """What `novelty` stored: the `detector`'s fields, and `unfamiliar_test_images`."""
        return self._stored(NOVELTY, "novelty detector")

    def model(self, experiment: str) -> Model:
        # This brings OpenCV, which the stages that read no image do without.
        from classicvision.training.novelty import NoveltyDetector

        trained = self.trained(experiment)
        # Format 1 kept no held-out scores, and its studies have no detector.
        has_detector = trained.held_out is not None
        detector = NoveltyDetector(**self.novelty()["detector"]) if has_detector else None
        return assemble(self.workspace, trained, detector)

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
