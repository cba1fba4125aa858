"""What `compare` would have each learner predict, on lists like those that people will get."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wuglab.analysis.arrays import Floats, Ints, totals
from wuglab.analysis.power import TIE
from wuglab.analysis.responses import Prediction
from wuglab.analysis.standings import Group
from wuglab.analysis.theories import Items, Theories, Theory
from wuglab.api.entrants import depends_on_seed, entrants
from wuglab.api.learner_tables import Learners
from wuglab.api.predictions import Examined
from wuglab.api.trial_cells import Cells
from wuglab.core.errors import InputError, blaming
from wuglab.core.progress import Progress
from wuglab.design.experiment import Experiment
from wuglab.design.export import heard_rows
from wuglab.design.participants import TOO_FEW, Condition, Lists, Participant
from wuglab.io.readers.heard import read_heard
from wuglab.io.readers.trials import read_trials
from wuglab.learners.registry import Kind
from wuglab.sweep.questions import pose
from wuglab.sweep.variants import Variant

MAX_LEARNERS = 16
_MOST_ITEMS = 48
"""More of a participant's trials would say little more of a learner."""


class Forecast(NamedTuple):
    theories: Theories
    rule: Floats
    """(conditions, learners): the probability of the rule's answer, before any lapse."""
    counterbalanced: bool
    notes: list[str]


@dataclass(frozen=True)
class Forecaster:
    """Trains an experiment's learners on participants' lists, keeping the fits in `out`."""

    experiment: Experiment
    trials: int
    out: str | Path | None
    jobs: int | None
    device: str
    show: Progress = field(repr=False)

    def forecast(self, conditions: Sequence[Condition], lists: int, seed: int) -> Forecast:
        """From so many lists of each condition, or as many as the sweep has seeds."""
        experiment = self.experiment
        lists = max(lists, *(data.seed for data in experiment.data_sets))
        trials = min(self.trials, max(_MOST_ITEMS, len(experiment.tests)))
        maker = Lists(experiment, [(each, 1) for each in conditions], trials, seed)
        people = maker.participants(lists * len(conditions))
        group, variants = self._examined(people)
        named = np.array([kind.condition for kind in group.kinds])[group.kind]
        cells = [np.flatnonzero(named == each.name) for each in conditions]
        given = totals(group.responses.cell, group.responses.answers, group.responses.cells)
        weights, predictions = given.sum(axis=1), group.predictions.values()
        log_odds, unsure = np.array(list(map(_of_first, predictions))).swapaxes(0, 1)
        items = [
            Items(weights[at], log_odds[:, at], unsure[:, at], round(1 / group.guess[at].mean()))
            for at in cells
        ]
        learners = [
            Theory(name, each.graded, variants[name].traits.seed_independent)
            for name, each in group.predictions.items()
        ]
        rule = np.array([_of_option(each, given.argmax(axis=1), group) for each in predictions])
        notes = [note for note in maker.notes if note != TOO_FEW]
        return Forecast(
            Theories.of(learners, items),
            np.array([np.average(rule[:, at], axis=1, weights=weights[at]) for at in cells]),
            all(each.rule for each in people),
            notes + _doubts(variants, experiment.design.inflects),
        )

    def _examined(self, people: Sequence[Participant]) -> tuple[Group, dict[str, Variant]]:
        """`compare`'s own steps, on people who always give the rule's answer."""
        experiment, heard, answers = self.experiment, [], []
        for each in people:
            who = {"participant": each.name, "condition": each.condition.name}
            heard += [who | row for row in heard_rows(each.stimuli, each.condition.repetitions)]
            answers += [who | row | {"answer": row.get("rule") or row["form"]} for row in each.test]
        lists = read_heard(heard)
        trials = read_trials(answers, lists)
        posed = pose(lists, zip(trials.heard, trials.question, strict=True), trials.task, None)
        kind: Kind = "inflector" if lists.inflects else "scorer"
        in_file = experiment.name.lower().endswith(".toml")
        learners: Learners = experiment.name if in_file else experiment.learners
        with blaming(experiment.name):
            if not experiment.learners:
                raise InputError("learners is missing. Add tables such as [learners.tolerance].")
            variants = entrants(learners, {}, posed, kind, 1, 1, self.device)
            if not 2 <= len(variants) <= MAX_LEARNERS:
                raise InputError(
                    f"A plan tells 2 to {MAX_LEARNERS} learners apart, but there are "
                    f"{len(variants):,}, counting each value of a setting."
                )
            if TIE in variants:
                raise InputError(f"learners.{TIE} has the name of an outcome. Rename it.")
        examined = Examined(
            posed, variants, lists.inflects, 1, self.out, self.jobs, self.device, self.show
        )
        return Cells(trials, posed).groups(examined, 0)[0], variants


def _of_first(prediction: Prediction) -> tuple[Floats, Floats]:
    """The log odds of the first option, and the chance of having no answer."""
    first, rest = prediction.evidence[:, 0], np.logaddexp.reduce(prediction.evidence[:, 1:], axis=1)
    silent = np.isneginf(first) & np.isneginf(rest)
    unsure = np.where(silent, 1.0, 0.0 if prediction.unsure is None else prediction.unsure)
    return np.subtract(first, rest, out=np.zeros(len(first)), where=unsure < 1), unsure


def _of_option(prediction: Prediction, option: Ints, group: Group) -> Floats:
    """(cells): the probability of one option in each. Nobody guesses a form that was not heard."""
    cells, patterns = np.arange(len(option)), group.responses.patterns
    evidence = prediction.evidence.copy()
    evidence[cells, 0], evidence[cells, option] = evidence[cells, option], evidence[cells, 0]
    heard = True if patterns is None else patterns[cells, option] >= 0
    return prediction._replace(evidence=evidence).of_first(group.guess * heard)


def _doubts(variants: dict[str, Variant], inflects: bool) -> list[str]:
    notes = []
    for name, variant in variants.items():
        traits = variant.traits
        if depends_on_seed(variant) and variant.initialisations == 1:
            notes.append(
                f"{name} depends on its seed, and the plan goes by its mean. Give it several "
                "initialisations, or compare will see a noisier learner than the plan did."
            )
        chooses = traits.deterministic_choice or traits.states_probabilities
        if not (inflects or chooses or traits.log_probabilities):
            notes.append(f"{name} gives no probabilities, so its scores were taken for log odds.")
    return notes
