"""Times the default study cold, after five changed labels, and after 5% more images.

    python benchmarks/changes.py IMAGES [--against CHECKOUT]

IMAGES holds {train,test}/<class>/, and is copied. Each re-run's metrics are compared with those of
a cold run of the same folder and params.yaml. `--against` also times another checkout's study.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import checkout_environment, command_seconds

from classicvision.core.files import read_json
from classicvision.report.markdown import table

CHANGES = ("Cold", "Five changed labels", "5% more images")


def metrics(study: Path) -> dict[str, object]:
    return {path.name: read_json(path) for path in study.glob("metrics/*.json")}


def equals_a_cold_run(study: Path, images: Path) -> bool:
    fresh = study.with_name("fresh")
    command_seconds(images, "classicvision", "init", fresh, "--images", images)
    shutil.copy(study / "params.yaml", fresh)
    command_seconds(fresh, "dvc", "repro")
    is_equal = metrics(study) == metrics(fresh)
    shutil.rmtree(fresh)
    return is_equal


def time_changes(source: Path, scratch: Path, checkout: Path | None) -> list[float]:
    environment = checkout_environment(checkout)
    images, study = Path(shutil.copytree(source, scratch / "images")), scratch / "study"
    files = sorted(images.glob("*/*/*"))
    files = [files[index] for index in np.random.default_rng(0).permutation(len(files))]
    later = {path: path.read_bytes() for path in files[: len(files) // 21]}
    seconds = []

    def run(change: str) -> None:
        seconds.append(command_seconds(study, "dvc", "repro", env=environment))
        if not checkout and change != CHANGES[0]:
            print(f"{change}: equal to a cold run: {equals_a_cold_run(study, images)}")

    for path in later:
        path.unlink()
    command_seconds(scratch, "classicvision", "init", study, "--images", images, env=environment)
    run(CHANGES[0])
    classes = sorted(images.glob("train/*"))
    for path in [path for path in files if path.parent in classes and path not in later][:5]:
        path.rename(classes[classes.index(path.parent) - 1] / path.name)
    run(CHANGES[1])
    for path, content in later.items():
        path.write_bytes(content)
    run(CHANGES[2])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    rows = []
    for checkout in [None, arguments.against] if arguments.against else [None]:
        with TemporaryDirectory() as scratch:
            seconds = time_changes(arguments.images, Path(scratch), checkout)
        rows.append([str(checkout or "This checkout"), *(f"{one:.1f}" for one in seconds)])
    print(table(["Seconds", *CHANGES], rows))


if __name__ == "__main__":
    main()
