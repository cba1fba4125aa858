"""The step-or-slope panels, as in Friedman et al.'s Figures 4 and 6, and types against tokens."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wuglab.analysis.curves import logistic
from wuglab.analysis.estimates import name_of
from wuglab.analysis.series import Series, describe
from wuglab.analysis.tokens import TypesOrTokens
from wuglab.report import panels
from wuglab.report.findings import verdict_words
from wuglab.report.page import Picture
from wuglab.report.style import FAINT, INK, MARKERS, colour_of, grid, label_axes, shade, styled

MAX_SERIES = 9
MAX_GROUPS = 3
_GREY = "#707070"
"""In a legend, for lines whose colour is that of each panel's learner."""
_LEGEND = ("Line on each side", "Jump", "Smooth curve", "1 / ln N", "Halfway down, 95% interval")
_LINES = (
    "A line is fitted on each side of the threshold, and the jump between them is given with its "
    "95% interval."
)
_SEARCHED = "In a searched series the points are only joined, and they crowd where it falls."


@styled()
def regression_panels(series: Series, steps: pd.DataFrame) -> Picture | None:
    """A panel for each series that has two lines or was searched, those that fall first."""
    possible = steps["jump"].notna() | steps["searched"]
    fits = steps[
        ["threshold", "jump", "se", "left_mean", "right_mean", "left_slope", "right_slope"]
    ]
    # A learner that ignores a setting would fill the figure with copies of one panel.
    drawable = possible & ~fits.assign(learner=series.keys.get("learner")).duplicated()
    falling = drawable & (steps["fall"].notna() | (steps["verdict"] == "quantal"))
    chosen = panels.choose(series.keys[falling], MAX_SERIES)
    chosen = sorted(
        chosen + panels.choose(series.keys[drawable & ~falling], MAX_SERIES - len(chosen))
    )
    if not chosen:
        return None
    titles = panels.titles(series.keys, chosen, always=["types"])
    columns = 2 if len(chosen) == 1 else len(_LEGEND)
    figure, axes = grid(
        len(chosen),
        title_lines=panels.lines_of(titles) + 1,
        legend_lines=-(-len(_LEGEND) // columns),
    )
    means = series.estimates(chosen)
    lowest, verdicts = means["low"].min() - 0.03, verdict_words(steps)
    handles: dict[str, Any] = {}
    for panel, number, title in zip(axes, chosen, titles, strict=True):
        row = steps.loc[number]
        own = means[means["series"] == number]
        own = own.assign(value=own["value"].clip(0, 1)) if series.bounded else own
        handles |= _draw_series(panel, own, row, _colour(series.keys, number))
        if series.bounded:
            panels.probability_axis(panel, lowest, series.chance[number])
        panels.number_axis(panel, own["x"], log=False)
        panel.set_title(title, pad=16)
        subtitle(panel, verdicts[number], _detail(row))
    label_axes(axes, "Exception rate (e / N)", panels.axis_name(name_of(series.measure[chosen])))
    entries = {key: handles[key] for key in _LEGEND if key in handles}
    legend = panels.add_legend(figure, entries, columns)
    if _LEGEND[0] in entries and len({_colour(series.keys, number) for number in chosen}) > 1:
        legend.get_lines()[0].set_color(_GREY)
    searched = steps["searched"][chosen]
    sentences = [
        *[_LINES] * (not searched.all()),
        *[_SEARCHED] * bool(searched.any()),
        "Each point is a mean, with its 95% interval where the table allows one.",
        *["Identical panels are drawn once."] * bool(drawable.sum() < possible.sum()),
    ]
    caption = " ".join(sentences) + panels.left_out(len(chosen), len(steps), "series")
    return Picture("step_or_slope", figure, caption)


def _colour(keys: pd.DataFrame, row: int) -> str:
    """That of the row's learner. `keys` has all the learners, in the report's order."""
    learners = keys.reindex(columns=["learner"])["learner"].map(str)
    return colour_of(learners[row], learners)


def _draw_series(axes: Axes, means: pd.DataFrame, s: Any, colour: str) -> dict[str, Any]:
    first, last, at = means["x"].min(), means["x"].max(), s.threshold_rate
    means = means.iloc[:: -(-len(means) // panels.MAX_POINTS)]
    axes.vlines(means["x"], means["low"], means["high"], color=FAINT, linewidth=0.8, zorder=1)
    axes.plot(means["x"], means["value"], "o", color=colour, ms=3, mew=0, clip_on=False)
    *_, limit, fall = _LEGEND
    handles = {limit: axes.axvline(at, color=FAINT, linestyle=":", linewidth=0.9, zorder=0)}
    if s.searched:
        axes.plot(means["x"], means["value"], color=colour, linewidth=0.7, clip_on=False)
    else:
        handles |= _draw_fits(axes, first, last, s, colour)
    if np.isfinite(s.fall_rate):
        (handles[fall],) = axes.plot(
            [s.fall_low, s.fall_rate, s.fall_high],
            [0.04] * 3,
            color=INK,
            marker="D",
            markersize=3,
            markevery=[1],
            transform=axes.get_xaxis_transform(),
        )
    return handles


def _draw_fits(axes: Axes, first: float, last: float, s: Any, colour: str) -> dict[str, Any]:
    (lines, jump, smooth, *_), at = _LEGEND, s.threshold_rate
    ends = s.left_value + s.left_slope * (first - at), s.right_value + s.right_slope * (last - at)
    heights = [ends[0], s.left_value, np.nan, s.right_value, ends[1]]
    handles = {
        lines: axes.plot([first, at, at, at, last], heights, color=colour)[0],
        jump: axes.plot(
            [at, at], [s.left_value, s.right_value], color=INK, linewidth=2.2, zorder=3
        )[0],
    }
    if np.isfinite(s.curve_scale):
        x = np.linspace(first, last, 80)
        y = logistic(x, s.curve_midpoint, s.curve_scale, s.curve_start, s.curve_end)
        handles[smooth] = axes.plot(x, y, "--", color=INK, linewidth=0.8, zorder=1)[0]
    return handles


def _detail(s: Any) -> str:
    if s["searched"] or s["shape"] == "ceiling":
        return "searched" * bool(s["searched"])
    interval = f" [{s.ci_low:z.2f}, {s.ci_high:z.2f}]" if np.isfinite(s.ci_low) else ""
    return f"{s.jump:z.2f}{interval}".replace("-", "−")


def subtitle(axes: Axes, verdict: str, detail: str) -> None:
    under: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "size": 7}
    axes.annotate(verdict, (0, 1), (0, 5), weight="bold", **under)
    axes.annotate(detail, (1, 1), (0, 5), ha="right", **under)


@styled()
def tokens_panels(tokens: TypesOrTokens) -> Picture | None:
    """The measure against types and against tokens, for groups in which repetitions may matter."""
    table = tokens.table
    matters = table[(table["verdict"] != "neither") & (table["gain_repetitions"].abs() > 0)]
    chosen = panels.choose(tokens.keys.loc[matters.index], MAX_GROUPS)
    if not chosen:
        return None
    means = tokens.means[tokens.means["group"].isin(chosen)]
    counts = np.unique(means["repetitions"])
    counts = counts[np.unique(np.linspace(0, len(counts) - 1, len(MARKERS)).round().astype(int))]
    titles = panels.titles(tokens.keys, chosen)
    figure, axes = panels.in_pairs(titles, len(counts))
    handles = {}
    for group, title, *pair in zip(chosen, titles, axes[::2], axes[1::2], strict=True):
        own = means[means["group"] == group]
        for panel, x in zip(pair, (own["types"], own["types"] * own["repetitions"]), strict=True):
            for rank, count in enumerate(counts):
                mine = own["repetitions"] == count
                colour = shade(_colour(tokens.keys, group), rank, len(counts))
                points = own[mine].assign(x=x[mine])
                line = panels.draw_means(panel, points, rank, len(counts), colour=colour)
                handles[describe({"repetitions": count})] = line
            panels.number_axis(panel, x, log=True)
            panels.probability_axis(panel, means["low"].min(), tokens.chance[group])
        pair[0].set_title(title, pad=16)
        subtitle(pair[0], f"verdict: {table['verdict'][group]}", "")
        label_axes(pair, "Types (N)", panels.axis_name(tokens.measure[group]))
        pair[1].set_xlabel("Tokens (N × repetitions)")
    legend = panels.add_legend(figure, handles, 4)
    if len({_colour(tokens.keys, group) for group in chosen}) > 1:
        for rank, line in enumerate(legend.get_lines()):
            line.set_color(shade(_GREY, rank, len(counts)))
    caption = (
        "Means over the exception rates that all sizes share, with 95% intervals. If only types "
        "count, the lines coincide on the left; if tokens count, they coincide on the right."
    )
    caption += panels.left_out(len(chosen), len(table), "groups")
    return Picture("types_or_tokens", figure, caption)
