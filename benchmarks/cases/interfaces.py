"""HOG, PCA and an SVM on CIFAR-10, through each interface. Commands count their start-up.

Nothing here is drawn, so each job runs once, whatever the seeds.
"""

import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import cv2
import joblib
import numpy as np
import sklearn.decomposition
import sklearn.svm
import sklearnex.decomposition
import sklearnex.svm
from common import command_seconds, make_study
from sklearn.pipeline import make_pipeline

from cases import Contest, on_every_core
from cases.extractors import opencv_hog
from cases.inputs import dataset, hog
from classicvision.features import HOG
from classicvision.models import KernelSVC
from classicvision.reduction import PCA

C = 3
SCRATCH = TemporaryDirectory()
STUDY = {
    "dataset": {"name": "cifar10", "path": "data/raw", "size": 32},
    "features": {"hog": {"method": "hog"}},
    "reductions": {"pca": {"features": "hog", "method": "pca", "variance": 0.8}},
    "experiments": {"svm": {"features": "pca", "method": "svm", "C": C}},
}
PEER_PREDICTS = """
import cv2, joblib, pathlib, sys
hog = cv2.HOGDescriptor((32, 32), (16, 16), (8, 8), (8, 8), 9, _winSigma=8)
files = sorted(pathlib.Path(sys.argv[2]).iterdir())
rows = [hog.compute(cv2.resize(cv2.imread(str(f), 0), (32, 32))).ravel() for f in files]
print(joblib.load(sys.argv[1]).predict(rows))
"""
# What the earlier jobs have trained, which saves `predict` a minute.
trained = {}


def run(*command: object) -> None:
    command_seconds(Path(SCRATCH.name), *command)


def ours_in_python() -> np.ndarray:
    X, y, test, _ = dataset("cifar10")
    return make_pipeline(HOG(), PCA(variance=0.8), KernelSVC(C=C)).fit(X, y).predict(test)


def peer_model(library: object) -> object:
    return make_pipeline(library.decomposition.PCA(0.8), library.svm.SVC(C=C, cache_size=4000))


def peers_in_python(validate: bool = False) -> np.ndarray:
    images, y, test_images, _ = dataset("cifar10")
    X, test = (np.stack(on_every_core(opencv_hog, part)) for part in (images, test_images))
    if validate:
        peer_model(sklearnex).fit(X[:40_000], y[:40_000]).predict(X[40_000:])
    trained["peer"] = peer_model(sklearnex).fit(X, y)
    return trained["peer"].predict(test)


def python() -> Contest:
    peers = {"OpenCV + intelex": peers_in_python}
    return Contest("CIFAR-10", ours_in_python, peers, dataset("cifar10").actual)


def new_study() -> Path:
    return make_study(Path(mkdtemp(dir=SCRATCH.name)), STUDY)


def reproduce(study: Path) -> Path:
    command_seconds(study, "dvc", "repro", "evaluate")
    trained["study"] = study
    return study


def repro() -> Contest:
    """The peer is a loop in a running process, which reads and stores nothing."""
    dataset("cifar10")
    peers = {"OpenCV + intelex": partial(peers_in_python, validate=True)}
    return Contest("CIFAR-10, with validation", partial(reproduce, new_study()), peers)


@cache
def stored_models() -> dict[str, Path]:
    paths = {name: Path(SCRATCH.name, name) for name in ("ours", "intelex", "scikit-learn")}
    study = trained.get("study") or reproduce(new_study())
    command_seconds(study, "classicvision", "export", "svm", paths["ours"])
    X, y, *_ = hog()
    joblib.dump(trained.get("peer") or peer_model(sklearnex).fit(X, y), paths["intelex"])
    # The whole set would take minutes. A smaller model only favours the peer.
    joblib.dump(peer_model(sklearn).fit(X[:5000], y[:5000]), paths["scikit-learn"])
    return paths


def predict(count: int, peer: str) -> Contest:
    folder, models = Path(mkdtemp(dir=SCRATCH.name)), stored_models()
    for number, image in enumerate(dataset("cifar10").test[:count]):
        cv2.imwrite(str(folder / f"{number}.png"), image[..., ::-1])
    ours = partial(run, "classicvision", "predict", models["ours"], folder)
    theirs = partial(run, sys.executable, "-c", PEER_PREDICTS, models[peer], folder)
    return Contest("CIFAR-10 as PNG", ours, {f"OpenCV + {peer}": theirs})


JOBS = {
    "Interface: HOG–PCA–SVM in Python": python,
    "Interface: HOG–PCA–SVM by `dvc repro`": repro,
    # scikit-learn starts sooner, and intelex predicts faster.
    "Interface: `predict` on 1 file": partial(predict, 1, "scikit-learn"),
    "Interface: `predict` on 10,000 files": partial(predict, 10_000, "intelex"),
}
