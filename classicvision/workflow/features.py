"""Makes feature sets of any kind, in the order in which they need each other."""

from collections.abc import Collection
from functools import partial

from classicvision.core.parallel import side_by_side
from classicvision.store import Store
from classicvision.workflow.derivation import combine, reduce
from classicvision.workflow.params import Combination, Params
from classicvision.workflow.workspace import Workspace


def make_features(
    workspace: Workspace, params: Params, names: Collection[str], store: Store | None
) -> None:
    """Make the named sets. Any other set that they are made from must be in the workspace."""
    ordered = [name for name in params.needed_for(names) if name in names]
    derived = [name for name in ordered if params.feature_sets[name].sources]
    if extracted := [name for name in ordered if name not in derived]:
        _extract(workspace, params, extracted, store)
    for name in derived:
        entry = params.feature_sets[name]
        if isinstance(entry, Combination):
            combine(workspace, name, entry)
        else:
            reduce(workspace, name, entry)


def _extract(workspace: Workspace, params: Params, names: list[str], store: Store | None) -> None:
    # This brings OpenCV and Pillow, which a stage that only reduces or combines does without.
    from classicvision.workflow.extraction import extract, sweep

    swept = [name for name in names if name in params.vocabulary.feature_sets()]
    jobs = [partial(extract, workspace, params, name, store) for name in names if name not in swept]
    side_by_side([*jobs, partial(sweep, workspace, params, swept, store)] if swept else jobs)
