"""The whole way from samples to one model, in one process."""

from collections.abc import Sequence

from classicvision.datasets.base import Sample
from classicvision.export.model import Model
from classicvision.store import Store
from classicvision.tasks.classification import Classification
from classicvision.workflow.features import make_features
from classicvision.workflow.novelty import learn_novelty
from classicvision.workflow.params import Params
from classicvision.workflow.preparation import prepare
from classicvision.workflow.training import assemble, train
from classicvision.workflow.workspace import Workspace


def fit_model(
    workspace: Workspace, samples: Sequence[Sample], params: Params, name: str, store: Store | None
) -> Model:
    """Train the experiment `name`. The samples need no test set."""
    experiment = params.experiments[name]
    prepare(workspace, samples, params, store)
    # A recall for a mistaken class is refused before the slow part.
    Classification(workspace.split, params.selection)
    make_features(workspace, params, params.needed_for([experiment.features]), store)
    trained = train(workspace, experiment, params.selection)
    return assemble(workspace, trained, learn_novelty(workspace))
