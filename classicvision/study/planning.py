"""Writes the `params.yaml` for a user's own images."""

from classicvision.datasets.base import Sample
from classicvision.store import Store
from classicvision.study.bank import bank_params
from classicvision.study.survey import Survey, survey
from classicvision.study.templates import render
from classicvision.training.experiment import Settings


def plan(
    samples: list[Sample], given: Settings, pretrained: str | None, store: Store
) -> tuple[str, Survey]:
    """Return the file's text, and what was found. `given` holds the known keys of `dataset`."""
    network = None
    if pretrained:
        from classicvision.features.embedding import pinned

        network = pinned(pretrained)
    found = survey(samples, given, store)
    return render("dataset.yaml.jinja", dataset=found.dataset) + bank_params(found, network), found
