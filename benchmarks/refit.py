"""Times `classicvision.fit` on new images, on the same again, and with five changed labels.

    python benchmarks/refit.py FOLDER

FOLDER holds <class>/. The three fits share one store.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import classicvision

if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*/*"))
    labels = np.array([file.parent.name for file in files])
    classes, rng = np.unique(labels), np.random.default_rng(0)
    with TemporaryDirectory() as store:
        for run in ("First fit", "The same labels", "Five changed labels"):
            if run == "Five changed labels":
                some = rng.permutation(len(files))[:5]
                labels[some] = classes[np.searchsorted(classes, labels[some]) - 1]
            start = time.perf_counter()
            classicvision.fit(files, labels, store=store, verbose=False)
            print(f"{run}, {len(files)} images: {time.perf_counter() - start:.1f} s")
