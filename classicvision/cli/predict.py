"""Streams predictions as CSV."""

import sys
from pathlib import Path

from classicvision.core.errors import InputError, listing
from classicvision.core.parallel import chunks, parallel_map, progress
from classicvision.core.spreadsheet import write_rows
from classicvision.export.model import BATCH_IMAGES, Model
from classicvision.images.decoding import decode
from classicvision.images.listing import image_files


def print_predictions(model: Model, paths: list[Path], top: int, skip_unreadable: bool) -> None:
    files = _readable(_expand(paths), skip_unreadable)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    write_rows(sys.stdout, [("path", "label", "score")])
    batches = chunks(len(files), BATCH_IMAGES)
    label = None if sys.stdout.isatty() else "predicting"
    for rows, scores in zip(progress(batches, label), model.scores(files), strict=True):
        ranks = model.decision.ranking(scores)[:, :top]
        for file, ranked, chances in zip(
            files[rows], ranks, model.probabilities(scores), strict=True
        ):
            write_rows(
                sys.stdout, [(str(file), model.classes[i], f"{chances[i]:.4f}") for i in ranked]
            )
        sys.stdout.flush()


def _expand(paths: list[Path]) -> list[Path]:
    if missing := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"No such file or folder:{listing(missing)}")
    files = [file for path in paths for file in (image_files(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"There are no images in {', '.join(map(str, paths))}.")
    return files


def _readable(files: list[Path], skip: bool) -> list[Path]:
    """Try every file first, at the smallest scale, so that the output is whole or absent."""

    def problem(file: Path) -> str | None:
        try:
            decode(file, at_least=1)
        except InputError as error:
            return f"{file}: {error}"
        return None

    batches = progress(chunks(len(files), BATCH_IMAGES), "checking")
    outcomes = [outcome for rows in batches for outcome in parallel_map(problem, files[rows])]
    if problems := [outcome for outcome in outcomes if outcome]:
        if not skip:
            raise InputError(
                f"{len(problems)} file(s) cannot be read. Replace or remove them, or give "
                f"--skip-unreadable:{listing(problems)}"
            )
        print(f"Skipped {len(problems)} unreadable file(s):{listing(problems)}", file=sys.stderr)
    return [file for file, outcome in zip(files, outcomes, strict=True) if not outcome]
