"""Each method's name, in `params.yaml` and in model files, and where its class is."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from classicvision.core.errors import InputError

METHODS = {
    "features": {
        "pixels": "classicvision.features.pixels:Pixels",
        "hog": "classicvision.features.hog:HOG",
        "lbp": "classicvision.features.lbp:LocalBinaryPatterns",
        "colour_histogram": "classicvision.features.colour_histogram:ColourHistogram",
        "filter_quantiles": "classicvision.features.filter_quantiles:FilterQuantiles",
        "orientation_field": "classicvision.features.orientation_field:OrientationField",
        "patches": "classicvision.features.patches:PatchFeatures",
        "patch_covariance": "classicvision.features.patch_covariance:PatchCovariance",
        "vgg16": "classicvision.features.vgg16:VGG16Features",
        "embedding": "classicvision.features.embedding:Embedding",
    },
    "descriptors": {
        "dense_sift": "classicvision.descriptors.dense_sift:DenseSIFT",
        "oriented_sift": "classicvision.descriptors.oriented_sift:OrientedSIFT",
        "keypoint_sift": "classicvision.descriptors.keypoint_sift:KeypointSIFT",
        "colour": "classicvision.descriptors.colour:ColourDescriptor",
        "patch": "classicvision.descriptors.patch:PatchDescriptor",
        "contour": "classicvision.descriptors.contour:ContourDescriptor",
    },
    "encoders": {
        "bag_of_words": "classicvision.encoders.bag_of_words:BagOfWords",
        "fisher": "classicvision.encoders.fisher:FisherVectors",
        "covariance": "classicvision.encoders.covariance:CovariancePooling",
        "vlad": "classicvision.encoders.vlad:VLAD",
    },
    "reduction": {
        "pca": "classicvision.reduction.pca:PCA",
        "lda": "classicvision.reduction.lda:FisherLDA",
        "kernel_rows": "classicvision.reduction.kernel_rows:KernelRows",
    },
    "models": {
        "majority": "classicvision.models.majority:MajorityClassifier",
        "knn": "classicvision.models.knn:NearestNeighbours",
        "linear_svm": "classicvision.models.linear_svm:LinearSVM",
        "svm": "classicvision.models.svm:KernelSVC",
        "kernel_ridge": "classicvision.models.kernel_ridge:KernelRidgeClassifier",
        "kernel_sum": "classicvision.models.kernel_sum:KernelSumClassifier",
        "compact": "classicvision.models.compact:CompactClassifier",
        "forest": "classicvision.models.forest:SVMForest",
        "network": "classicvision.models.network:NetworkClassifier",
    },
    "steps": {
        "resize": "classicvision.images.resize:Resize",
        "concatenation": "classicvision.reduction.concatenation:Concatenation",
        "sweep": "classicvision.encoders.sweep:EncoderSweep",
    },
}


def methods(family: str) -> dict[str, str]:
    """Our rows, and those that installed packages add as entry points."""
    return _plugins(family) | METHODS[family]


def method_class(family: str, method: str) -> Any:
    return resolve_name(METHODS[family].get(method) or _plugins(family)[method])


def is_method(family: str, method: str) -> bool:
    # Reading every package's entry points is slow, so our own rows are tried first.
    return family in METHODS and (method in METHODS[family] or method in _plugins(family))


def stored_name(cls: type) -> tuple[str, str]:
    """The family and the method under which a model file records this class."""
    for rows_of in (METHODS.__getitem__, _plugins):
        for family in METHODS:
            for method, row in rows_of(family).items():
                if row.endswith(f":{cls.__name__}") and resolve_name(row) is cls:
                    return family, method
    raise InputError(
        f"{cls.__name__} cannot be stored, because it is not a registered method. "
        "Give its package an entry point, as docs/extending.md shows."
    )


def build(family: str, settings: dict[str, Any]) -> Any:
    """Make the estimator that a block of `params.yaml` describes."""
    arguments = {key: value for key, value in settings.items() if key not in ("method", "features")}
    if "descriptor" in arguments:
        arguments["descriptor"] = build("descriptors", arguments["descriptor"])
    return method_class(family, settings["method"])(**arguments)


@cache
def _plugins(family: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=f"classicvision.{family}")}
