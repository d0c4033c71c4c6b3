"""Removes what a study no longer needs.

DVC forgets a stage that `params.yaml` has dropped, but leaves its files. They would count in the
hash of a folder that another stage depends on, and make that stage stale in every clone.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

from classicvision.core.files import read_json, remove
from classicvision.core.spreadsheet import read_table
from classicvision.datasets.packed_images import PIXELS, Catalogue
from classicvision.export.graph import IMAGE_STEP
from classicvision.study import layout
from classicvision.study.study import Study
from classicvision.workflow.feature_sets import ABOUT, matrix_name
from classicvision.workflow.params import SWEEP

EXPERIMENT_FILES = {
    layout.MODELS: ".npz",
    layout.PREDICTIONS: ".csv",
    layout.SCORES: ".npz",
    layout.DETAILS: ".json",
    layout.CONFUSION: ".json",
}
FEATURE_FILES = {layout.STEPS: ".npz", layout.DIGESTS: ".json"}


def remove_orphans(study: Study) -> None:
    """Delete the outputs of the experiments, curves and feature sets that are gone."""
    root, params = study.root, study.params
    orphans = list(_others(root / layout.CURVES, ".json", params.curves))
    for folder, suffix in EXPERIMENT_FILES.items():
        orphans += _others(root / folder, suffix, params.experiments)
    for folder, suffix in FEATURE_FILES.items():
        orphans += _others(root / folder, suffix, params.feature_sets)
    # A user's own stages may write to these two as well.
    orphans += filter(_is_our_metrics, _others(root / layout.METRICS, ".json", params.experiments))
    features = _others(root / layout.FEATURES, "", params.feature_sets)
    for path in [*orphans, *(folder for folder in features if (folder / ABOUT).exists())]:
        remove(path)


def tidy_store(study: Study) -> None:
    """Leave in the store nothing of a feature set or an image that is gone, and no second copy."""
    params, workspace = study.params, study.workspace
    steps = [IMAGE_STEP, *params.finer_images()]
    packed = [workspace.images_folder(step) for step in steps]
    current = {row["content"] for row in read_table(study.root / layout.SAMPLES)}
    digits = len(next(iter(current)))
    for folder in packed:
        current.update(key.hex()[:digits] for key in Catalogue.load(folder).keys.tolist())
    names = [*steps, *params.feature_sets, *([SWEEP] if params.vocabulary.sizes else [])]
    study.store.keep_only(names, lambda key: key.hex()[:digits] in current)
    outputs = [folder / PIXELS for folder in packed]
    outputs += [workspace.features_folder(name) / matrix_name() for name in params.feature_sets]
    study.store.share([path for path in outputs if path.exists()])


def _others(folder: Path, suffix: str, names: Collection[str]) -> Iterator[Path]:
    return (path for path in folder.glob(f"[!.]*{suffix}") if path.stem not in names)


def _is_our_metrics(path: Path) -> bool:
    try:
        return {"test_set", "validation_log_loss"} <= set(read_json(path))
    except ValueError, TypeError:
        return False
