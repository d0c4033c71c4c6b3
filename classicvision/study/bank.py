"""Chooses the feature sets and experiments that suit a survey of the images."""

import numpy as np

from classicvision.descriptors.dense_sift import DenseSIFT
from classicvision.study.survey import Survey
from classicvision.study.templates import render

# The experiments that `classicvision.fit` trains, without and with a pretrained network.
CLASSICAL, COMBINED = "classical", "combined"


def bank_params(survey: Survey, pretrained: dict[str, str] | None) -> str:
    """All of `params.yaml` but `dataset`. `pretrained` holds the `embedding` method's settings."""
    side, count = survey.dataset.get("size") or survey.dataset["max_side"], survey.development
    sift = DenseSIFT(
        bin_sizes=[3, 4, 6] if side <= 64 else [4, 6, 8], step=int(np.clip(side // 48, 2, 4))
    )
    descriptors = np.mean([len(sift.describe(image)[0]) for image in survey.images])
    return render(
        "bank.yaml.jinja",
        count=count,
        colour=any(image.ndim == 3 and np.ptp(image, axis=2).max() > 8 for image in survey.images),
        small_side=64 if side >= 64 and count <= 20_000 else 32,
        sift=sift,
        gaussians=_gaussians(survey, float(descriptors)),
        pretrained=pretrained,
    )


def _gaussians(survey: Survey, descriptors_an_image: float) -> int:
    """How large a Fisher vector the images can fill and a workstation can hold; 0 for none."""
    count = survey.development
    if count > 20_000 or survey.dictionary * descriptors_an_image < 500:
        return 0
    return 16 if count < 100 or descriptors_an_image < 500 else 128 if count <= 5000 else 32
