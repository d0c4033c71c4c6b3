"""Several encoders of the same descriptors, which are computed only once."""

from collections.abc import Sequence

import cv2
import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.core.parallel import progress
from classicvision.encoders.base import Batch, Encoder
from classicvision.features.base import Extractor
from classicvision.images import Images


@estimator
class EncoderSweep(Extractor):
    """Fits `encoders` in place, on the first one's sample, and puts their columns side by side."""

    encoders: Sequence[Encoder]

    def _fit(self, images: Images) -> None:
        sample = self.encoders[0].sample(images)
        for encoder in progress(self.encoders, "vocabularies"):
            encoder.fit_sample(*sample)

    def _extract(self, images: list[Array]) -> Array:
        batches = map(_column_major, self.encoders[0].batches(images))
        return np.block([[encoder.encode(batch) for encoder in self.encoders] for batch in batches])


def _column_major(batch: Batch) -> Batch:
    """Saves BLAS from transposing the descriptors again for every vocabulary."""
    if len(batch.descriptors) == 0:
        return batch
    return batch._replace(descriptors=cv2.transpose(batch.descriptors).T)
