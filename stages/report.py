"""Writes the leaderboard, the data for `dvc plots` and the HTML page."""

from classicvision.core.files import write_json, write_text
from classicvision.report.leaderboard import (
    leaderboard,
    leaderboard_markdown,
    sweep_points,
    training_points,
)
from classicvision.report.page import render_page
from classicvision.study.finished import mark_finished
from classicvision.study.layout import PAGE, REPORTS
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study) -> None:
    metrics, reports = study.ranked_metrics(), study.root / REPORTS
    rows, sweep = leaderboard(study.params, metrics), sweep_points(study.params.vocabulary, metrics)
    table = leaderboard_markdown(rows)
    write_text(study.root / PAGE, render_page(study, rows, sweep))
    write_json(reports / "vocabulary.json", sweep)
    write_json(reports / "training.json", training_points(study, list(metrics)))
    write_text(reports / "leaderboard.md", table)
    mark_finished(study)
    print(f"\n{table}\nThe full report is {PAGE}.")


if __name__ == "__main__":
    run(main)
