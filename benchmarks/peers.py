"""Times every method and interface beside its peers, all on every core.

    python benchmarks/peers.py [PATTERN]

PATTERN is a regular expression that picks jobs. Needs scikit-learn-intelex and faiss-cpu from PyPI,
VLFeat's library (Debian: libvlfeat-dev), and the CIFAR-10, scenes and dogs data sets.
"""

import argparse
import re

from cases import Case, classifiers, encoders, extractors, interfaces, reducers
from common import race

HEADER = ["Job", "Input", "Ours, s", "Fastest peer, s", "Speed-up", "Other peers, s", "Accuracy"]


def measure(case: Case) -> list[str]:
    jobs, quality = case.build()
    seconds, results = race(jobs)
    ours = seconds.pop("ours")
    if not seconds:
        return [case.job, case.input, f"{ours:.3g}", "none", "", "", ""]
    fastest, *others = sorted(seconds, key=seconds.get)
    return [
        case.job,
        case.input,
        f"{ours:.3g}",
        f"{fastest} {seconds[fastest]:.3g}",
        f"{seconds[fastest] / ours:.1f}×",
        ", ".join(f"{name} {seconds[name]:.3g}" for name in others),
        quality(results["ours"], [results[name] for name in (fastest, *others)]) if quality else "",
    ]


def show(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    pattern = parser.parse_args().pattern
    show(HEADER)
    show(["---"] * len(HEADER))
    for module in (extractors, encoders, reducers, classifiers, interfaces):
        for case in module.CASES:
            if re.search(pattern, f"{case.job} {case.input}"):
                show(measure(case))
