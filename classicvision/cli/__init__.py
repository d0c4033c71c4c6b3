"""The command line. Each command imports its own code, so that all of them start quickly."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from classicvision.core.errors import exit_with_message

app = typer.Typer(
    help="Image classification with classical methods, as a DVC pipeline.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
SkipUnreadable = Annotated[
    bool, Option("--skip-unreadable", help="Leave out, and count, files that cannot be read.")
]


@app.command()
def init(
    directory: Annotated[Path, Argument(help="Where to make the study.")],
    study: Annotated[str | None, Option(help="A ready-made study, such as digits.")] = None,
    images: Annotated[Path | None, Option(help="A folder of your own labelled images.")] = None,
    skip_unreadable: SkipUnreadable = False,
) -> None:
    """Make a study: a folder in which `dvc repro` trains and scores models."""
    from classicvision.cli.init import init_study

    init_study(directory, study, images, skip_unreadable)


@app.command()
def predict(
    model: Annotated[str, Argument(help="An experiment's name, best, or an exported file.")],
    paths: Annotated[list[Path], Argument(help="Image files, or folders of them.")],
    top: Annotated[int, Option(min=1, help="How many labels to give for each image.")] = 1,
    skip_unreadable: SkipUnreadable = False,
) -> None:
    """Label images, as CSV on standard output."""
    from classicvision.cli.export import find_model
    from classicvision.cli.predict import print_predictions

    print_predictions(find_model(model), paths, top, skip_unreadable)


@app.command()
def export(
    experiment: Annotated[str, Argument(help="An experiment's name, or best.")],
    file: Annotated[Path, Argument(help="The file to write.")],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write an experiment's whole model, from pixels to label, as one file."""
    from classicvision.cli.export import export_model

    export_model(experiment, file, force)


@app.command()
def compare(
    revision: Annotated[str, Argument(help="The git revision to compare the workspace with.")],
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit 1 if an experiment is significantly worse.")
    ] = False,
    fail_on_stale: Annotated[
        bool, Option("--fail-on-stale", help="Exit 1 if dvc.lock is out of date.")
    ] = False,
) -> None:
    """Say, as Markdown for a pull request, which results changed by more than noise."""
    from classicvision.report.comparison import print_comparison

    raise typer.Exit(print_comparison(revision, fail_on_regression, fail_on_stale))


def main() -> None:
    with exit_with_message():
        app()
