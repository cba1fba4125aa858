"""Figures of people's answers: each participant by level, and the sizes laid over one another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wuglab.analysis.arrays import Floats
from wuglab.analysis.estimates import name_of
from wuglab.analysis.people.series import People
from wuglab.analysis.series import Series, describe, number_groups
from wuglab.report import panels
from wuglab.report.findings import verdict_words
from wuglab.report.page import Picture
from wuglab.report.regressions import MAX_GROUPS, MAX_SERIES, subtitle
from wuglab.report.style import COLOURS, FAINT, INK, MARKERS, grid, label_axes, styled

_MOST_DOTS = 1500
"""In a panel."""
_THRESHOLD: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 0.9, "zorder": 0}


@styled()
def participant_panels(series: Series, people: People) -> Picture:
    """A panel for each series, with a dot for each participant at each level."""
    chosen = panels.choose(series.keys.loc[people.means["series"].unique()], MAX_SERIES)
    titles = panels.titles(series.keys, chosen, always=["types"])
    figure, axes = grid(len(chosen), title_lines=panels.lines_of(titles) + 1, legend_lines=1)
    verdicts = verdict_words(people.steps)
    for panel, number, title in zip(axes, chosen, titles, strict=True):
        means, row = people.means[people.means["series"] == number], people.steps.loc[number]
        points = series.points[series.points["series"] == number]
        points = points.sample(min(len(points), _MOST_DOTS), random_state=0)
        gap = min(np.diff(means["exceptions"]), default=1)
        x = points["exceptions"] + _offsets(points) * gap
        style: dict[str, Any] = {"color": COLOURS[0], "ms": 2.6, "mew": 0, "alpha": 0.55}
        panel.vlines(means["exceptions"], means["low"], means["high"], color=INK, linewidth=1.2)
        handles = {
            "Participant": panel.plot(x, points["value"], "o", zorder=1, **style)[0],
            "Mean, 95% interval": panel.plot(
                means["exceptions"], means["value"], "D", color=INK, mfc="white", ms=3.5
            )[0],
            "N / ln N": panel.axvline(people.steps["threshold"][number], **_THRESHOLD),
        }
        if series.bounded:
            panel.set_ylim(-0.03, 1.03)
        panel.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        panel.set_title(title, pad=16)
        people_are = row["individuals"]
        known = isinstance(people_are, str) and people_are != "unclear"
        subtitle(panel, verdicts[number], f"people {people_are}" if known else "")
    label_axes(axes, "Exceptions", panels.axis_name(name_of(series.measure[chosen])))
    panels.add_legend(figure, handles, 3)
    caption = "All-or-none learners gather at two heights, even where their mean lies in between."
    return Picture(
        "step_or_slope", figure, caption + panels.left_out(len(chosen), len(series.keys), "series")
    )


def _offsets(points: pd.DataFrame) -> Floats:
    """Dots of about one height stand side by side, within ±0.35 of the gap between levels."""
    height = (points["value"] * 40 / (np.ptp(points["value"]) or 1)).round()
    rows = points.groupby([points["exceptions"], height])["value"]
    sizes = rows.transform("size").to_numpy()
    return np.asarray((rows.cumcount().to_numpy() - (sizes - 1) / 2) * 0.7 / max(sizes.max(), 10))


@styled()
def size_panels(series: Series, people: People) -> Picture | None:
    """Each pooled group's sizes against the rate, and against the rate past the threshold."""
    if not (chosen := panels.choose(people.size_keys.loc[people.sizes.index], MAX_GROUPS)):
        return None
    groups = number_groups(series.keys, list(people.size_keys.columns))[0]
    numbers = people.means["series"].to_numpy()
    means = people.means.assign(
        group=groups[numbers],
        types=series.keys["types"].to_numpy()[numbers],
        limit=people.steps["threshold_rate"].to_numpy()[numbers],
    )
    sizes = np.unique(means["types"][means["group"].isin(chosen)])[: len(MARKERS)]
    titles = panels.titles(people.size_keys, chosen)
    figure, axes = panels.in_pairs(titles, len(sizes))
    handles: dict[str, Any] = {}
    for group, title, left, right in zip(chosen, titles, axes[::2], axes[1::2], strict=True):
        for rank, size in enumerate(sizes):
            if len(own := means[(means["group"] == group) & (means["types"] == size)]):
                handles[describe({"types": size})] = _draw_size(left, right, own, rank, len(sizes))
        right.axvline(0, color=FAINT, linestyle=":", linewidth=0.9, zorder=0)
        left.set_title(title, pad=16)
        subtitle(left, verdict_words(people.sizes)[group], "")
        label_axes([left], "Exception rate (e / N)", panels.axis_name(name_of(series.measure)))
        right.set_xlabel("Rate past the threshold (e / N − 1 / ln N)")
    panels.add_legend(figure, handles, 4)
    caption = (
        "Means with 95% intervals. If people follow a fixed proportion, the sizes coincide on the "
        "left; if they follow N / ln N, the sizes coincide on the right."
    )
    return Picture(
        "sizes", figure, caption + panels.left_out(len(chosen), len(people.sizes), "groups")
    )


def _draw_size(left: Axes, right: Axes, means: pd.DataFrame, rank: int, count: int) -> Any:
    rates = means["exceptions"] / means["types"]
    panels.draw_means(left, means.assign(x=rates), rank, count)
    return panels.draw_means(right, means.assign(x=rates - means["limit"]), rank, count)
