"""The figure and the page of a wug test."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from wuglab.analysis.productions import Productions
from wuglab.analysis.ratings import Record, pearson, rated
from wuglab.report.page import Picture, Report, Section, Table, notes_section
from wuglab.report.productions import productions_blocks
from wuglab.report.recall import growth_picture
from wuglab.report.style import COLOURS, grid, label_axes, styled, wrap

PANELS = 6


@styled()
def ratings_figure(predictions: Sequence[Record]) -> Figure:
    """Ratings against scores, with a panel for all rows and one for each of the first classes."""
    groups = rated(predictions)[:PANELS]
    figure, axes = grid(len(groups), title_lines=2)
    for panel, (name, scores, ratings) in zip(axes, groups, strict=True):
        panel.scatter(scores, ratings, s=12, color=COLOURS[0], alpha=0.7, linewidths=0)
        r = pearson(scores, ratings)["r"]
        shown = "undefined" if pd.isna(r) else f"= {r:.2f}"
        panel.set_title(f"{wrap(name, lines=1)}\nr {shown}, n = {len(scores):,}")
    label_axes(axes, "Learner's score", "People's rating")
    return figure


def inflection_report(
    lead: str,
    tables: Mapping[str, pd.DataFrame],
    ratings: Sequence[Record],
    productions: Productions | None,
    notes: Sequence[str],
) -> Report:
    """The page of `rules`, `predictions`, `forms`, `correlations` and the optional tables."""

    def table(name: str) -> list[Table]:
        rows = tables.get(name, pd.DataFrame())
        return [Table(rows, limit=200, file=f"{name}.csv")] if len(rows) else []

    caption = (
        "Each point is a test row: the score of its form against the rating that it was given."
    )
    pictures = [Picture("ratings", ratings_figure(ratings), caption)] if ratings else []
    curve = [growth_picture(tables["curve"])] if "curve" in tables else []
    sections = [
        Section("People's answers", productions_blocks(productions, tables) if productions else []),
        Section("Ratings", [*pictures, *table("correlations")]),
        Section("Regular and irregular words", [*curve, *table("curve")]),
        Section("Rules", table("rules")),
        Section("Exceptions", table("exceptions")),
        Section("Predictions", table("predictions")),
        Section("Ranked forms", table("forms")),
        notes_section(notes[:100]),
    ]
    return Report("Inflection", lead, sections, {f"{n}.csv": t for n, t in tables.items()})
