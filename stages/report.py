"""Writes the leaderboard, the data for `dvc plots` and the HTML page."""

from classicvision.core.files import write_json, write_text
from classicvision.report.leaderboard import (
    leaderboard,
    leaderboard_markdown,
    sweep_points,
    training_points,
)
from classicvision.report.page import render_page
from classicvision.study.layout import PAGE, REPORTS
from classicvision.study.params import Block
from classicvision.study.ranking import ranked_metrics
from classicvision.study.running import run


def main(params: Block) -> None:
    metrics = ranked_metrics(params)
    rows, sweep = leaderboard(params, metrics), sweep_points(params["vocabulary"], metrics)
    table = leaderboard_markdown(rows)
    write_text(PAGE, render_page(params, rows, sweep))
    write_json(REPORTS / "vocabulary.json", sweep)
    write_json(REPORTS / "training.json", training_points(list(metrics)))
    write_text(REPORTS / "leaderboard.md", table)
    print(f"\n{table}\nThe full report is {PAGE}.")


if __name__ == "__main__":
    run(main)
