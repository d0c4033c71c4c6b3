"""HOG, PCA and an SVM on CIFAR-10, through each interface. Commands count their start-up."""

import os
import subprocess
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
from common import make_study
from sklearn.pipeline import make_pipeline

from cases import Case, Contest, accuracy_on, on_every_core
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


def run(*command: object, **options: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)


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
    return peer_model(sklearnex).fit(X, y).predict(test)


def python() -> Contest:
    jobs = {"ours": ours_in_python, "OpenCV + intelex": peers_in_python}
    return jobs, accuracy_on(dataset("cifar10").actual)


def new_run(**options: object) -> Path:
    study = make_study(Path(mkdtemp(dir=SCRATCH.name)), STUDY)
    run("dvc", "repro", "evaluate", cwd=study, **options)
    return study


def repro() -> Contest:
    return {"ours": new_run, "OpenCV + intelex": partial(peers_in_python, validate=True)}, None


def first_repro() -> Contest:
    def job() -> None:
        new_run(env=os.environ | {"NUMBA_CACHE_DIR": mkdtemp(dir=SCRATCH.name)})

    return {"ours": job}, None


@cache
def stored_models() -> dict[str, Path]:
    paths = {name: Path(SCRATCH.name, name) for name in ("ours", "intelex", "scikit-learn")}
    run("classicvision", "export", "svm", paths["ours"], cwd=new_run())
    joblib.dump(peer_model(sklearnex).fit(hog().X, hog().y), paths["intelex"])
    joblib.dump(peer_model(sklearn).fit(hog().X, hog().y), paths["scikit-learn"])
    return paths


def predict(count: int) -> Contest:
    folder = Path(mkdtemp(dir=SCRATCH.name))
    for number, image in enumerate(dataset("cifar10").test[:count]):
        cv2.imwrite(str(folder / f"{number}.png"), image[..., ::-1])
    jobs = {
        f"OpenCV + {name}": partial(run, sys.executable, "-c", PEER_PREDICTS, path, folder)
        for name, path in stored_models().items()
        if name != "ours"
    }
    ours = partial(run, "classicvision", "predict", stored_models()["ours"], folder)
    return {"ours": ours} | jobs, None


CASES = [
    Case("HOG–PCA–SVM in Python", "CIFAR-10", python),
    Case("HOG–PCA–SVM by `dvc repro`, with validation", "CIFAR-10", repro),
    Case("The same, while Numba first compiles", "CIFAR-10", first_repro),
    Case("`classicvision predict`", "1 file", partial(predict, 1)),
    Case("`classicvision predict`", "10,000 files", partial(predict, 10_000)),
]
