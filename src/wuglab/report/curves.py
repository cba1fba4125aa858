"""Learning curves: the same models, tested as their training goes on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wuglab.analysis.comparison import Comparison
from wuglab.analysis.series import describe, number_groups
from wuglab.core.schema import AFTER, WITHIN_SERIES
from wuglab.report import panels
from wuglab.report.page import Picture
from wuglab.report.style import colour_of, evenly, grid, label_axes, shade, styled

MAX_PANELS = 6
MAX_CURVES = 4


@styled()
def learning_curves(comparison: Comparison, learners: Sequence[str]) -> Picture:
    """A panel for each series, with a curve for each of a few numbers of exceptions."""
    means = comparison.means
    parts = (
        comparison.variants.iloc[means["variant"]],
        comparison.conditions.iloc[means["condition"]],
    )
    keys = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    numbers, series = number_groups(
        keys, [n for n in keys.columns if n not in (AFTER, *WITHIN_SERIES)]
    )
    means = means.assign(panel=numbers, x=keys[AFTER].astype(float), rate=keys["exception_rate"])
    chosen = panels.choose(series, MAX_PANELS)
    titles = panels.titles(series, chosen)
    figure, axes = grid(len(chosen), title_lines=panels.lines_of(titles))
    means = means[means["panel"].isin(chosen)].assign(exceptions=keys["exceptions"])
    for panel, number, title in zip(axes, chosen, titles, strict=True):
        own = means[means["panel"] == number]
        counts = np.unique(own["exceptions"])
        shown = evenly(counts.tolist(), MAX_CURVES)
        for rank, count in enumerate(shown):
            colour = shade(colour_of(series["learner"][number], learners), rank, len(shown))
            points = own[own["exceptions"] == count]
            line = panels.draw_means(panel, points, rank, len(shown), colour=colour)
            line.set_label(describe({"exceptions": count}))
        panels.probability_axis(panel, means["low"].min(), means["chance"].max())
        panel.locator_params("x", integer=True, nbins=5)
        panel.set_title(title)
        if counts.any():
            panel.legend(loc="upper left", fontsize=6.5, borderaxespad=0.2, labelspacing=0.2)
    label_axes(axes, "Repetitions heard", panels.axis_name(comparison.measure))
    caption = (
        f"Mean {comparison.measure} of the same models as their training goes on, with 95% "
        f"intervals, for up to {MAX_CURVES} numbers of exceptions. At 0 a model has heard nothing."
    )
    return Picture(
        "learning_curves", figure, caption + panels.left_out(len(chosen), len(series), "series")
    )
