"""The section on the fewest types at which a rule is learned."""

from collections.abc import Sequence

import pandas as pd

from wuglab.analysis.estimates import EVEN, criterion, name_of
from wuglab.analysis.search_answers import FewestTypes
from wuglab.analysis.series import varying
from wuglab.report import panels
from wuglab.report.page import Block, Picture, Table, Text
from wuglab.report.style import FAINT, colour_of, grid, label_axes, styled

MAX_PANELS = 9
_METHOD = (
    f"Each size was chosen from earlier results, to find where the mean reaches {criterion():g}. "
    "The table gives the fewest types tried that reach it, and the size tried before that. From "
    "low to high is that bracket widened to sizes whose 95% intervals lie clear of the criterion."
)


def fewest_blocks(found: FewestTypes | None, learners: Sequence[str]) -> list[Block]:
    if not found:
        return []
    table = found.rows().drop(columns=[n for n in found.keys if n not in varying(found.keys)])
    shown = Table(table.dropna(axis=1, how="all"), limit=40, file="tables/fewest_types.csv")
    return [Text(_METHOD), _fewest_panels(found, learners), shown]


@styled()
def _fewest_panels(found: FewestTypes, learners: Sequence[str]) -> Picture:
    chosen = panels.choose(found.keys, MAX_PANELS)
    titles = panels.titles(found.keys, chosen)
    figure, axes = grid(len(chosen), title_lines=panels.lines_of(titles))
    means = found.means[found.means["series"].isin(chosen)].rename(columns={"types": "x"})
    for panel, number, title in zip(axes, chosen, titles, strict=True):
        own = means[means["series"] == number]
        panels.draw_means(
            panel, own, 0, 1, colour=colour_of(found.keys["learner"][number], learners)
        )
        panel.axhline(criterion(), color=FAINT, linestyle="--", linewidth=0.8, zorder=0)
        if pd.notna(fewest := found.table["fewest"][number]):
            panel.axvline(fewest, color=FAINT, linestyle=":", linewidth=0.9, zorder=0)
        panels.number_axis(panel, own["x"], log=True)
        panels.probability_axis(panel, means["low"].min(), EVEN)
        panel.set_title(title)
    label_axes(axes, "Types (N)", panels.axis_name(name_of(found.table["measure"][chosen])))
    caption = (
        "The sizes that each search tried, with 95% intervals. The dashed line is the criterion of "
        "learning, and the dotted line the fewest types that reach it."
    )
    left_out = panels.left_out(len(chosen), len(found.keys), "series")
    return Picture("fewest_types", figure, caption + left_out)
