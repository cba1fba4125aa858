"""The figures and the page that show which rules are productive."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wuglab.report.page import Picture, Report, Section, Table, Text, notes_section
from wuglab.report.style import COLOURS, INK, grid, label_axes, styled, wrap

PANELS = 6
_P = (
    "p is the chance of as good a rule in a list whose changes are shuffled among its stems. A "
    "rule that was not the search's find has none. Words try the rules by their order."
)
_FINDINGS = {
    "gaps": ("No default", "These words fall under no productive rule, so a new one is a gap."),
    "chance_rules": (
        "Rules that chance would give",
        "They pass the threshold, but their p is above .05.",
    ),
}


def by_vocabulary(trace: pd.DataFrame) -> Figure:
    """The first rules' exceptions and thresholds as the vocabulary grows."""
    return _draw(trace, ["rule", "context"], "vocabulary", "Words known", steps=True)


def by_age(rules: pd.DataFrame) -> Figure:
    """The first speakers' exceptions and thresholds by the child's age."""
    return _draw(rules, ["child", "speaker", "rule"], "months", "Age in months", steps=False)


@styled()
def _draw(table: pd.DataFrame, keys: list[str], x: str, x_label: str, steps: bool) -> Figure:
    groups = list(table.groupby(keys, sort=False))[:PANELS]
    figure, axes = grid(len(groups), title_lines=2, legend_lines=1)
    drawstyle, marker = ("steps-post", "") if steps else ("default", "o")
    for panel, (labels, rows) in zip(axes, groups, strict=True):
        xs = rows[x].astype(float)
        for column, colour, line in (("exceptions", COLOURS[1], "-"), ("threshold", INK, "--")):
            style = {"color": colour, "linestyle": line, "drawstyle": drawstyle, "marker": marker}
            panel.plot(xs, rows[column], label=column)[0].update(style)
        *first, last = map(str, labels)
        panel.set_title(f"{wrap(', '.join(first), lines=1)}\n{wrap(last, lines=1)}")
        panel.set_ylim(bottom=0)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    label_axes(axes, x_label, "Types")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="upper center", ncols=2)
    return figure


def productivity_report(
    tables: Mapping[str, pd.DataFrame], figure: Figure, notes: Sequence[str]
) -> Report:
    """The page of the tables `rules`, `exceptions` and those that a word list adds."""
    caption = (
        f"A rule fails where its exceptions lie above the threshold. Up to {PANELS} are shown."
    )
    legend = [Text(_P)] if "p" in tables["rules"] else []
    sections = [
        Section("Rules", [*legend, Table(tables["rules"], limit=100, file="rules.csv")]),
        *(
            Section(title, [Text(text), Table(tables[name], limit=100, file=f"{name}.csv")])
            for name, (title, text) in _FINDINGS.items()
            if name in tables
        ),
        Section("Growth", [Picture("productivity", figure, caption)]),
        Section("Exceptions", [Table(tables["exceptions"], limit=200, file="exceptions.csv")]),
        notes_section(notes[:100]),
    ]
    lead = "A rule over N types is productive if its exceptions do not exceed the threshold."
    return Report("Productivity", lead, sections, {f"{n}.csv": t for n, t in tables.items()})
