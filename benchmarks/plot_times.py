"""Plots test accuracy against training time for studies that `study.py --json` has timed.

python benchmarks/plot_times.py PICTURE STUDY TIMES [STUDY TIMES ...]
"""

import sys
from pathlib import Path

from costs import accuracy, training_seconds
from matplotlib.figure import Figure

if __name__ == "__main__":
    picture, *pairs = map(Path, sys.argv[1:])
    families: dict[str, list[tuple[float, float]]] = {}
    for study, times in zip(pairs[::2], pairs[1::2], strict=True):
        for name, seconds in training_seconds(study, times).items():
            family = "".join(letter for letter in name if not letter.isdigit())
            families.setdefault(family, []).append((seconds, 100 * accuracy(study, name)))
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="training time, s", ylabel="test accuracy, %")
    for family, members in sorted(families.items(), key=lambda item: -item[1][-1][1]):
        axes.plot(*zip(*members, strict=True), marker="o", linewidth=0.8, label=family)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(picture, dpi=110)
