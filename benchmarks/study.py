"""Runs `dvc repro` in a study and reports each stage's time, and the run's peak memory.

    python benchmarks/study.py [STUDY] [--json FILE] [DVC OPTIONS]

For a cold run, give a new study, or delete data/.store and give `--force`.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from common import peak_memory


def timed_repro(study: Path, options: list[str]) -> dict[str, float]:
    """A stage's time runs until the next one starts, so it includes DVC's hashing."""
    seconds: dict[str, float] = {}
    stage, start = "DVC start-up", time.perf_counter()
    command = [sys.executable, "-u", "-m", "dvc", "repro", *options]
    with subprocess.Popen(command, cwd=study, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            if started := re.match(r"Running stage '(.+)'", line):
                seconds[stage] = time.perf_counter() - start
                print(f"{seconds[stage]:7.1f} s  {stage}", flush=True)
                stage, start = started[1], time.perf_counter()
    if process.returncode:
        sys.exit(f"{stage} failed")
    return seconds | {stage: time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?", default=Path())
    parser.add_argument("--json", type=Path)
    arguments, options = parser.parse_known_args()
    seconds = timed_repro(arguments.study, options)
    peak = peak_memory(resource.RUSAGE_CHILDREN)
    print(f"{len(seconds) - 1} stages in {sum(seconds.values()):.0f} s; {peak}")
    if arguments.json:
        rounded = {stage: round(value, 1) for stage, value in seconds.items()}
        arguments.json.write_text(json.dumps(rounded, indent=2) + "\n")


if __name__ == "__main__":
    main()
