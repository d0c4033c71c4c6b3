"""The feature store under `fit`: what it saves, and that sharing it changes no model."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import class_folders, run

import classicvision
from classicvision.features import PatchFeatures

# The process kills itself at the last argument's count of links into or out of the store.
FIT = """
import itertools, os, signal, sys, classicvision
images, store, model, fatal = sys.argv[1:]
links = itertools.count(1)
def die(event, arguments):
    if event == "os.link" and next(links) == int(fatal):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die)
classicvision.fit(images, store=store).save(model)
"""


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("images"), {"a": 8, "b": 8})


@pytest.fixture(scope="module")
def cold(images, tmp_path_factory):
    file = tmp_path_factory.mktemp("cold") / "model"
    classicvision.fit(images, store=False).save(file)
    return file.read_bytes()


def fit(folder, images, model, fatal=0):
    return run(folder, sys.executable, "-c", FIT, images, "store", model, fatal, check=not fatal)


def test_a_second_fit_extracts_nothing(images, tmp_path, monkeypatch):
    files = sorted(images.glob("*/*"))
    first = classicvision.fit(images, store=tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(PatchFeatures, "_describe")
        second = classicvision.fit(images, store=tmp_path)
    np.testing.assert_array_equal(second.predict_proba(files), first.predict_proba(files))


def test_killed_writers_and_then_two_at_once_give_a_cold_runs_bytes(images, cold, tmp_path):
    for fatal in (2, 15):
        assert fit(tmp_path, images, "never", fatal).returncode == -signal.SIGKILL
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: fit(tmp_path, images, name), ["one", "two"]))
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes() == cold
