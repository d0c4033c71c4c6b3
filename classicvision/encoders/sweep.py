"""Several bags of words of the same descriptors, which are computed only once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.core.parallel import progress
from classicvision.encoders.bag_of_words import BagOfWords
from classicvision.encoders.base import Batch
from classicvision.features.base import Extractor
from classicvision.images.arrays import Images
from classicvision.numerics.quantiser import Quantiser


@estimator
class EncoderSweep(Extractor):
    """Fits several bags of words on the first one's sample, and puts their columns side by side.

    Parameters
    ----------
    encoders : sequence of BagOfWords
        They are fitted in place, and must have the same descriptor.

    Examples
    --------
    >>> from classicvision.descriptors import DenseSIFT
    >>> images = np.random.default_rng(0).integers(256, size=(4, 32, 32), dtype=np.uint8)
    >>> bags = [BagOfWords(descriptor=DenseSIFT(), words=words) for words in (3, 5)]
    >>> EncoderSweep(encoders=bags).fit_transform(images).shape
    (4, 8)
    """

    precision = BagOfWords.precision

    encoders: Sequence[BagOfWords]

    def _fit(self, images: Images) -> None:
        sample = self.encoders[0].sample(images)
        for encoder in progress(self.encoders, "vocabularies"):
            encoder.fit_sample(*sample)
        vars(self).pop("_quantiser", None)

    @cached_property
    def _quantiser(self) -> Quantiser:
        return Quantiser([encoder.centres_ for encoder in self.encoders])

    def _extract(self, images: list[Array]) -> Array:
        return np.block([self._encode(batch) for batch in self.encoders[0].batches(images)])

    def _encode(self, batch: Batch) -> list[Array]:
        words = zip(self.encoders, self._quantiser(batch.descriptors), strict=True)
        return [encoder.histograms(batch, nearest) for encoder, nearest in words]
