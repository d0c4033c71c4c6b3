"""Real commands, small data and small studies for the tests."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from ruamel.yaml import YAML
from sklearn.datasets import load_digits

from classicvision.study.study import Study

ROOT = Path(__file__).parents[1]
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "DVC_NO_ANALYTICS": "1",
    # Every core runs a test, so OpenBLAS's idle threads must sleep and not spin.
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "HF_HUB_OFFLINE": "1",
    **{f"GIT_{role}_NAME": "classicvision tests" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tests@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def run(folder, *command, check=True, env=None):
    result = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        start_new_session=True,
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def refusal(folder, *command):
    """The message of a command that must fail without a traceback."""
    result = run(folder, *command, check=False)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return result.stderr


def stages_run(result):
    return re.findall(r"Running stage '(.+?)'", result.stdout)


def commit(folder):
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--quiet", "--message", "Run the study")


def metrics(study):
    return {path.stem: json.loads(path.read_bytes()) for path in study.glob("metrics/*.json")}


def small_params(**sections):
    return {
        "dataset": {"name": "digits", "path": "data/raw", "size": 16},
        "selection": {"metric": "accuracy"},
        "features": {"hog": {"method": "hog", "cell": 4}},
        "encodings": {},
        "vocabulary": {
            "sizes": [],
            "encoder": {"descriptor": {"method": "dense_sift", "bin_sizes": [2]}},
            "models": {"linear_svm": {"C": 1}},
        },
        "reductions": {},
        "combinations": {},
        "experiments": {"hog_knn": {"features": "hog", "method": "knn", "k": 5}},
        "curves": {},
        "published": {},
    } | sections


def make_study(folder, params):
    run(folder.parent, "classicvision", "init", folder, "--study", "digits")
    YAML().dump(params, folder / "params.yaml")
    return folder


def run_stages(folder, params):
    """Run a study's stages in this process, without DVC, up to the metrics."""
    from classicvision.stages import bank, curve, experiment, prepare

    folder.mkdir(exist_ok=True)
    YAML().dump(params, folder / "params.yaml")
    study = Study(folder)
    prepare.main(study)
    bank.main(study)
    for name in study.params.curves:
        curve.main(study, name)
    for name in study.params.experiments:
        experiment.main(study, name)
    return study


def set_param(study, key, value):
    params = block = YAML().load(study / "params.yaml")
    *parents, last = key.split(".")
    for parent in parents:
        block = block[parent]
    block[last] = value
    YAML().dump(params, study / "params.yaml")


def digit_images(count=None):
    digits = load_digits()
    return np.rint(255 - digits.images[:count] * 255 / 16).astype(np.uint8), digits.target[:count]


def noise(seed, shape=(32, 32, 3)):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def save_image(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, **options)
    return path


def class_folders(root, counts, seed=0):
    """A folder of distinct noise images for each name in `counts`."""
    for number, (name, count) in enumerate(counts.items()):
        for index in range(count):
            save_image(root / name / f"{seed}-{index}.png", noise([seed, number, index]))
    return root


def blobs(seed, examples=300, features=6, classes=3):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(examples) % classes
    return rng.normal(size=(classes, features))[labels] + rng.normal(
        size=(examples, features)
    ), labels
