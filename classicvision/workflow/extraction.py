"""Fits an extractor on the dictionary images, and describes the images that the store lacks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.estimator import Array, Estimator
from classicvision.core.files import atomic, link, scratch_folder
from classicvision.core.parallel import chunks, parallel_stream
from classicvision.datasets.packed_images import Catalogue, PackedImages
from classicvision.encoders.sweep import EncoderSweep
from classicvision.export import storage
from classicvision.export.graph import IMAGE_STEP, Step
from classicvision.features.base import Extractor
from classicvision.numerics.linalg import block_slices, row_chunks
from classicvision.store import Store, places_among, recipe_of
from classicvision.workflow.feature_sets import matrix_name, read_matrix, write_about, write_matrix
from classicvision.workflow.params import SWEEP, Params
from classicvision.workflow.workspace import Workspace

FIT = "fit.npz"
CODE = ("features", "descriptors", "encoders", "images", "numerics")
MERGED_ROWS = 1024
IMAGES_A_JOB = 16


def extract(workspace: Workspace, params: Params, name: str, store: Store | None) -> None:
    """Make one feature set of `features` or `encodings`."""
    extractor, image_step = params.method(name).build(), params.image_step(name)
    images = workspace.images_folder(image_step)
    with scratch_folder(workspace.features_folder(name)) as scratch:
        store = store if Catalogue.load(images).can_change else None
        fitted, matrix = _fit_and_describe(name, extractor, images, scratch, store)
        with atomic(workspace.features_folder(name)) as folder:
            folder.mkdir()
            link(matrix, folder / matrix_name())
            write_about(folder, name, _save_step(workspace, name, fitted, image_step))


def sweep(workspace: Workspace, params: Params, names: Sequence[str], store: Store | None) -> None:
    """Make some of the vocabulary's sets. All are counted at once, and the store keeps the rest."""
    bags = params.vocabulary.feature_sets()
    encoders = [bag.build() for bag in bags.values()]
    shared = {setting.name: getattr(encoders[0], setting.name) for setting in fields(Extractor)}
    extractor, images = EncoderSweep(encoders=encoders, **shared), workspace.images_folder()
    with scratch_folder(workspace.features_folder(names[0])) as scratch:
        fitted, matrix = _fit_and_describe(SWEEP, extractor, images, scratch, store)
        widths = [encoder.n_features_out_ for encoder in fitted.encoders]
        for name, encoder, columns in zip(bags, fitted.encoders, block_slices(widths), strict=True):
            if name in names:
                with atomic(workspace.features_folder(name)) as folder:
                    folder.mkdir()
                    _copy_columns(matrix, columns, folder / matrix_name())
                    write_about(folder, name, _save_step(workspace, name, encoder, IMAGE_STEP))


def _save_step(workspace: Workspace, name: str, extractor: Extractor, image_step: str) -> str:
    """It holds the steps that read images, so that a model needs nothing of `data/images`."""
    step = Step(
        inputs={image_step: ""},
        transformer=extractor,
        precision=np.dtype(extractor.precision).name,
        image_steps={one: workspace.image_step(one) for one in (IMAGE_STEP, image_step)},
    )
    return workspace.save_step(name, step)


def _copy_columns(source: Path, columns: slice, target: Path) -> None:
    values = read_matrix(source)[:, columns]
    write_matrix(target, len(values), (values[rows] for rows in row_chunks(values)), values.dtype)


def _fit_and_describe(
    name: str, extractor: Extractor, packed: Path, scratch: Path, store: Store | None
) -> tuple[Any, Path]:
    """Return the fitted extractor, and its matrix of every packed image, which is in `scratch`."""
    images, catalogue = PackedImages(packed), Catalogue.load(packed)
    old, new = scratch / "old", scratch / "new"
    # An edit to another package's code cannot be noticed, so its rows are never kept.
    store = store if _is_built_in(extractor) else None
    recipe = _recipe(extractor, catalogue)
    known = store.fetch(recipe, catalogue.keys, old) if store else None
    new.mkdir()
    if known is None:
        known = catalogue.keys[:0]
        fitted = extractor.fit(images[catalogue.dictionary_rows])
        storage.save(new / FIT, "fit", {"extractor": fitted})
    else:
        link(old / FIT, new / FIT)
    # Loading can change an array's memory order, and with it how BLAS rounds.
    fitted, matrix = storage.load(new / FIT, "fit")["extractor"], new / matrix_name()
    if np.array_equal(known, catalogue.keys):
        link(old / matrix_name(), matrix)
    else:
        places = places_among(catalogue.keys, known)
        parts = _describe(fitted, images[places < 0], bool(catalogue.can_change), name)
        if len(known):
            parts = _merge(read_matrix(old / matrix_name()), places, parts)
        write_matrix(matrix, len(images), parts, fitted.precision)
    if store:
        store.add(name, recipe, catalogue.keys, new)
    return fitted, matrix


def _classes(estimator: Estimator) -> list[type]:
    """Its own, and those of the estimators among its settings."""
    settings = estimator.get_params(deep=False).values()
    members = chain.from_iterable(one if isinstance(one, list) else [one] for one in settings)
    nested = [_classes(member) for member in members if isinstance(member, Estimator)]
    return [type(estimator), *chain.from_iterable(nested)]


def _is_built_in(extractor: Extractor) -> bool:
    return all(cls.__module__.startswith("classicvision.") for cls in _classes(extractor))


def _recipe(extractor: Extractor, catalogue: Catalogue) -> str:
    dictionary = catalogue.keys[catalogue.dictionary_rows].tobytes()
    # Where images are described in batches, a row's last bits depend on the other images.
    others = b"" if catalogue.can_change else catalogue.keys.tobytes()
    return recipe_of((type(extractor), extractor.get_params(), dictionary, others), CODE)


def _describe(
    extractor: Extractor, images: PackedImages, alone: bool, label: str
) -> Iterator[Array]:
    """BLAS rounds by the size of a batch, so rows that outlive a run are computed one by one."""
    if not alone:
        return extractor.stream(images, label)
    jobs = [images[rows] for rows in chunks(len(images), IMAGES_A_JOB)]
    return parallel_stream(extractor.describe_each, jobs, label, portable=True)


def _merge(old: Array, places: Array, fresh: Iterable[Array]) -> Iterator[Array]:
    """The rows of `old` at `places`, with the next of the `fresh` rows in place of each -1."""
    fresh_rows = chain.from_iterable(fresh)
    for rows in chunks(len(places), MERGED_ROWS):
        part, missing = old[places[rows]], np.flatnonzero(places[rows] < 0)
        if len(missing):
            part[missing] = list(islice(fresh_rows, len(missing)))
        yield part
