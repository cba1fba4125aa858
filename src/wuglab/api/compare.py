"""Which learner do people behave like?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.analysis.standings import Group
from wuglab.api.entrants import depends_on_seed, entrants
from wuglab.api.learner_tables import Learners
from wuglab.api.predictions import Examined
from wuglab.api.result import Record, Reported, frame
from wuglab.api.trial_cells import Cells
from wuglab.core.errors import InputError, choices, count, first_few, listed
from wuglab.core.progress import Progress
from wuglab.io.output import Output
from wuglab.io.readers.heard import Heard, read_heard
from wuglab.io.readers.tables import Source
from wuglab.io.readers.trials import Trials, read_trials
from wuglab.learners.protocols import check_device
from wuglab.learners.registry import Kind
from wuglab.report.verdict import verdict_sentences
from wuglab.sweep.questions import pose
from wuglab.sweep.variants import Variant

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.report.page import Block, Report

_DIRECTIONS = {"either": 0, "higher": 1, "lower": -1}


class Comparison(Reported):
    """For each group of people, how well each learner predicts them."""

    def __init__(
        self,
        groups: Sequence[Group],
        settings: Mapping[str, Mapping[str, Any]],
        notes: list[str],
        inputs: Sequence[object],
    ) -> None:
        self._groups, self._settings, self._inputs = groups, settings, inputs
        self.records: list[Record] = [group.record() for group in groups]
        """For each group: its `winner`, the `tied` leaders, and its `learners`, best first."""
        self.notes = notes
        """What was left out or assumed."""

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each group and learner, with the parameters that were fitted."""
        return frame(
            [
                {"group": group["group"]}
                | {key: value for key, value in learner.items() if key != "parameters"}
                | {"leads": learner["learner"] in (group["winner"], *group["tied"])}
                | learner["parameters"]
                for group in self.records
                for learner in group["learners"]
            ]
        )

    @cached_property
    def means(self) -> "pd.DataFrame":
        """People's mean in each condition, with its 95% interval, beside each learner's."""
        return frame([record for group in self._groups for record in group.means()])

    def findings(self) -> list[tuple[str, str]]:
        """Each group, and its verdict in words."""
        findings = []
        for group, record in zip(self._groups, self.records, strict=True):
            sentences = verdict_sentences(group.ranking)
            if (share := (best := record["learners"][0])["explained"]) is not None:
                sentences.append(
                    f"{best['learner']} explains {share:.0%} of what can be predicted."
                )
            size = ", ".join(count(record[f"{noun}s"], noun) for noun in ("participant", "answer"))
            findings.append((f"{group.name} ({size}):", "\n".join(["", *sentences])))
        return findings

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Bullets
        from wuglab.report.theories import standings_table

        blocks: list[Block] = []
        for finding, record in zip(self.findings(), self.records, strict=True):
            blocks += [Bullets([finding]), standings_table(record)]
        return blocks

    def _report(self) -> "Report":
        from wuglab.report.theories import theories_report

        return theories_report(
            self._groups,
            self.records,
            self.findings(),
            self.table,
            self.means,
            self._settings,
            self.notes,
        )


def compare(
    answers: Source,
    heard: Source,
    learners: Learners | None = None,
    out: str | Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    repetitions: int = 1,
    direction: str = "either",
    participant: str | int | None = None,
    where: Mapping[str, Any] | None = None,
    segments: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Comparison:
    """Train learners on what people `heard`, and find which of them predicts their `answers`.

    Each is a path or a table, and `answers` may be a folder of them. `learners` are names or
    classes, or a dictionary like an experiment's `[learners]`. By default they are `chance`,
    `match-types`, `match-tokens`, `majority` and `tolerance`. `settings` has keys such as `memory`,
    for all learners that have it, or `tolerance.memory`. A learner that depends on its seed is
    averaged over so many `seeds`, and each hears its list `repetitions` times. `direction` says
    whether values should be `higher` or `lower` for the items that a learner prefers. The folder
    `out` gets a report, and keeps the learners' answers for the next call.

    An answer's probability is lapse × guess + (1 - lapse) × the learner's, and participants differ
    by a normal effect on the log odds. Each participant is scored by a fit to all the others. A
    difference has the standard error √n × its standard deviation over the n participants.

    >>> heard = {
    ...     "item": ["le di le", "wi je wi", "ko ga ko", "ba po po"],
    ...     "template": ["rule", "rule", "rule", "exception"],
    ... }
    >>> simulated = [
    ...     {"participant": person, "rule": "fa nu fa", "foil": "fa fa nu", "answer": answer}
    ...     for person in range(10)
    ...     for answer in ["fa nu fa"] * 11 + ["fa fa nu"]
    ... ]
    >>> compare(simulated, heard, ["match-types", "majority"]).records[0]["winner"]
    'majority'
    """
    check_device(device)
    if direction not in _DIRECTIONS:
        raise InputError(f"direction is {direction!r}. {choices(direction, _DIRECTIONS)}")
    lists = read_heard(heard, encoding)
    trials = read_trials(answers, lists, participant=participant, where=where, encoding=encoding)
    if _DIRECTIONS[direction] and trials.task != "value":
        raise InputError(f"direction applies to ratings and looking times, not to a {trials.task}.")
    posed = pose(lists, zip(trials.heard, trials.question, strict=True), trials.task, segments)
    cells = Cells(trials, posed)
    kind: Kind = "inflector" if lists.inflects else "scorer"
    variants = entrants(learners, settings or {}, posed, kind, seeds, repetitions, device)
    if out is not None:
        Output(out, Comparison.__name__.lower(), [answers, heard]).check(["report.html"])
    examined = Examined(posed, variants, lists.inflects, repetitions, out, jobs, device, progress)
    groups = cells.groups(examined, _DIRECTIONS[direction])
    notes = [*lists.notes, *trials.table.notes, *posed.notes, *cells.notes]
    notes += [*_about_people(lists, trials), *_about_learners(variants, groups)]
    used = {name: v.settings | {"seeds": v.initialisations} for name, v in variants.items()}
    comparison = Comparison(groups, used, notes, [answers, heard])
    if out is not None:
        comparison.save(out)
    return comparison


def _about_people(heard: Heard, trials: Trials) -> list[str]:
    notes, used = [], set(trials.heard)
    if unused := [" / ".join(key) for key, at in heard.list_of.items() if at not in used]:
        some = first_few(unused, 5)
        notes.append(f"{heard.name} has {count(len(unused), 'list')} with no answers: {some}.")
    stems = [{each.text for each in own} for own in heard.lists]
    if known := sum(
        q.stem in stems[at] for at, q in zip(trials.heard, trials.question, strict=True)
    ):
        notes.append(
            f"{known:,} of {count(len(trials.heard), 'answer')} are about stems that were heard. "
            "Where such a stem had one form, they test memory and not a rule."
        )
    conditions = defaultdict(set)
    for group, who, condition in zip(
        trials.group, trials.participant, trials.condition, strict=True
    ):
        conditions[group, who].add(condition)
    if several := sum(len(own) > 1 for own in conditions.values()):
        notes.append(
            f"{count(several, 'participant')} answered in more than one condition, and each counts "
            "as one person. If the numbering starts again in each condition, make it unique."
        )
    return notes


def _about_learners(variants: Mapping[str, Variant], groups: Sequence[Group]) -> list[str]:
    notes = []
    if once := [n for n, v in variants.items() if v.initialisations == 1 and depends_on_seed(v)]:
        notes.append(
            f"One seed of {listed(once)} was trained on each list, and another may fit better or "
            "worse. To average over several, set seeds."
        )
    silent = [
        name
        for name, variant in variants.items()
        if not variant.traits.states_probabilities
        and all(group.predictions[name].is_indifferent for group in groups)
    ]
    return notes + [f"{name} has no preference on any test item." for name in silent]
