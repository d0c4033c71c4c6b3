"""Trains an experiment, and puts its steps and its classifier together as a model."""

from typing import TYPE_CHECKING

from classicvision.tasks.classification import Classification
from classicvision.training.experiment import Experiment
from classicvision.training.selection import Selection
from classicvision.training.trainer import Trained, Trainer
from classicvision.workflow.workspace import Workspace

if TYPE_CHECKING:
    from classicvision.export.model import Model
    from classicvision.training.novelty import NoveltyDetector


def train(workspace: Workspace, experiment: Experiment, selection: Selection) -> Trained:
    """Choose the experiment's settings on validation, and fit its classifier."""
    task, features = (
        Classification(workspace.split, selection),
        workspace.features(experiment.features),
    )
    trained = Trainer(experiment, features, task).train()
    task.warn_of_recalls(trained.held_out, trained.decision)
    return trained


def assemble(workspace: Workspace, trained: Trained, detector: NoveltyDetector | None) -> Model:
    # This brings OpenCV and Pillow, which training does without.
    from classicvision.export.model import Model

    steps = workspace.load_steps(trained.inputs, trained.kept_blocks)
    return Model(steps, trained.classifier, trained.decision, detector)
