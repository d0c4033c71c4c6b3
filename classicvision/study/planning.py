"""Writes the `params.yaml` for a user's own images."""

from classicvision.datasets.base import Sample
from classicvision.study.bank import bank_params
from classicvision.study.params import Block
from classicvision.study.survey import Survey, survey
from classicvision.study.templates import render


def plan(samples: list[Sample], given: Block, pretrained: str | None) -> tuple[str, Survey]:
    """Return the file's text, and what was found. `given` holds the known keys of `dataset`."""
    network = None
    if pretrained:
        from classicvision.features.embedding import pinned

        network = pinned(pretrained)
    found = survey(samples, given)
    return render("dataset.yaml.jinja", dataset=found.dataset) + bank_params(found, network), found
