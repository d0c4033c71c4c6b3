"""The kernel's share of the integer product's rate, and kernel ridge beside scikit-learn's.

Only the arithmetic that the method needs is counted, and all of the time.
"""

import argparse
from pathlib import Path

import numpy as np
from common import load_images, race, timed
from sklearn.kernel_ridge import KernelRidge

from classicvision.core.parallel import parallel_map
from classicvision.core.registry import build
from classicvision.core.threads import worker_count
from classicvision.models import KernelRidgeClassifier
from classicvision.numerics.products import integer_product, transposed
from classicvision.report.markdown import table
from classicvision.study.params_file import parse_yaml

QUERIES = 5000


def float_rate() -> float:
    square = np.random.default_rng(0).random((4096, 4096), np.float32)
    other, out = square.copy(), square.copy()
    return 2 * 4096**3 / timed(lambda: np.matmul(square, other, out=out))[0]


def integer_rate() -> float:
    codes = np.random.default_rng(0).integers(1, 128, (2048, 4096), np.uint8)
    right = transposed(codes[:512])
    jobs = range(16 * worker_count())
    seconds, _ = timed(lambda: parallel_map(lambda _: integer_product(codes, right), jobs))
    return 2 * len(codes) * right.size * len(jobs) / seconds


def kernel_rate(X: np.ndarray, y: np.ndarray) -> float:
    """Timed through a prediction, so with the rounding of the queries and the scores."""
    examples, queries = X[:5000], X[:8192]
    model = KernelRidgeClassifier().fit(examples, y[:5000])
    return 2 * examples.size * len(queries) / timed(lambda: model.class_scores(queries))[0]


def ridge_race(X: np.ndarray, y: np.ndarray) -> str:
    """Fit on all but the last rows and predict those. Both solve the same system, in float32."""
    known, queries, labels, actual = X[:-QUERIES], X[-QUERIES:], y[:-QUERIES], y[-QUERIES:]
    ours = KernelRidgeClassifier()
    theirs = KernelRidge(alpha=ours.alpha, kernel="rbf", gamma=ours.gamma / known.var(0).sum())
    targets = np.eye(y.max() + 1, dtype=np.float32)[labels]
    seconds, answers = race(
        {
            "ours": lambda: ours.fit(known, labels).predict(queries),
            "scikit-learn": lambda: theirs.fit(known, targets).predict(queries).argmax(axis=1),
        }
    )
    rows = [
        [name, f"{time:.1f}", f"{time / seconds['ours']:.1f}×", f"{np.mean(found == actual):.2%}"]
        for (name, time), found in zip(seconds.items(), answers.values(), strict=True)
    ]
    return table([f"Kernel ridge on {known.shape}", "Seconds", "Ratio", "Accuracy"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=15_000, help="the size of the solver's system")
    count = parser.parse_args().rows + QUERIES
    images, names, _ = load_images("cifar10")
    settings = parse_yaml(Path("params.yaml").read_bytes())["features"]["patches"]
    encoder = build("features", settings).fit(images[:1000])
    X = encoder.transform(images[:count])
    y = np.unique(names[:count], return_inverse=True)[1]
    floats, integers = float_rate(), integer_rate()
    rates = {
        "float32 product": (floats, floats),
        "integer product": (integers, integers),
        "kernel, of integer": (kernel_rate(X, y), integers),
    }
    rows = [[job, f"{rate / 1e9:.0f}", f"{rate / of:.0%}"] for job, (rate, of) in rates.items()]
    print(
        table(["Job", "Billion operations a second", "Share"], rows), ridge_race(X, y), sep="\n\n"
    )
