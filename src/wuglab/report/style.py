"""The look of every figure, and how one is drawn.

Figures never pass through pyplot. The style holds only while one is built or drawn, so it
neither changes the user's matplotlib settings nor takes any from them.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from wuglab.report.fonts import FONT, add_fonts

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
"""Okabe and Ito's colours, which colour-blind readers can tell apart, and grey."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
"""A shape for each colour, so that no figure relies on colour alone."""
INK = "#22272e"
FAINT = "#98a0a8"

Value = TypeVar("Value")

_STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if "backend" not in key},
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 8,
    "font.sans-serif": [FONT, "Helvetica", "Arial"],
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 7,
    "axes.labelcolor": INK,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.color": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "savefig.dpi": 200,
    # Text stays editable, in the font type that journals ask for.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "wuglab",
}


def colour_of(learner: object, learners: Iterable[object]) -> str:
    """A learner's colour in every figure, by its place among all of a report's learners."""
    return dict(zip(dict.fromkeys(learners), COLOURS, strict=False)).get(learner, INK)


def shade(colour: str, rank: int, count: int) -> str:
    """One of a learner's lines. Markers tell two apart, and more run from light to dark too."""
    if count < 3:
        return colour
    darkness = rank / (count - 1) - 0.45
    red, green, blue = (c + ((darkness < 0) - c) * abs(darkness) for c in to_rgb(colour))
    return to_hex((red, green, blue))


@contextmanager
def styled() -> Iterator[None]:
    """Put `@styled()` on a function that builds a figure. No text in it is read as mathtext."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # A report names the characters that its PDFs lack, in one message.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Chart(Figure):
    """A figure that keeps its style whenever it is drawn, and shows itself in a notebook."""

    def draw(self, renderer: RendererBase) -> None:
        # Text must be drawn in the type of font that the file, once drawn, will embed.
        embedded = mpl.rcParams.find_all(r"^(pdf|ps)\.fonttype")
        with styled(), mpl.rc_context(embedded):
            add_fonts(self)
            super().draw(renderer)

    def _repr_svg_(self) -> str:
        return render(self, "svg").decode()


def grid(
    panels: int = 1,
    *,
    columns: int | None = None,
    size: tuple[float, float] | None = None,
    title_lines: int = 1,
    legend_lines: int = 0,
    left: float = 0.58,
    right: float = 0.15,
) -> tuple[Chart, list[Axes]]:
    """A figure of up to three panels a row, at most a journal page wide. Lengths are in inches.

    `size` is one panel's. Room is left for titles, for a legend at the top ("upper center") and
    at the sides. The margins are fixed, because a layout engine would triple the drawing time.
    """
    columns = columns or columns_for(panels)
    rows = math.ceil(panels / columns)
    gap, bottom = 0.42, 0.45
    across = min(3.6, (7.2 - left - right - gap * (columns - 1)) / columns)
    width, height = size or (across, 2.3 if panels == 1 else min(1.9, 0.9 * across))
    above = 0.14 * title_lines + 0.12
    row = above + height + bottom
    total = (left + columns * (width + gap) - gap + right, rows * row + 0.19 * legend_lines + 0.04)
    figure = Chart(figsize=total)
    axes = []
    for index in range(panels):
        x = left + index % columns * (width + gap)
        y = (rows - 1 - index // columns) * row + bottom
        box = (x / total[0], y / total[1], width / total[0], height / total[1])
        axes.append(figure.add_axes(box))
    return figure, axes


def columns_for(panels: int) -> int:
    return 2 if panels == 4 else min(panels, 3)


def room_for(labels: Iterable[str]) -> float:
    """The left margin, in inches, that some labels of the y axis need."""
    return 0.25 + 0.062 * max(map(len, labels))


def evenly(values: Sequence[Value], most: int) -> list[Value]:
    """At most so many of the values, evenly spaced from the first to the last."""
    places = np.unique(np.linspace(0, len(values) - 1, most).round().astype(int))
    return [values[at] for at in places]


def label_axes(axes: list[Axes], x: str, y: str) -> None:
    """Name the x axis of every panel, and the y axis of those at the left edge."""
    for panel in axes:
        panel.set_xlabel(x)
        if panel.get_position().x0 == axes[0].get_position().x0:
            panel.set_ylabel(y)


def wrap(text: str, width: int = 32, lines: int = 4) -> str:
    """Break a label into a few short lines, with an ellipsis for what does not fit."""
    return textwrap.fill(text, width, max_lines=lines, placeholder="…")


def render(figure: Figure, kind: str) -> bytes:
    """The figure as `svg` or `pdf`. The same figure always gives the same bytes."""
    buffer = io.BytesIO()
    with styled():
        if add_fonts(figure).families:
            # Many such fonts have PostScript outlines, which matplotlib embeds only as type 3.
            mpl.rcParams["pdf.fonttype"] = 3
        figure.savefig(
            buffer, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None}
        )
    return buffer.getvalue()
