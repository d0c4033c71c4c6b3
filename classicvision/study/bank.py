"""Writes the features and experiments of a study of the user's images, and foresees their cost."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.memory import budget_bytes, require_memory
from classicvision.core.parallel import worker_count
from classicvision.study.bank_sets import MOST_KERNEL_ROWS, Bank
from classicvision.study.survey import Survey
from classicvision.study.templates import render

# The experiments that `classicvision.fit` trains, without and with a pretrained network.
CLASSICAL, COMBINED = "classical", "combined"

# Rough costs on one recent x86 core.
STAGE_SECONDS, OTHER_STAGES = 1.0, 14
LEARNING_SECONDS = 20
DECODING_SECONDS_A_PIXEL, DECODING_SECONDS_AN_IMAGE = 1e-7, 5e-4
KERNEL_SECONDS_A_PRODUCT, SOLVER_SECONDS_A_PAIR = 3e-12, 6e-8
EXTRACTOR_BYTES = 1e7
PROCESS_BYTES = 6e8


def bank_params(survey: Survey, pretrained: dict[str, str] | None) -> str:
    """All of `params.yaml` but `dataset`. `pretrained` holds the `embedding` method's settings."""
    is_capped = survey.development > MOST_KERNEL_ROWS
    return render(
        "bank.yaml.jinja",
        bank=Bank(survey).feature_sets(),
        per_class=max(1, MOST_KERNEL_ROWS // survey.classes) if is_capped else None,
        pretrained=pretrained,
    )


@dataclass(frozen=True)
class Cost:
    """What the first run of the classical study should take. Sizes are in bytes.

    `matrix` is memory too, but whatever part of the kernel matrix does not fit is computed again.
    """

    seconds: float
    memory: float
    disk: float
    matrix: float = 0

    def __str__(self) -> str:
        memory = self.memory + min(self.matrix, budget_bytes(None))
        return (
            f"Expect the classical study to take about {max(1, round(self.seconds / 60))} min, "
            f"{memory / 1e9:.1f} GB of memory and {max(0.1, self.disk / 1e9):.1f} GB of disk."
        )

    def require(self, directory: Path) -> None:
        """Refuse a study that this machine, or the disk of `directory`, cannot hold."""
        remedy = "Use a larger machine, or fewer images"
        require_memory(int(self.memory), "This study", remedy)
        existing = next(path for path in (directory, *directory.parents) if path.exists())
        free = shutil.disk_usage(existing).free
        if self.disk > free:
            raise InputError(
                f"This study needs {self.disk / 1e9:.1f} GB of disk, and {existing} has "
                f"{free / 1e9:.1f} GB free. Make room, or put the study on another disk."
            )


def expected_cost(survey: Survey) -> Cost:
    bank = Bank(survey).feature_sets()
    columns = sum(features.columns for features in bank)
    pixels = float(np.mean([image.size for image in survey.images]))
    rows = min(survey.development, MOST_KERNEL_ROWS)

    each_image = sum(features.milliseconds for features in bank) / 1000
    each_image += DECODING_SECONDS_AN_IMAGE + DECODING_SECONDS_A_PIXEL * pixels
    pairs = rows * (rows / 2 + survey.total - survey.development)
    each_pair = SOLVER_SECONDS_A_PAIR + KERNEL_SECONDS_A_PRODUCT * columns
    work = LEARNING_SECONDS + survey.total * each_image + pairs * each_pair
    seconds = STAGE_SECONDS * (len(bank) + OTHER_STAGES) + work / worker_count()

    # A feature is read as four bytes, and the kernel sum adds a copy of one byte.
    memory = PROCESS_BYTES + columns * max(5 * rows, 4 * survey.development)
    # The study holds the images, the features and the model's rows. DVC's cache links to them.
    disk = survey.total * (pixels + 2 * columns) + rows * columns + EXTRACTOR_BYTES
    return Cost(seconds, memory, disk, matrix=rows**2)
