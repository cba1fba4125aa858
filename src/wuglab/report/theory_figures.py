"""The figures of `compare`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from wuglab.analysis.standings import Group
from wuglab.report import panels
from wuglab.report.page import Picture
from wuglab.report.style import (
    FAINT,
    INK,
    colour_of,
    columns_for,
    evenly,
    grid,
    room_for,
    styled,
    wrap,
)

MAX_PANELS = 9
MAX_CONDITIONS = 16
MAX_BARS = 20
_MEASURES = {
    "judgement": "Share of yes",
    "production": "Share of the commonest change",
    "value": "Mean value",
}
_ITEMS = {
    "": "people",
    "rule": "people, rule's items",
    "other": "people, other items",
    "favoured": "people, items that most learners favour",
    "disfavoured": "people, the other items",
}


@styled()
def against_people(
    group: Group, means: pd.DataFrame, learners: Sequence[str], name: str
) -> Picture:
    """A panel for each learner, with a row for each condition."""
    shown = list(means["learner"].unique()[:MAX_PANELS])
    every = means["condition"].unique()
    conditions = evenly(list(every), MAX_CONDITIONS)
    means = means[means["condition"].isin(conditions)]
    labels = [wrap(condition, 34, 1) for condition in conditions]
    kinds = sorted(means["items"].unique(), key=list(_ITEMS).index)
    left = room_for(labels)
    columns = columns_for(len(shown))
    size = (
        min(2.6, (7.05 - left - 0.42 * (columns - 1)) / columns),
        0.25 + (0.1 + 0.08 * len(kinds)) * len(labels),
    )
    titles = [wrap(learner, int(size[0] * 16), 2) for learner in shown]
    figure, axes = grid(
        len(shown),
        columns=columns,
        size=size,
        left=left,
        title_lines=panels.lines_of(titles),
        legend_lines=len(kinds),
    )
    task, handles = group.responses.task, dict[str, Any]()
    measure = _MEASURES.get(
        task, "Share of the rule's item" if group.told else "Share of most learners' choice"
    )
    ends = means[["low", "high", "people", "fitted"]].stack()
    margin = 0.05 * (ends.max() - ends.min()) or 1
    limits = (ends.min() - margin, ends.max() + margin) if task == "value" else (-0.04, 1.04)
    for number, (panel, learner, title) in enumerate(zip(axes, shown, titles, strict=True)):
        colour = colour_of(learner, learners)
        for rank, kind in enumerate(kinds):
            own = means[(means["learner"] == learner) & (means["items"] == kind)]
            y = own["condition"].map(conditions.index) + 0.36 * (rank - (len(kinds) - 1) / 2)
            panel.hlines(y, own["low"], own["high"], color=INK, linewidth=0.8)
            dots = panel.plot(
                own["people"],
                y,
                "o",
                color=INK,
                markersize=3.5,
                markerfacecolor="white" if rank else INK,
                markeredgewidth=0.8,
            )
            fitted = panel.plot(
                own["fitted"],
                y,
                "D",
                color=colour,
                markersize=6,
                markerfacecolor="none",
                markeredgewidth=1.1,
            )
            handles.setdefault(_ITEMS[kind], dots[0])
            handles.setdefault("learner, as fitted", fitted[0])
            if own["predicted"].notna().any():
                ticks = panel.plot(
                    own["predicted"], y, "|", color=colour, markersize=7, markeredgewidth=1.1
                )
                handles.setdefault("learner, with no lapses", ticks[0])
        if task in ("choice", "judgement"):
            panel.axvline(0.5, color=FAINT, linewidth=0.5, zorder=0)
        panel.set(xlim=limits, ylim=(len(labels) - 0.4, -0.6), title=title, xlabel=measure)
        panel.set_yticks(
            range(len(labels)), labels if number % columns == 0 else [""] * len(labels)
        )
    panels.add_legend(figure, handles, 3 if len(kinds) == 1 else 2)
    caption = (
        "People's means with 95% intervals over participants, against each learner, best first."
        + panels.left_out(len(shown), len(learners), "learners")
        + panels.left_out(len(conditions), len(every), "conditions")
    )
    return Picture(name, figure, caption)


@styled()
def standings(group: Group, learners: Sequence[str], name: str) -> Picture:
    """Each learner's distance from the best, between guessing and the ceiling."""
    shown = group.ranking.learners[:MAX_BARS]
    labels, best = [wrap(each.learner, 34, 1) for each in shown], shown[0].log_likelihood
    figure, (panel,) = grid(
        size=(3.6, 0.3 + 0.2 * len(shown)),
        left=room_for(labels),
        title_lines=0,
        legend_lines=1,
    )
    for y, each in enumerate(shown):
        colour = colour_of(each.learner, learners)
        panel.hlines(y, each.difference - 2 * each.se, each.difference + 2 * each.se, color=colour)
        leads = each.learner in group.ranking.leaders
        panel.plot(
            each.difference,
            y,
            "o",
            color=colour,
            markersize=5,
            markerfacecolor=colour if leads else "white",
        )
    panel.axvline(0, color=FAINT, linewidth=0.5, zorder=0)
    lines = {
        "guessing": panel.axvline(group.chance - best, color=INK, linestyle=":", linewidth=0.9),
        "ceiling": panel.axvline(group.ceiling - best, color=INK, linestyle="--", linewidth=0.9),
    }
    panel.set(
        ylim=(len(shown) - 0.4, -0.6), xlabel="Held-out log-likelihood, less the best learner's"
    )
    panel.set_yticks(range(len(shown)), labels)
    panels.add_legend(figure, lines, 2)
    caption = (
        "Differences from the best learner, with two standard errors. A hollow point is clearly "
        "behind it." + panels.left_out(len(shown), len(learners), "learners")
    )
    return Picture(name, figure, caption)
