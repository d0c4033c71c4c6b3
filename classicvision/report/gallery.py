"""Chooses the images that the page shows, and gathers what its script needs to show them."""

from collections import Counter
from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map, side_by_side
from classicvision.core.spreadsheet import read_table
from classicvision.export.graph import IMAGE_STEP, image_steps
from classicvision.report.explanations import WINDOWS, nearest_training_images, occlusion_map
from classicvision.report.fitted import Fitted
from classicvision.report.graphics import heat_map, thumbnail
from classicvision.report.results import Results
from classicvision.study.layout import FEATURES, REVIEW, SAMPLES
from classicvision.study.study import Study

# How many test images the best experiment brings into the page, each other, and all the others.
BEST_IMAGES, IMAGES_EACH, OTHER_IMAGES = 200, 40, 240
SUSPECTS = 24
LEAST_MAPS, MOST_MAPS = 3, 12
MAP_OPERATIONS = 2e10


def gallery(study: Study, results: list[Results], best: Fitted | None) -> dict[str, Any]:
    """Images are named by their row of the split, so that each is stored once."""
    split, shown = study.split, _choose(results)
    rows = split.test.start + shown
    maps, images = side_by_side(
        [
            lambda: _maps(study, results[0], best, shown) if best and len(rows) else {},
            lambda: _images(study, results[0].name, best, rows),
        ]
    )
    return images | {
        "classes": split.classes.tolist(),
        "experiments": {
            one.name: {
                "cells": _cells(one),
                "mistakes": _mistakes(one, shown, split.test.start),
                "maps": maps if one is results[0] else {},
            }
            for one in results
        },
    }


def _images(study: Study, experiment: str, fitted: Fitted | None, rows: Array) -> dict[Any, Any]:
    """Thumbnails of those rows, of their nearest training images, and of the suspect labels."""
    split, samples = study.split, read_table(study.root / SAMPLES)
    near, searched = {}, 0
    sets = study.params.blocks(study.params.experiments[experiment].features)
    if fitted and len(rows) and all((study.root / FEATURES / name).exists() for name in sets):
        nearest, searched = nearest_training_images(study, experiment, fitted, rows)
        near = dict(zip(rows.tolist(), nearest.tolist(), strict=True))
    suspects, doubted = _suspects(study, samples)
    neighbours = (row for found in near.values() for row in found)
    needed = sorted({*rows.tolist(), *neighbours, *(suspect["image"] for suspect in suspects)})
    pictures = parallel_map(thumbnail, list(study.workspace.images(np.array(needed, int))))
    return {
        "images": {
            row: {"id": samples[row]["id"], "label": int(split.labels[row]), "source": source}
            for row, source in zip(needed, pictures, strict=True)
        },
        "nearest": near,
        "searched": searched,
        "suspects": suspects,
        "doubted": doubted,
    }


def _choose(results: list[Results]) -> Array:
    """Test images, spread over each experiment's confusions."""
    chosen = _by_turns(results[0], set())[:BEST_IMAGES]
    for other in results[1:]:
        chosen += _by_turns(other, set(chosen))[: min(IMAGES_EACH, OTHER_IMAGES // len(results))]
    return np.array(sorted(chosen), int)


def _by_turns(results: Results, taken: set[int]) -> list[int]:
    """The most confident mistakes first, each confusion's share growing as the root of its size."""
    wrong = _most_confident(results, np.flatnonzero(~results.right))
    cells = {index: (results.actual[index], results.predicted[index]) for index in wrong}
    sizes = Counter(cells.values())
    turns = Counter(cells[index] for index in wrong if index in taken)
    order = {}
    for index in wrong:
        if index not in taken:
            turns[cells[index]] += 1
            order[index] = turns[cells[index]] ** 2 / sizes[cells[index]]
    return sorted(order, key=order.__getitem__)


def _most_confident(results: Results, indices: Array) -> list[int]:
    """Those of the test images that are mistakes, the highest score first."""
    wrong = indices[~results.right[indices]]
    return wrong[np.argsort(-results.confidence[wrong], kind="stable")].tolist()


def _cells(results: Results) -> list[list[int]]:
    """The actual class, the predicted class and the count of each cell that has an image."""
    cells, counts = np.unique([results.actual, results.predicted], axis=1, return_counts=True)
    return np.vstack([cells, counts]).T.tolist()


def _mistakes(results: Results, shown: Array, first_row: int) -> list[list[float]]:
    """The image, the predicted class and its score, then the runner-up and its score."""
    found = []
    for index in _most_confident(results, shown):
        scores, predicted = results.test[index].tolist(), int(results.predicted[index])
        others = (label for label in range(len(scores)) if label != predicted)
        second = max(others, key=scores.__getitem__)
        first_score, second_score = round(scores[predicted], 3), round(scores[second], 3)
        found.append([first_row + index, predicted, first_score, second, second_score])
    return found


def _maps(study: Study, results: Results, fitted: Fitted, shown: Array) -> dict[int, str]:
    """For the most confident mistakes: as many as a fixed amount of work allows."""
    affordable = MAP_OPERATIONS // (WINDOWS * fitted.operations)
    model, maps = study.model(results.name), {}
    versions = {
        name: study.workspace.images(study.split.test, name) for name in image_steps(model.steps)
    }
    for index in _most_confident(results, shown)[: int(np.clip(affordable, LEAST_MAPS, MOST_MAPS))]:
        pixels = {name: images[index] for name, images in versions.items()}
        heat = occlusion_map(model, pixels, results.predicted[index], results.actual[index])
        maps[study.split.test.start + index] = heat_map(pixels[IMAGE_STEP], heat)
    return maps


def _suspects(study: Study, samples: list[dict[str, str]]) -> tuple[list[dict[str, Any]], int]:
    """The first labels of the review list that the model disagrees with, and how many there are."""
    rows = {sample["id"]: row for row, sample in enumerate(samples) if sample["part"] != "shifted"}
    listed = read_table(study.root / REVIEW / "labels.csv")
    doubted = [entry for entry in listed if entry["suggested"] != entry["label"]]
    first = [
        {"image": rows[one["id"]], "suggested": one["suggested"]} for one in doubted[:SUSPECTS]
    ]
    return first, len(doubted)
