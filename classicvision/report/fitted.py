"""What the report reads from the fitted models, which a clone need not have pulled."""

from dataclasses import dataclass

from classicvision.core.errors import InputError
from classicvision.report.costs import model_bytes, operations
from classicvision.study.study import Study


@dataclass(frozen=True)
class Fitted:
    size: int
    operations: int
    # The share of each feature set that the classifier weighs; empty if it does not weigh them.
    weights: dict[str, float]
    kept_blocks: list[int] | None


def describe_model(study: Study, experiment: str) -> Fitted | None:
    try:
        model = study.model(experiment)
    except InputError:
        return None
    kept = study.trained(experiment).kept_blocks
    parts = study.params.blocks(study.params.experiments[experiment].features)
    used = parts if kept is None else [parts[block] for block in kept]
    shares = getattr(model.classifier, "weights", None) or []
    weights = {}
    if len(parts) > 1 and len(shares) == len(used):
        weights = dict.fromkeys(parts, 0.0)
        weights |= {name: share / sum(shares) for name, share in zip(used, shares, strict=True)}
    image = study.workspace.images(study.split.test)[0]
    return Fitted(model_bytes(model), operations(model, image), weights, kept)
