"""The patch encoder's and the exact solver's share of the machine's matrix-product rate.

Only the arithmetic that the method needs is counted, and all of the time.
"""

import argparse

import numpy as np
from common import load_images, timed

from classicvision.core.registry import build
from classicvision.models import KernelRidgeClassifier
from classicvision.report.markdown import table
from classicvision.study.params import read_params


def machine_rate() -> float:
    square = np.random.default_rng(0).random((4096, 4096), np.float32)
    other, out = square.copy(), square.copy()
    return 2 * 4096**3 / timed(lambda: np.matmul(square, other, out=out))[0]


def encoder_rate(images: list[np.ndarray]) -> float:
    encoder = build("features", read_params()["features"]["patches"]).fit(images[:1000])
    operations, side = 0, encoder.shape_[0]
    for layer, (size, grid) in enumerate(zip(encoder.patch_sizes, encoder.grids, strict=True)):
        positions = side - (size - 1) % 2 if layer else side - size + 1
        operations += 2 * positions**2 * encoder.filters_[layer].size
        operations += 2 * grid**2 * encoder.projections_[layer].size
        side = grid
    return operations * len(images) / timed(lambda: encoder.transform(images))[0]


def solver_rate(rows: int, columns: int = 2048) -> float:
    rng = np.random.default_rng(0)
    X, y = rng.random((rows, columns), np.float32), rng.integers(10, size=rows)
    solver = KernelRidgeClassifier(mirror=True)
    solver.fit(X[:100], y[:100])
    return (rows**2 * columns + rows**3 / 3) / timed(lambda: solver.fit(X, y))[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=25_000, help="the size of the solver's system")
    rates = {
        "float32 matrix product": (limit := machine_rate()),
        "patch encoder": encoder_rate(load_images("cifar10")[0][:5000]),
        "exact solver": solver_rate(parser.parse_args().rows),
    }
    rows = [[name, f"{rate / 1e9:.0f}", f"{rate / limit:.0%}"] for name, rate in rates.items()]
    print(table(["Job", "GFLOP/s", "Share"], rows))
