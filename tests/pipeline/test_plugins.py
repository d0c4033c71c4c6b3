"""A method from another package is trained, exported and loaded."""

import sys

import pytest
from helpers import digit_images, make_study, metrics, refusal, run, save_image, small_params

PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "profiles"
version = "1"

[project.entry-points."classicvision.features"]
profiles = "profiles:Profiles"
"""
MODULE = """
import numpy as np

from classicvision.core.estimator import estimator
from classicvision.features.base import FixedSizeExtractor


@estimator
class Profiles(FixedSizeExtractor):
    def _extract(self, images):
        stack = self._stack(images, 1)[..., 0]
        return np.hstack([stack.mean(axis=1), stack.mean(axis=2)])
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "source/profiles.py").write_text(MODULE)
    offline = ("--no-index", "--no-build-isolation", "--no-deps")
    run(tmp_path, sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./source")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=":")
    return tmp_path / "site"


def test_an_extractor_from_another_package(installed, tmp_path):
    params = small_params(
        features={"profiles": {"method": "profiles", "size": 8}},
        experiments={"knn": {"features": "profiles", "method": "knn"}},
    )
    study = make_study(tmp_path / "study", params)
    run(study, "dvc", "repro", "evaluate")
    assert metrics(study)["knn"]["accuracy"] > 0.8
    run(study, "classicvision", "export", "knn", tmp_path / "model")
    zero = save_image(tmp_path / "zero.png", digit_images(1)[0][0])
    assert "zero.png,0," in run(tmp_path, "classicvision", "predict", "model", zero).stdout

    # The module is still importable, but only an entry point can name it.
    next(installed.glob("*.dist-info/entry_points.txt")).unlink()
    assert "install the package" in refusal(tmp_path, "classicvision", "predict", "model", zero)
