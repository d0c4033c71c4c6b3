"""Data and timing for the benchmarks. Run them on an idle machine, from the repository's root."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from classicvision.datasets.base import DatasetSettings, account_for, dataset_module
from classicvision.datasets.download import pack
from classicvision.datasets.reading import read_pictures
from classicvision.study.params_file import parse_yaml

REPEATS, REPEAT_UNDER_SECONDS = 3, 25
# The threads of the job before spin for a while after it ends.
SETTLE_SECONDS = 0.3


def load_images(name: str, **settings: Any) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """A data set's images, their labels and whether each is for test, in the publisher's order."""
    with TemporaryDirectory() as folder:
        pack(dataset_module(name).SOURCE, raw := Path(folder, "raw"))
        images: list[np.ndarray] = []
        dataset = DatasetSettings(name=name, path=str(raw), **settings)
        pictures, _ = read_pictures(account_for(dataset).samples, dataset, images.append)
    labels = np.array([picture.sample.label for picture in pictures])
    return images, labels, np.array([picture.sample.part == "test" for picture in pictures])


def make_study(folder: Path, sections: dict[str, Any], words: Sequence[int] = ()) -> Path:
    """A study with these sections, and with a linear SVM for each of the vocabulary sizes."""
    subprocess.run(["classicvision", "init", folder, "--study", "cifar10"], capture_output=True)
    params = parse_yaml((folder / "params.yaml").read_bytes())
    kept = {"vocabulary": params["vocabulary"] | {"sizes": list(words)}}
    YAML().dump({name: {} for name in params} | kept | sections, folder / "params.yaml")
    return folder


def command_seconds(folder: Path, *command: object, **options: Any) -> float:
    """Run a command in a folder, and show its output only if it fails."""
    start = time.perf_counter()
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def checkout_environment(checkout: Path | None) -> dict[str, str]:
    """The variables under which commands run another checkout's code, or else this one's."""
    return os.environ | ({"PYTHONPATH": str(checkout.resolve())} if checkout else {})


def study_seconds(images: Path, folder: Path, checkout: Path | None = None) -> float:
    """Make and run the default study of those images."""
    env = checkout_environment(checkout)
    seconds = command_seconds(images, "classicvision", "init", folder, "--images", images, env=env)
    return seconds + command_seconds(folder, "dvc", "repro", env=env)


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The fastest of up to three runs, in seconds, and the job's result."""
    seconds, results = race({"job": job})
    return seconds["job"], results["job"]


def race(jobs: dict[str, Callable[[], Any]]) -> tuple[dict[str, float], dict[str, Any]]:
    """Each job's fastest time and its result. Jobs take turns, so a slow spell hits them all."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    results = {}
    for _, (name, job) in product(range(REPEATS), jobs.items()):
        if sum(seconds[name]) < REPEAT_UNDER_SECONDS:
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            results[name] = job()
            seconds[name].append(time.perf_counter() - start)
    return {name: min(times) for name, times in seconds.items()}, results


def peak_memory(who: int = resource.RUSAGE_SELF) -> str:
    return f"peak memory {resource.getrusage(who).ru_maxrss * 1024 / 1e9:.1f} GB"
