"""Gathers a study's results into one self-contained HTML page."""

import hashlib
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from classicvision.core.files import read_json
from classicvision.report.curves import curve_charts, experiment_charts, sweep_chart
from classicvision.report.gallery import gallery
from classicvision.report.leaderboard import TIE_NOTE, Row
from classicvision.report.markdown import percent, rounded
from classicvision.report.results import Results
from classicvision.study.layout import FINDINGS, PICTURES
from classicvision.study.study import Study
from classicvision.training.experiment import Settings
from classicvision.workflow.params import Combination, Params

TEMPLATES = Path(__file__).parent / "templates"
# These pin the split, and are long.
PINS = ("test_cutoffs", "fold_cutoffs", "dictionary_images")


def render_page(
    study: Study, results: list[Results], leaderboard: list[Row], sweep: list[Row], notes: list[str]
) -> str:
    params, split, classes = study.params, study.split, study.split.classes.tolist()
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": percent, "rounded": rounded}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    experiments = [
        row
        | {
            "details": one.details,
            "chain": _chain(params, one),
            "charts": experiment_charts(one, classes),
        }
        for row, one in zip(leaderboard, results, strict=True)
    ]
    dataset = params.dataset
    return templates.get_template("page.html").render(
        title=Path(dataset.path).name if dataset.is_read_in_place else dataset.name,
        classes=classes,
        development_images=len(split.originals),
        metric=params.selection.metric,
        experiments=experiments,
        cautions=notes,
        tie_note=TIE_NOTE,
        findings=read_json(study.root / FINDINGS),
        charts=sweep_chart(sweep, params.published) | curve_charts(study),
        pictures=read_json(study.root / PICTURES),
        gallery=gallery(study, results, leaderboard[0]["fitted"]),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _chain(params: Params, results: Results) -> list[tuple[str, Settings]]:
    """Every block of settings from the images to the classifier, with the values that won."""
    experiment = params.experiments[results.name]
    dataset = {key: value for key, value in params.source["dataset"].items() if key not in PINS}
    classifier = {"method": experiment.method} | experiment.settings | results.details["settings"]
    return [
        ("images", dataset),
        *_feature_blocks(params, experiment.features).items(),
        ("classifier", classifier),
    ]


def _feature_blocks(params: Params, name: str) -> dict[str, Settings]:
    entry = params.feature_sets[name]
    block: dict[str, Any]
    if isinstance(entry, Combination):
        sources = entry.features
        block = {key: value for key, value in vars(entry).items() if value}
    else:
        sources = [entry.source] if entry.source else []
        block = {"method": entry.method} | entry.settings
    blocks: dict[str, Settings] = {}
    for source in sources:
        blocks |= _feature_blocks(params, source)
    return blocks | {name: block}
