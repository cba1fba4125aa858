"""Ranking the scoreboard's learners on one set of trial-level answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from wuglab.analysis.ranking import rank_choices
from wuglab.api.compare import compare
from wuglab.api.result import Record
from wuglab.core.errors import blaming
from wuglab.learners.protocols import Traits
from wuglab.report.verdict import UNEXPOSED
from wuglab.studies.contrasts import ContrastStudy, matching
from wuglab.studies.entries import SCORED, Entry, Place, kind_of
from wuglab.studies.lineup import Entrant
from wuglab.studies.trial_data import ByCondition, ByItem, TrialSet

SEEDS = 3
"""Fits of each learner on each list that people heard."""


def ranks(
    answers: TrialSet,
    variants: Sequence[tuple[Entrant, str]],
    studies: Sequence[ContrastStudy],
    entries: Mapping[str, Mapping[str, Entry]],
    place: Place,
) -> list[Record]:
    """A row for each group and each learner that can take the set, in the variant of its label."""
    tables, rows = answers.tables, []
    if isinstance(tables, ByItem):
        kind = tables.kind
        able = [
            (entrant, label)
            for entrant, label in variants
            if kind in entrant.classes and (tables.tells or not entrant.told_the_rule(kind))
        ]
        with blaming(answers.name):
            rows = _by_item(tables, able, place) if able else []
    elif study := next((each for each in studies if each.name == answers.study), None):
        kind = kind_of(study)
        own = [(entrant, entries[study.name][label]) for entrant, label in variants]
        own += [
            (replace(entrant, name=entrant.name + UNEXPOSED), entry.unexposed())
            for entrant, entry in own
            if entrant.has_prior
        ]
        rows = _by_condition(tables, study, own)
    told = {entrant.name for entrant, _ in variants if rows and entrant.told_the_rule(kind)}
    return [
        {"answers": answers.name, **row, "told_the_rule": row["learner"] in told} for row in rows
    ]


def _by_item(tables: ByItem, variants: Sequence[tuple[Entrant, str]], place: Place) -> list[Record]:
    learners = {entrant.name: entrant.table(label, tables.kind) for entrant, label in variants}
    found = compare(
        tables.answers,
        heard=tables.heard,
        learners=learners,
        out=place.folder,
        seeds=SEEDS,
        jobs=place.jobs,
        device=place.device,
        progress=place.show,
    )
    return [
        _row(group["group"], "item", group["verdict"], group["tied"] or [group["winner"]], each)
        for group in found.records
        for each in group["learners"]
    ]


def _by_condition(
    tables: ByCondition, study: ContrastStudy, entries: Sequence[tuple[Entrant, Entry]]
) -> list[Record]:
    """`compare`'s ranking, of the means that the scoreboard found, if it ran every condition."""
    answers = tables.answers
    cells = [min(matching(study.conditions, where)) for where in answers["where"]]
    scored = [
        (entrant, entry)
        for entrant, entry in entries
        if entry.status == SCORED and entry.rows["condition"].nunique() == len(study.conditions)
    ]
    means = {e.name: entry.by_seed(e.seeds).mean().to_numpy() for e, entry in scored}
    traits = {e.name: Traits.of(e.classes[kind_of(study)]) for e, _ in scored}
    graded = [
        n for n, t in traits.items() if not (t.states_probabilities or t.deterministic_choice)
    ]
    if not means:
        return []
    counts = answers["correct"], answers["trials"]
    ranking = rank_choices(means, answers["participant"], cells, *counts, graded)
    return [
        _row(None, "condition", ranking.verdict, ranking.leaders, each._asdict())
        for each in ranking.learners
    ]


def _row(
    group: str | None, by: str, verdict: str, leaders: Sequence[str], standing: Mapping[str, Any]
) -> Record:
    about = {"group": group or "all", "by": by, "verdict": verdict}
    fit = {key: standing[key] for key in ("learner", "log_likelihood", "difference", "se")}
    return about | fit | {"leads": standing["learner"] in leaders}
