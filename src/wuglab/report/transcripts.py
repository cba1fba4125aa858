"""The page on some transcripts: onsets, counts, rates, and the utterances behind them."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wuglab.report.page import Block, Bullets, Picture, Report, Section, Table, Text, notes_section
from wuglab.report.productivity import PANELS, by_age
from wuglab.report.style import COLOURS, FAINT, grid, label_axes, styled, wrap

_WHOSE = ["child", "speaker", "rule"]
_SHOWN = f"Up to {PANELS} are shown."
_FORMS = (
    "N is the words that a speaker used in the past or plural, and e those that had an irregular "
    "form."
)
_STEMS = (
    "N is the main verbs or common nouns that a speaker has said so far in any form, and e those "
    "whose past or plural is irregular. The doubtful ones are counted, though they were never "
    "inflected and the tagger more often takes them for another part of speech."
)
_RATE = (
    "The rate is overregularised tokens over the sum of those and correct irregular tokens "
    "(Marcus et al. 1992). It leaves out be, have, do and get, words that do not change, words "
    "that adults also inflect regularly, participles and marked imitations."
)
_TOKENS = "Every analysed word. wuglab inflect and wuglab tolerance read this file as a word list."


def transcript_report(
    tables: Mapping[str, pd.DataFrame],
    summary: Sequence[str],
    leads: Collection[tuple[str, str]],
    notes: Sequence[str],
) -> Report:
    """The page of these tables, of which other languages than English have only `tokens`.

    It shows the speakers in `leads`. The files beside it have everyone.
    """

    def leading(name: str) -> pd.DataFrame:
        if (rows := tables[name]).empty:
            return rows
        return rows.loc[[who in leads for who in zip(rows["child"], rows["speaker"], strict=True)]]

    def table(name: str, caption: str = "", *, folded: bool = False) -> list[Block]:
        rows = leading(name).drop(columns="months", errors="ignore")
        return [Table(rows, caption, 100, f"{name}.csv", folded, ["rate"])] if len(rows) else []

    sections = [Section("Findings", [Bullets(summary[:100], "findings")])]
    if "rules" in tables:
        caption = "A rule fails where its exceptions lie above the threshold."
        counts: list[Block] = [
            Text(_STEMS if "stems" in tables else _FORMS),
            Picture("productivity", by_age(leading("rules")), f"{caption} {_SHOWN}"),
            *table("rules", "By age"),
            *table("exceptions", "The exceptions", folded=True),
            *(table("stems", "The stems", folded=True) if "stems" in tables else []),
        ]
        rates: list[Block] = [Text(_RATE)]
        if len(dated := leading("rates_by_age").dropna(subset="months")):
            figure = _rates(dated, tables["onsets"].dropna(subset="months"))
            rates.append(Picture("rates", figure, f"The dotted line is the onset. {_SHOWN}"))
        rates += [*table("rates_by_age", "By age"), *table("rates_by_word", "By word")]
        errors = [*table("onsets", "The first"), *table("overregularisations", "Every one")]
        sections += [
            Section("Rules", counts),
            Section("Rate of overregularisation", rates),
            Section("Overregularisations", errors),
        ]
    sections += [
        Section("Tokens", [Text(_TOKENS), Table(tables["tokens"], limit=10, file="tokens.csv")]),
        notes_section(notes[:100]),
    ]
    lead = (
        "A rule over N types is productive if its exceptions do not exceed the threshold. "
        "This page shows the target children, and its CSV files have every speaker who was read."
    )
    return Report("Productivity", lead, sections, {f"{n}.csv": t for n, t in tables.items()})


@styled()
def _rates(rates: pd.DataFrame, onsets: pd.DataFrame) -> Figure:
    groups = list(rates.groupby(_WHOSE, sort=False))[:PANELS]
    firsts = {tuple(row[:-1]): row[-1] for row in onsets[[*_WHOSE, "months"]].to_numpy()}
    figure, axes = grid(len(groups), title_lines=2)
    for panel, (whose, rows) in zip(axes, groups, strict=True):
        months = rows["months"].astype(float)
        panel.plot(months, rows["rate"], color=COLOURS[0], marker="o", clip_on=False)
        if whose in firsts:
            panel.axvline(firsts[whose], color=FAINT, linestyle=":")
        child, speaker, rule = whose
        panel.set_title(f"{wrap(f'{child}, {speaker}', lines=1)}\n{rule}")
        panel.set_ylim(0, max(0.05, min(1, 1.1 * rows["rate"].max())))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    label_axes(axes, "Age in months", "Overregularised")
    return figure
