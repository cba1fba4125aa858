"""The report of `compare`: people against each learner."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wuglab import __version__
from wuglab.analysis.ranking import LEAST_NATS
from wuglab.analysis.standings import Group
from wuglab.report.page import Block, Bullets, Report, Section, Table, Text, notes_section

MAX_GROUPS = 8

_COLUMNS = (
    "log_likelihood is of held-out participants, in nats. difference is from the best learner, "
    "and se is its standard error. explained is the share of the way from guessing to the ceiling."
)
_METHODS = (
    "Each learner was trained on the very list that a participant heard, and tested on that "
    "participant's items. {model} Each participant was scored under the parameters that fit all "
    "the others. The standard error of a difference comes from its spread over participants, so "
    "the verdict extends to other people, and not to other items.",
    f"One learner is clearly ahead of another if it leads by {LEAST_NATS:g} nats, and by about two "
    "standard errors (Student's t, at 2.5%). A winner is clearly ahead of every other learner "
    "and of guessing, and the conditions' means do not plainly depart from it.",
    "The ceiling is the best learner, corrected by how the other participants departed from it "
    "in the same condition and on the same item. The gap below it is what no learner explains.",
)
_COUNTED = (
    "An answer's probability is the learner's, mixed with a fitted share of lapses. A learner "
    "whose scores are graded also has a fitted temperature. Participants differ by a normal effect "
    "on the log odds, whose standard deviation is the spread."
)
_VALUED = (
    "A value is a fitted line on the learner's score, plus a normal effect of the participant and "
    "normal noise."
)


def standings_table(record: Mapping[str, Any]) -> Table:
    """A group's learners, best first, with the parameters that a reader asks about first."""
    rows = [
        {"learner": each["learner"]}
        | {name: round(each[name], 1) for name in ("log_likelihood", "difference", "se")}
        | {"explained": np.nan if each["explained"] is None else round(each["explained"], 2)}
        | {
            name: round(each["parameters"].get(name, np.nan), 2)
            for name in ("lapse", "temperature", "slope", "spread")
        }
        for each in record["learners"]
    ]
    return Table(pd.DataFrame(rows).dropna(axis=1, how="all"), limit=len(rows))


def theories_report(
    groups: Sequence[Group],
    records: Sequence[Mapping[str, Any]],
    findings: Sequence[tuple[str, str]],
    table: pd.DataFrame,
    means: pd.DataFrame,
    settings: Mapping[str, Mapping[str, Any]],
    notes: Sequence[str],
) -> Report:
    """The verdicts first, then each group's evidence."""
    from wuglab.report.theory_figures import against_people, standings

    sections = [
        Section("Findings", [Bullets(findings, "findings")]),
        notes_section(notes),
    ]
    for number, (group, record) in enumerate(zip(groups[:MAX_GROUPS], records, strict=False), 1):
        own = means[means["group"] == group.name]
        blocks: list[Block] = [
            against_people(group, own, list(settings), f"people_{number}"),
            standings(group, list(settings), f"learners_{number}"),
            standings_table(record),
            Text(_COLUMNS),
        ]
        sections.append(
            Section(f"Group: {group.name}" if len(groups) > 1 else "People and learners", blocks)
        )
    described = [
        (name, ", ".join(f"{key} = {value}" for key, value in own.items()))
        for name, own in settings.items()
    ]
    model = _VALUED if groups[0].responses.task == "value" else _COUNTED
    methods: list[Block] = [Text(text.format(model=model)) for text in _METHODS]
    sections += [
        Section(
            "Tables",
            [
                Table(table, "Every fitted parameter", file="tables/learners.csv", folded=True),
                Table(means, "The figures' values", file="tables/means.csv", folded=True),
            ],
        ),
        Section("Methods", [*methods, Bullets(described), Text(f"wuglab {__version__}.")]),
    ]
    tables = {"tables/learners.csv": table, "tables/means.csv": means}
    return Report("Which learner do people follow?", "", sections, tables)
