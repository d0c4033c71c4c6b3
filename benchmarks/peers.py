"""Times every method and interface beside its peers, on inputs that are drawn at random.

    python benchmarks/peers.py [PATTERN] --seed 7 10-29

PATTERN is a regular expression that picks jobs. A seed and a job's name decide the draw. Every
contestant has all cores. It needs scikit-learn-intelex and faiss-cpu from PyPI, Debian's
libvlfeat-dev and dataset-fashion-mnist, and the CIFAR-10, scenes, dogs and signs data sets.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from cases import Contest, classifiers, encoders, extractors, interfaces, reducers
from common import REPEATS, SETTLE_SECONDS

from classicvision.report.markdown import percent, table

DRAWN = extractors.JOBS | encoders.JOBS | reducers.JOBS | classifiers.JOBS
# A job is repeated until its runs add up to this. It also divides long draws from short ones.
LONG_SECONDS = 1
HEADER = ["Job", "Long draws", "Median", "Worst", "Short draws", "Median", "Worst", "Same, %"]


class Outcome(NamedTuple):
    peer_seconds: float
    speed_up: float
    agreement: float | None


def fastest_run(job: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(SETTLE_SECONDS)
    seconds = []
    while len(seconds) < REPEATS and sum(seconds) < LONG_SECONDS:
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def measure(name: str, contest: Contest) -> Outcome:
    seconds, predicted = fastest_run(contest.ours)
    runs = {peer: fastest_run(job) for peer, job in contest.peers.items()}
    for peer, job in contest.outsiders.items():
        limit = min(taken for taken, _ in runs.values()) + 2 * LONG_SECONDS
        with multiprocessing.Pool(1) as pool, suppress(multiprocessing.TimeoutError):
            runs[peer] = pool.apply_async(fastest_run, [job]).get(limit)
    peer_seconds = min(taken for taken, _ in runs.values())
    notes = [f"ours {seconds:.3g} s", *(f"{peer} {run[0]:.3g} s" for peer, run in runs.items())]
    notes += [f"{peer} stopped" for peer in contest.outsiders if peer not in runs]
    agreement = None
    if contest.actual is not None:
        agreement = min(np.mean(predicted == theirs) for _, theirs in runs.values())
        best = max(np.mean(theirs == contest.actual) for _, theirs in runs.values())
        accuracy = np.mean(predicted == contest.actual)
        notes += [f"{agreement:.2%} same", f"accuracy {accuracy:.2%}, best peer's {best:.2%}"]
    speed_up = peer_seconds / seconds
    print(f"{name}: {speed_up:.1f}× on {contest.input}\n    {'; '.join(notes)}", flush=True)
    return Outcome(peer_seconds, speed_up, agreement)


def summary(outcomes: list[Outcome]) -> list[str]:
    cells = []
    for is_long in (True, False):
        ratios = [o.speed_up for o in outcomes if (o.peer_seconds > LONG_SECONDS) == is_long]
        figures = [f"{average(ratios):.1f}×" if ratios else "" for average in (median, min)]
        cells += [str(len(ratios)), *figures]
    agreements = [o.agreement for o in outcomes if o.agreement is not None]
    return [*cells, percent(min(agreements, default=None))]


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main(pattern: str, seeds: list[int]) -> None:
    outcomes: dict[str, list[Outcome]] = {}
    for job, draw in DRAWN.items():
        for seed in seeds if re.search(pattern, job) else []:
            contest = draw(np.random.default_rng([seed, *job.encode()]))
            outcome = measure(f"{job}, seed {seed}", contest)
            outcomes.setdefault(job + contest.kind, []).append(outcome)
    for job, build in interfaces.JOBS.items():
        if re.search(pattern, job):
            outcomes[job] = [measure(job, build())]
    print(f"\nSpeed-ups over the fastest peer. A long draw takes it over {LONG_SECONDS} s.\n")
    print(table(HEADER, [[job, *summary(outcomes[job])] for job in sorted(outcomes)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seed", nargs="+", type=seed_range, default=[[0]], metavar="N[-M]")
    arguments = parser.parse_args()
    # A new interpreter for an outsider would spend its time limit on imports.
    multiprocessing.set_start_method("fork")
    main(arguments.pattern, [seed for seeds in arguments.seed for seed in seeds])
