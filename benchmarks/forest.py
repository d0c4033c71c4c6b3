"""Times ten SVM-split trees on 12,000 × 5,376 pyramid features of 120 breeds.

A smaller copy of the data set is filled up with mirrored and shifted images.
"""

from itertools import cycle, islice

import numpy as np
from common import load_images, peak_memory, timed

from classicvision.descriptors import DenseSIFT
from classicvision.encoders import BagOfWords
from classicvision.images.views import shifted
from classicvision.models import SVMForest

EXAMPLES = 12_000

if __name__ == "__main__":
    images, labels, _ = load_images("dogs", crop=True, max_side=160)
    images += [image[:, ::-1].copy() for image in images] + [shifted(i, 1, 0.1) for i in images]
    encoder = BagOfWords(descriptor=DenseSIFT(), words=256, pyramid=[1, 2, 4], root=False)
    X = encoder.fit_transform(images[:EXAMPLES])
    y = np.array(list(islice(cycle(labels), len(X))))
    del images
    seconds, _ = timed(lambda: SVMForest(trees=10).fit(X, y))
    print(f"{X.shape}, {len(set(y))} classes: {seconds:.0f} s; {peak_memory()}")
