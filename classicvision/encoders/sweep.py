"""Several bags of words of the same descriptors, which are computed only once."""

from collections.abc import Sequence

import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.core.parallel import progress
from classicvision.encoders.bag_of_words import BagOfWords
from classicvision.features.base import Extractor
from classicvision.images.arrays import Images


@estimator
class EncoderSweep(Extractor):
    """Fits several bags of words on the first one's sample, and puts their columns side by side.

    The output is as wide as theirs together.

    Parameters
    ----------
    encoders : sequence of BagOfWords
        They are fitted in place, and must have the same descriptor.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    classicvision.encoders.BagOfWords : One vocabulary.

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

    def _width(self) -> int | None:
        return sum(encoder._cell_width() * encoder._cell_count() for encoder in self.encoders)

    def _operations(self, image: Array) -> int:
        descriptor = self.encoders[0].descriptor
        count = descriptor.count(image)
        encoding = sum(encoder._encoding_operations(count) for encoder in self.encoders)
        return descriptor.operations(image) + encoding

    def _extract(self, images: list[Array]) -> Array:
        batches = self.encoders[0].batches(images)
        return np.block([[encoder.encode(batch) for encoder in self.encoders] for batch in batches])
