"""Times the default study's re-run after five changed labels, and after 5% more images.

    python benchmarks/changes.py IMAGES

IMAGES holds {train,test}/<class>/, and is copied. Each re-run's metrics are compared with those of
a cold run of the same folder and params.yaml, which is also the run that its time is set against.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command_seconds

from classicvision.study.study import Study


def against_a_cold_run(study: Path, change: str) -> None:
    warm = command_seconds(study, "dvc", "repro")
    fresh = study.with_name("fresh")
    command_seconds(study, "classicvision", "init", fresh, "--study", "digits")
    shutil.copy(study / "params.yaml", fresh)
    cold = command_seconds(fresh, "dvc", "repro")
    same = Study(study).ranked_metrics() == Study(fresh).ranked_metrics()
    print(f"{change}: {warm:.1f} s, cold {cold:.1f} s, {cold / warm:.1f}×; same metrics: {same}")
    shutil.rmtree(fresh)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        images, study = Path(scratch, "images"), Path(scratch, "study")
        shutil.copytree(sys.argv[1], images)
        files = sorted(images.glob("*/*/*"))
        files = [files[index] for index in np.random.default_rng(0).permutation(len(files))]
        later = {path: path.read_bytes() for path in files[: len(files) // 21]}
        for path in later:
            path.unlink()
        command_seconds(Path(scratch), "classicvision", "init", study, "--images", images)
        command_seconds(study, "dvc", "repro")

        classes = sorted(images.glob("train/*"))
        for path in [path for path in files if path.parent in classes and path not in later][:5]:
            path.rename(classes[classes.index(path.parent) - 1] / path.name)
        against_a_cold_run(study, "Five changed labels")
        for path, content in later.items():
            path.write_bytes(content)
        against_a_cold_run(study, "5% more images")
