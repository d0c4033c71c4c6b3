"""Pictures and charts as data addresses, so that the page needs no other file."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from classicvision.core.estimator import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Series = dict[str, tuple[Sequence[Any], Sequence[float]]]
# Text stays text, in the browser's fonts, and the same chart gives the same bytes.
CHART_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "classicvision",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture(image: Array, longest_side: int | None = None) -> str:
    shown, file = Image.fromarray(image), BytesIO()
    if longest_side:
        shown.thumbnail((longest_side, longest_side))
    shown.save(file, "WEBP", quality=85, lossless=not longest_side)
    return _address("image/webp", file)


def mosaic(tiles: Sequence[Array], columns: int, side: int) -> str:
    """Tiles, each drawn `side` pixels square, in rows with white gaps."""
    sheet = Image.new(
        "RGB", (columns * (side + 2), max(1, -(-len(tiles) // columns)) * (side + 2)), "white"
    )
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        scaled = Image.fromarray(tile).resize((side, side), Image.Resampling.NEAREST)
        sheet.paste(scaled, (column * (side + 2) + 1, row * (side + 2) + 1))
    return picture(np.asarray(sheet))


def stretch(values: Array) -> Array:
    """Spread any range of values over all grey levels."""
    return (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)


def line_chart(series: Series, x_label: str) -> str:
    with _chart(x_label, "accuracy, %") as (axes, file):
        for name, (xs, shares) in series.items():
            numeric = all(isinstance(x, int | float) and x > 0 for x in xs)
            places = list(xs) if numeric else [str(x) for x in xs]
            axes.plot(places, 100 * np.array(shares), marker="o", markersize=4, label=name)
            if numeric and max(xs) >= 20 * min(xs):
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False)
    return _address("image/svg+xml", file)


def scatter_chart(series: Series, x_label: str, y_label: str) -> str:
    with _chart(x_label, y_label) as (axes, file):
        dots = [axes.scatter(xs, ys, s=6, linewidths=0) for xs, ys in series.values()]
        axes.legend(dots, series, frameon=False, markerscale=2, loc=(1, 0))
    return _address("image/svg+xml", file)


@contextmanager
def _chart(x_label: str, y_label: str) -> Iterator[tuple["Axes", BytesIO]]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(CHART_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, file = Figure(figsize=(4.6, 3.2), layout="constrained"), BytesIO()
        yield figure.add_subplot(xlabel=x_label, ylabel=y_label), file
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})


def _address(media_type: str, file: BytesIO) -> str:
    return f"data:{media_type};base64,{b64encode(file.getvalue()).decode()}"
