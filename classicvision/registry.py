"""Every method's name in `params.yaml`, and its class. A method's module has its name."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

METHODS = {
    "features": {
        "pixels": "Pixels",
        "hog": "HOG",
        "lbp": "LocalBinaryPatterns",
        "colour_histogram": "ColourHistogram",
        "patches": "PatchFeatures",
        "vgg16": "VGG16Features",
    },
    "descriptors": {
        "dense_sift": "DenseSIFT",
        "keypoint_sift": "KeypointSIFT",
        "colour": "ColourDescriptor",
    },
    "encoders": {
        "bag_of_words": "BagOfWords",
        "fisher": "FisherVectors",
        "vlad": "VLAD",
    },
    "reduction": {
        "pca": "PCA",
        "lda": "FisherLDA",
        "kernel_rows": "KernelRows",
    },
    "models": {
        "majority": "MajorityClassifier",
        "knn": "NearestNeighbours",
        "linear_svm": "LinearSVM",
        "svm": "KernelSVC",
        "kernel_ridge": "KernelRidgeClassifier",
        "forest": "SVMForest",
        "network": "NetworkClassifier",
    },
    "steps": {
        "resize": "Resize",
        "concatenation": "Concatenation",
    },
}


def method_class(family: str, method: str) -> Any:
    return getattr(import_module(f"classicvision.{family}.{method}"), METHODS[family][method])


def build(family: str, settings: dict[str, Any]) -> Any:
    """Make the estimator that a block of `params.yaml` describes."""
    arguments = {key: value for key, value in settings.items() if key not in ("method", "features")}
    if "descriptor" in arguments:
        arguments["descriptor"] = build("descriptors", arguments["descriptor"])
    return method_class(family, settings["method"])(**arguments)


def lazy_exports(family: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports a method only when its class is asked for."""

    def find(name: str) -> Any:
        for method, class_name in METHODS[family].items():
            if class_name == name:
                return method_class(family, method)
        raise AttributeError(f"module 'classicvision.{family}' has no attribute {name!r}")

    return find
