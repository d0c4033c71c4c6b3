"""Gathers a study's results into one self-contained HTML page."""

from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from classicvision.core.files import read_json
from classicvision.core.spreadsheet import read_csv
from classicvision.datasets.packed_images import PackedImages
from classicvision.report.graphics import Series, line_chart, picture
from classicvision.report.leaderboard import Row
from classicvision.report.markdown import percent
from classicvision.study.layout import CURVES, DETAILS, PICTURES, PREDICTIONS
from classicvision.study.study import Study

MISTAKES = 12
CONFUSED_PAIRS = 8
THUMBNAIL_SIDE = 112


def render_page(study: Study, leaderboard: list[Row], sweep: list[Row]) -> str:
    params, split = study.params, study.split
    test_images = study.images(split.test)
    blocks = {
        name: {"features": e.features, "method": e.method, **e.settings}
        for name, e in params.experiments.items()
    }
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = percent
    return templates.get_template("page.html").render(
        dataset=params.dataset.name,
        classes=split.classes.tolist(),
        development_images=int((split.copies == 0).sum()),
        metric=params.selection.metric,
        experiments=[
            row | {"block": blocks[row["name"]]} | _details(study, row["name"], test_images)
            for row in leaderboard
        ],
        charts=_sweep_chart(sweep, params.published) | _curve_charts(study),
        pictures=read_json(study.root / PICTURES),
    )


def _details(study: Study, name: str, test_images: PackedImages) -> dict[str, Any]:
    with (study.root / PREDICTIONS / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        predictions = read_csv(file)
    details = read_json(study.root / DETAILS / f"{name}.json")
    index = {scores["class"]: place for place, scores in enumerate(details["classes"])}
    counts = Counter((index[row["actual"]], index[row["predicted"]]) for row in predictions)
    wrong = [place for place, row in enumerate(predictions) if row["actual"] != row["predicted"]]
    wrong.sort(key=lambda place: -float(predictions[place]["score"]))
    epochs = range(1, len(details["history"]) + 1)
    learning: Series = {
        rows: (epochs, [record[rows]["accuracy"] for record in details["history"]])
        for rows in ("training", "validation")
    }
    return details | {
        "learning": line_chart(learning, "epoch") if epochs else None,
        "cells": [
            (*cell, n, n / details["classes"][cell[0]]["images"]) for cell, n in counts.items()
        ],
        "confused": [(i, j, n) for (i, j), n in counts.most_common() if i != j][:CONFUSED_PAIRS],
        "mistakes": [
            predictions[place] | {"source": picture(test_images[place], THUMBNAIL_SIDE)}
            for place in wrong[:MISTAKES]
        ],
    }


def _sweep_chart(sweep: list[Row], published: dict[str, float]) -> dict[str, str]:
    series: Series = {}
    for method in dict.fromkeys(point["classifier"] for point in sweep):
        measured = {p["words"]: p["accuracy"] for p in sweep if p["classifier"] == method}
        series[method] = list(measured), list(measured.values())
        quoted = {
            size: value for size in measured if (value := published.get(f"bow{size}_{method}"))
        }
        if quoted:
            series[f"{method}, published"] = list(quoted), list(quoted.values())
    return {"Test accuracy against vocabulary size": line_chart(series, "words")} if series else {}


def _curve_charts(study: Study) -> dict[str, str]:
    charts = {}
    for name in study.params.curves:
        points = read_json(study.root / CURVES / f"{name}.json")
        values, setting = [point["value"] for point in points], points[0]["setting"]
        series: Series = {
            metric.replace("_", " "): (values, [point[metric] for point in points])
            for metric in ("accuracy", "balanced_accuracy")
        }
        charts[f"{name}: test accuracy against {setting}"] = line_chart(series, setting)
    return charts
