"""A plan in words and tables, for a reader and for a preregistration."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from wuglab import __version__
from wuglab.analysis.power import TIE, Assumptions
from wuglab.analysis.ranking import LEAST_NATS
from wuglab.core.errors import count, listed
from wuglab.report.page import Block, Listing, Report, Section, Table, Text, notes_section


@dataclass(frozen=True)
class PlanContents:
    title: str
    conditions: pd.DataFrame
    """The chosen conditions' columns, and `participants`."""
    expected: pd.DataFrame
    """For each of them and each learner: the probability of the rule's answer, before lapses."""
    recovery: Mapping[str, Mapping[str, float]]
    people: Assumptions
    candidates: int | None
    """The conditions that were chosen from; None if the design was taken as it was."""
    power: float | None
    simulations: int
    seed: int
    inflects: bool
    counterbalanced: bool
    notes: Sequence[str]

    @property
    def participants(self) -> int:
        return int(self.conditions["participants"].sum())


def paragraph(plan: PlanContents) -> str:
    """The design, the analysis, and what the simulations assumed and found."""
    people, names = plan.people, list(plan.recovery)
    found = [f"{int(100 * plan.recovery[name][name] + 1e-9)}% for {name}" for name in names]
    wrong = max(1 - shares[name] - shares[TIE] for name, shares in plan.recovery.items())
    task = "produce a form for a stem" if plan.inflects else "choose between two strings"
    sentences = [
        f"We will test {count(plan.participants, 'participant')}, each in one of the "
        f"{count(len(plan.conditions), 'condition')} of the table, on "
        f"{count(people.trials, 'trial')} in which they {task}.",
        "Each gets a list of their own, in a random order"
        + (", and the rule is counterbalanced." if plan.counterbalanced else "."),
        f"The conditions were chosen from {plan.candidates:,} as those that best tell the learners "
        "apart."
        if plan.candidates and plan.candidates > 1
        else "",
        f"We will compare the learners {listed(names)} with wuglab {__version__}, by the "
        "log-likelihood of each participant's answers under a fit to the other participants.",
        "The fit allows for lapses and for differences between participants.",
        f"A learner wins if it leads every other learner, and guessing, by {LEAST_NATS:g} nats and "
        "by the standard errors that leave 2.5% in the tail of Student's t, and if the conditions' "
        "means do not plainly depart from it; otherwise we will name no winner.",
        f"We simulated {plan.simulations:,} studies under each learner (seed {plan.seed}), with "
        f"lapses on {people.lapse:.0%} of trials and a standard deviation between participants of "
        f"{people.spread:g} in log odds.",
        f"The sample size was set for a chance of {plan.power:.0%} that the true learner wins."
        if plan.power
        else "",
        f"The share of studies that the true learner won was {listed(found)}. A wrong one "
        + (f"won at most {wrong:.1%}." if wrong > 1e-9 else "never won."),
        f"Each figure has a simulation error of at most {50 / math.sqrt(plan.simulations):.1f} "
        "points (one standard error).",
    ]
    return " ".join(filter(None, sentences))


def tables(plan: PlanContents) -> list[Table]:
    """The design with what each learner expects of it, then the chance of each outcome."""
    expected = plan.expected.rename(
        columns=lambda n: f"{n} (learner)" if n in plan.conditions else n
    )
    design = pd.concat([plan.conditions, expected], axis=1)
    outcomes = pd.DataFrame(plan.recovery).T.rename_axis("true learner").reset_index()
    return [
        Table(
            design,
            "The conditions, and each learner's probability of the rule's answer",
            limit=len(design),
            shares=list(expected.columns),
        ),
        Table(
            outcomes,
            "The chance that each learner wins, or that none does",
            shares=list(outcomes.columns[1:]),
        ),
    ]


def view(plan: PlanContents) -> list[Block]:
    design, outcomes = tables(plan)
    return [
        design,
        Text(""),
        outcomes,
        Text(""),
        Text(textwrap.fill(paragraph(plan), 100, break_on_hyphens=False)),
    ]


def preregistration(plan: PlanContents) -> str:
    """Markdown, in which nothing that the user wrote is markup."""

    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_plain, cells))} |"

    parts = [f"# {_plain(plan.title)}", _plain(paragraph(plan)), *map(_plain, plan.notes)]
    for table in tables(plan):
        header = [row([name for name, _ in table.columns]), "|---" * len(table.columns) + "|"]
        parts += [f"**{table.caption}**", "\n".join([*header, *map(row, table.rows)])]
    return "\n\n".join(parts) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", " ".join(text.split()))


def plan_report(plan: PlanContents, experiment: str) -> Report:
    design, outcomes = tables(plan)
    sections = [
        notes_section(plan.notes, "Warnings"),
        Section("The design", [design, Listing("experiment.toml", experiment)]),
        Section("What it can show", [outcomes]),
        Section("For a preregistration", [Text(paragraph(plan))]),
    ]
    saved = {"tables/conditions.csv": design.frame, "tables/recovery.csv": outcomes.frame}
    return Report(f"Plan: {plan.title}", "", sections, saved, "plan.html")
