"""The scoreboard's page: the totals, then people beside each learner in each study."""

import json
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from wuglab.analysis.contrasts import CRITERION
from wuglab.report.page import Block, Bullets, Link, Picture, Report, Section, Table, Text
from wuglab.report.verdict import UNEXPOSED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "Learners against people"
FILES = ("scoreboard.csv", "totals.csv", "contrasts.csv", "means.csv", "comparisons.csv")
MEANS = (
    *("study", "condition", "group", "learner", "mean", "low", "high"),
    *("n", "learned", "source", "note"),
)
_ALL = 10_000
_MARKS = {
    "told_the_rule": (
        "told",
        "is told which strings follow the rule, in training and at test. It does not have to "
        "find the rule, so its matches on strings are no evidence of learning.",
    ),
    "calibrated": (
        "calibrated",
        "has a setting or a design that was chosen with some of these studies in view. Its total "
        "counts only studies that were left out of that choice.",
    ),
    "accuracy": (
        "wins",
        "gives no probabilities, so its measure is the share of items won, which magnifies any "
        "slight preference.",
    ),
    "failed": ("failed", "has trials that did not finish. A contrast that needs one is unmatched."),
}
_PRIOR = (
    "unexposed:",
    "is the same model on the same tests, having heard none of the list. For stems it still "
    "chooses among the list's patterns. A contrast that it matches too is no evidence of learning.",
)
_SIGNS = {"cannot take": "–", "in sample": "({})", "failed": "{}!"}


class Tables(NamedTuple):
    """What the scoreboard found, in the order of `FILES`."""

    scores: pd.DataFrame
    totals: pd.DataFrame
    contrasts: pd.DataFrame
    means: pd.DataFrame
    comparisons: pd.DataFrame


class StudyText(NamedTuple):
    name: str
    title: str
    description: str
    conditions: Sequence[str]


def standings(scores: pd.DataFrame, totals: pd.DataFrame) -> pd.DataFrame:
    """Each learner's total and its marks, as they are shown."""
    wins = scores["measure"].eq("accuracy").groupby(scores["learner"]).any()
    flags = totals.assign(accuracy=totals["learner"].map(wins))[list(_MARKS)]
    words = [word for word, _ in _MARKS.values()]
    return pd.DataFrame(
        {
            "learner": totals["learner"],
            "matched": totals["matched"],
            "of": totals["contrasts"],
            "share": totals["share"].map("{:.0%}".format, na_action="ignore"),
            "could take": totals["taken"],
            "seeds": totals["seeds"],
            "marks": [", ".join(compress(words, row)) for row in flags.to_numpy()],
        }
    )


def overview(scores: pd.DataFrame, totals: pd.DataFrame) -> list[Block]:
    """The standings, and what their marks mean."""
    table = standings(scores, totals)
    used = ", ".join(table["marks"])
    marks = [(f"{word}:", meaning) for word, meaning in _MARKS.values() if word in used]
    marks += [_PRIOR] * bool(table["learner"].str.endswith(UNEXPOSED).any())
    return [Table(table, limit=_ALL), *[Bullets(marks)] * bool(marks)]


def scoreboard_report(tables: Tables, studies: Sequence[StudyText], notes: Sequence[str]) -> Report:
    scores, order = tables.scores, list(tables.totals["learner"])
    count = len(tables.contrasts) // len(order)
    lead = (
        f"{count} contrasts from {len(studies)} of the field's studies. A contrast is a difference "
        "between two conditions, or a reported lack of one, that a study rests on."
    )
    sections = [
        Section("Totals", [*overview(scores, tables.totals), Text(CRITERION)]),
        Section("By study", _by_study(scores, order)),
        *(Section(study.name, _study(study, tables, order)) for study in studies),
        Section("Trial-level answers", _comparisons(tables.comparisons, notes)),
    ]
    saved = tables._replace(scores=scores.assign(settings=scores["settings"].map(_as_text)))
    files = {name: table for name, table in zip(FILES, saved, strict=True) if len(table)}
    return Report(TITLE, lead, sections, files)


def _as_text(settings: object) -> str:
    return json.dumps(settings, ensure_ascii=False, default=str) if settings else ""


def by_study(scores: pd.DataFrame) -> pd.DataFrame:
    """The contrasts matched, with a row for each learner and a column for each study."""
    cells = [_SIGNS.get(s, "{}").format(n) for s, n in scores[["status", "matched"]].to_numpy()]
    heads = scores["study"] + " (" + scores["contrasts"].astype(str) + ")"
    table = pd.Series(cells, [scores["learner"], heads.rename("")]).unstack()
    return table[list(heads.unique())]


def _by_study(scores: pd.DataFrame, order: list[str]) -> list[Block]:
    caption = (
        "Contrasts matched, of the number beside each study. A dash is a design that the learner "
        "cannot take. Brackets mark a study that shaped the learner, which its total leaves out."
    )
    shown = by_study(scores).loc[order].reset_index()
    used = scores.assign(settings=scores["settings"].map(_as_text)).query("settings != ''")
    settings = used.groupby(["learner", "settings"], sort=False)["study"].agg(", ".join)
    every = ", ".join(scores["study"].unique())
    listed = settings.replace(every, "all").rename("studies").reset_index()
    return [
        Table(shown, caption, _ALL, FILES[0]),
        *[Table(listed, "Settings that are not the defaults", _ALL)] * bool(len(listed)),
    ]


def _study(study: StudyText, tables: Tables, order: list[str]) -> list[Block]:
    scores, contrasts, means = (
        table[table["study"] == study.name]
        for table in (tables.scores, tables.contrasts, tables.means)
    )
    scores = scores.set_index("learner").loc[order]
    names = {
        str(learner): f"{learner}{' (told)' * bool(row['told_the_rule'])}"
        for learner, row in scores.iterrows()
        if row["status"] != "cannot take"
    }
    took = contrasts.set_index("learner").loc[list(names)].rename(index=names)
    verdicts = contrasts.drop_duplicates("contrast")[["contrast", "kind", "people"]]
    verdicts["matched by"] = [
        ", ".join(took.index[took["matched"] & (took["contrast"] == name)]) or "none"
        for name in verdicts["contrast"]
    ]
    remarks = scores[scores["note"] != ""].reset_index().groupby("note", sort=False)["learner"]
    blocks: list[Block] = [
        Bullets([(f"{study.title}.", study.description)]),
        Table(verdicts.astype({"people": float}), limit=_ALL, shares=["people"]),
    ]
    if names:
        caption = (
            "Each learner's difference, with its 95% interval over data sets. A filled point "
            "matches. A coloured line is people's difference, where their result is a share."
        )
        blocks.append(Picture(study.name, differences(took), caption))
    if len(remarks):
        blocks.append(Bullets([(f"{', '.join(who)}:", str(note)) for note, who in remarks]))
    return blocks + _beside_people(study, means, names)


def _beside_people(study: StudyText, means: pd.DataFrame, names: dict[str, str]) -> list[Block]:
    people = means[means["learner"].isna()]
    words = people["learned"].map({True: "learned", False: "did not"})
    shown = means["mean"].map("{:.2f}".format, na_action="ignore").astype(object).fillna(words)
    table = pd.DataFrame({"condition": study.conditions}).set_index("condition")
    for who, own in [
        *people.groupby("group", sort=False),
        *((name, means[means["learner"] == learner]) for learner, name in names.items()),
    ]:
        table[who] = shown[own.index].groupby(own["condition"]).agg(", ".join)
    caption = "People's result, and each learner's probability of the rule's answer"
    sources = people[["group", "condition", "n", "source", "note"]].dropna(axis=1, how="all")
    return [
        Table(table.reset_index(), caption, _ALL, FILES[3]),
        *[Table(sources, "The sources of people's results", _ALL, folded=True)] * bool(len(people)),
    ]


def differences(contrasts: pd.DataFrame) -> "Figure":
    """A panel for each `contrast`, and in it a row for each learner of the index."""
    from wuglab.report.style import COLOURS, FAINT, INK, grid, room_for, styled, wrap

    learners, groups = list(contrasts.index.unique()), contrasts.groupby("contrast", sort=False)
    left = room_for(name[:28] for name in learners)
    size = (min(2.4, (6.2 - left) / 3), 0.15 * len(learners) + 0.15)
    reach = contrasts[["low", "high", "people"]].astype(float).clip(-1, 1)
    limits = min(-0.05, reach.min().min()) - 0.04, max(0.1, reach.max().max()) + 0.04
    with styled():
        figure, axes = grid(len(groups), size=size, title_lines=3, left=left)
        for panel, (name, rows) in zip(axes, groups, strict=True):
            panel.axvline(0, color=FAINT, linewidth=0.6)
            if pd.notna(people := rows["people"].iloc[0]):
                panel.axvline(people, color=COLOURS[1], linewidth=1.2)
            colours = [COLOURS[0] if matched else INK for matched in rows["matched"]]
            faces = [COLOURS[0] if matched else "white" for matched in rows["matched"]]
            places = range(len(rows))
            panel.hlines(places, rows["low"], rows["high"], colours, linewidth=0.8)
            panel.scatter(
                rows["difference"], places, 16, faces, edgecolors=colours, linewidths=0.8, zorder=3
            )
            panel.set_yticks(places, [wrap(name, 28, 1) for name in learners])
            first = panel.get_position().x0 == axes[0].get_position().x0
            panel.tick_params(left=False, labelleft=bool(first))
            panel.set(title=wrap(str(name), 28, 3), xlim=limits, ylim=(len(rows) - 0.4, -0.6))
            panel.set_xlabel("Difference in P(rule)")
    return figure


def leaders(comparisons: pd.DataFrame) -> pd.DataFrame:
    """For each group of each set of answers, the verdict of `compare` and its leaders."""
    rows = comparisons[comparisons["leads"]]
    names = rows["learner"] + rows["told_the_rule"].map({True: " (told)", False: ""})
    keys = [rows[key] for key in ("answers", "group", "by", "verdict")]
    return names.groupby(keys, sort=False).agg(", ".join).rename("leaders").reset_index()


def _comparisons(comparisons: pd.DataFrame, notes: Sequence[str]) -> list[Block]:
    blocks: list[Block] = []
    if len(comparisons):
        caption = (
            "The learners that best predict the answers of held-out participants. Where the items "
            "were not recorded, answers are predicted by the mean of their condition."
        )
        blocks.append(Table(leaders(comparisons), caption, _ALL, FILES[4]))
        names = comparisons.loc[comparisons["by"] == "item", "answers"].unique()
        blocks += [Link(f"The comparison on {name}", f"data/{name}/report.html") for name in names]
    return blocks + [Bullets(notes)] * bool(notes)
