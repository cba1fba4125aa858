"""Simulating a study under each theory, and judging it as `compare` will."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from wuglab.analysis.arrays import Floats, Ints
from wuglab.analysis.ceiling import Grouping
from wuglab.analysis.likelihoods import attenuation
from wuglab.analysis.ranking import Ranking, rank
from wuglab.analysis.responses import BARE, OTHER, Prediction, Responses, Task
from wuglab.analysis.theories import Theories

TIE = "tie"
"""The outcome of any study that names no winner."""


class Assumptions(NamedTuple):
    """What is assumed of participants, in the units of `compare`'s own estimates."""

    trials: int
    lapse: float
    """The share of answers that are guesses."""
    spread: float
    """The standard deviation between participants, in log odds."""

    def log_odds(self, means: Floats, z: Floats) -> Floats:
        """Of the rule's answer, for a participant z standard deviations above a group's mean."""
        stretch = attenuation(self.spread)
        return np.asarray(logit(means.clip(1e-9, 1 - 1e-9)) * stretch + self.spread * z)


class Judge(NamedTuple):
    """What `compare` makes of a design's answers. It is small, and can be sent to a worker."""

    predictions: dict[str, Prediction]
    conditions: Grouping

    def ranking(self, responses: Responses) -> Ranking:
        return rank(responses, self.predictions, self.conditions)

    def winners(self, studies: Sequence[Responses]) -> list[str]:
        return [self.ranking(each).winner or TIE for each in studies]


class SimulatedStudy:
    """A design, with so many participants in each of the theories' conditions."""

    def __init__(
        self, theories: Theories, participants: Sequence[int], people: Assumptions
    ) -> None:
        self._theories, self._people = theories, people
        conditions = np.repeat(np.arange(len(participants)), participants)
        # (participants, cells): the chance that a trial is of that cell.
        self._shares = theories.weights * (conditions[:, None] == theories.condition)
        self._shares /= self._shares.sum(axis=1, keepdims=True)
        options = theories.options[theories.condition]
        self._patterns = None if (options == 2).all() else _patterns(options)
        # (cells, other options): how the answers that are not the rule's are shared.
        others = np.ones((len(options), 1), bool)
        if self._patterns is not None:
            others = self._patterns[:, 1:] > 0
            others[:, OTHER - 1] = options == 1
        self._others = others / others.sum(axis=1, keepdims=True)
        predictions = {name: self._prediction(at) for at, name in enumerate(theories.names)}
        self.judge = Judge(predictions, Grouping(theories.condition))

    def _prediction(self, learner: int) -> Prediction:
        log_odds, unsure = self._theories.log_odds[learner], self._theories.unsure[learner]
        with np.errstate(divide="ignore"):
            rest = log_expit(-log_odds)[:, None] + np.log(self._others)
        evidence = np.column_stack([log_expit(log_odds), rest])
        return Prediction(evidence, self._theories.learners[learner].graded, unsure)

    def drawn(self, truth: int, rng: np.random.Generator) -> Responses:
        """The answers of a new sample of people who follow one learner."""
        theories, people = self._theories, self._people
        means = theories.chances(people.lapse)[truth]
        asked = rng.multinomial(people.trials, self._shares)
        who, cell = np.nonzero(asked)
        trials, own = asked[who, cell], rng.standard_normal(len(asked))
        rule = rng.binomial(trials, expit(people.log_odds(means[cell], own[who])))
        others = rng.multinomial(trials - rule, self._others[cell])
        answers = np.column_stack([rule, others]).astype(float)
        task: Task = "choice" if self._patterns is None else "production"
        return Responses(task, who, cell, answers, len(means), patterns=self._patterns)


def _patterns(options: Ints) -> Ints:
    """(cells, options): the rule's form, any other, the bare stem, then other heard patterns."""
    numbers = np.insert(np.arange(options.max()), [OTHER, BARE - 1], -1)
    return np.where(numbers < options[:, None], numbers, -1)
