"""Compares the workspace's results with a revision's, as Markdown for a pull request."""

import json
import sys
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.report.markdown import code, percent, table
from classicvision.report.revisions import Revision, resolve, stale_stages
from classicvision.report.significance import (
    Difference,
    counted_difference,
    paired_difference,
    verdicts,
)
from classicvision.training.metrics import DIGITS

Metrics = dict[str, Any]
MOST_LISTED = 30
ORDER = ("worse", "better", "within noise", "test sets differ", "new", "removed")
HEADER = ("Experiment", "Validation %", "Test %", "Change (95% interval)", "Evidence", "Verdict")
NOTES = {
    "paired": "Paired: McNemar's exact test on both revisions' predictions.",
    "counts": "Counts: Fisher's exact test on the numbers of right answers alone, because the "
    "predictions of both revisions were not to be had. It misses more small changes.",
    "test sets differ": "The test sets differ, so those accuracies cannot be compared.",
}


def print_comparison(revision: str, fail_on_regression: bool, fail_on_stale: bool) -> int:
    """Print the comparison and return the exit status."""
    if (params := Revision().params()) is None:
        raise InputError("There is no params.yaml here. Run the command in a study's folder.")
    old, stale = resolve(revision), stale_stages()
    rows = _experiment_rows(old, Revision())
    sections = [f"### Results against {code(revision)}\n"]
    if stale:
        names = ", ".join(map(code, stale[:5])) + (", …" if stale[5:] else "")
        sections.append(f"**`dvc.lock` is stale** at {names}. Run `dvc repro` and commit.\n")
    sections.append(
        _parameter_table(before.source if (before := old.params()) else {}, params.source)
    )
    sections.append(table(HEADER, rows) if rows else "No result changed.\n")
    sections += [f"{note}\n" for key, note in NOTES.items() if any(key in row for row in rows)]
    if sum(bool(row[4]) for row in rows) > 1:
        sections.append("Verdicts allow for the number of rows (Holm); intervals do not.\n")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print("\n".join(sections), end="")
    regressed = any(row[-1] == "**worse**" for row in rows)
    return int((fail_on_regression and regressed) or (fail_on_stale and bool(stale)))


def _parameter_table(before: dict[str, Any], after: dict[str, Any]) -> str:
    old, new = _flatten(before), _flatten(after)
    rows = [
        [code(key), *(code(side[key]) if key in side else "" for side in (old, new))]
        for key in sorted(old | new)
        if old.get(key) != new.get(key)
    ]
    if not rows:
        return "No parameter changed.\n"
    more = f"\n{len(rows) - MOST_LISTED} more parameters changed.\n" if rows[MOST_LISTED:] else ""
    return table(("Parameter", "Before", "After"), rows[:MOST_LISTED]) + more


def _flatten(block: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in block.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.dumps(value, ensure_ascii=False, default=str)
    return flat


def _experiment_rows(old: Revision, new: Revision) -> list[list[str]]:
    before, after = old.metrics(), new.metrics()
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    verdict, differences = {}, {}
    for name in changed:
        if name not in before or name not in after:
            verdict[name] = "new" if name in after else "removed"
        elif before[name]["test_set"] != after[name]["test_set"]:
            verdict[name] = "test sets differ"
        else:
            differences[name] = _difference(name, (old, before[name]), (new, after[name]))
    verdict |= verdicts(differences)
    return [
        [
            code(name),
            *(
                " → ".join(percent(side[name][key]) for side in (before, after) if name in side)
                for key in ("validation_accuracy", "accuracy")
            ),
            *(_describe(differences[name]) if name in differences else ("", "")),
            f"**{verdict[name]}**" if verdict[name] in ("worse", "better") else verdict[name],
        ]
        for name in sorted(changed, key=lambda name: ORDER.index(verdict[name]))
    ]


def _difference(
    name: str, old: tuple[Revision, Metrics], new: tuple[Revision, Metrics]
) -> Difference:
    before = _right_answers(name, *old)
    if before is not None and (after := _right_answers(name, *new)) is not None:
        return paired_difference(before, after)
    total = new[1]["test_images"]
    return counted_difference(
        round(old[1]["accuracy"] * total), round(new[1]["accuracy"] * total), total
    )


def _right_answers(name: str, revision: Revision, metrics: Metrics) -> Array | None:
    """None if the predictions are missing, or are not the ones that the metrics came from."""
    rows = revision.predictions(name) or []
    right = np.array([row["actual"] == row["predicted"] for row in rows])
    if len(rows) != metrics["test_images"]:
        return None
    return right if round(int(right.sum()) / len(rows), DIGITS) == metrics["accuracy"] else None


def _describe(difference: Difference) -> tuple[str, str]:
    change, low, high = (100 * share for share in (difference.change, *difference.interval))
    return f"{change:+.2f} ({low:+.2f} to {high:+.2f})", "paired" if difference.paired else "counts"
