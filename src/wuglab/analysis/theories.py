"""What each learner expects of people in each condition, in a form that is quick to simulate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from wuglab.analysis.arrays import Floats, Ints, totals

_CELLS = 4
"""The most kinds of item that a condition is cut into."""
_ALIKE_SD = 0.1


class Theory(NamedTuple):
    name: str
    graded: bool
    """Whether `compare` fits it a temperature."""
    by_item: bool
    """Whether its differences between items are its own claim, and not the luck of a seed."""


class Items(NamedTuple):
    """The learners' answers to the test items of one condition, over all of its data sets."""

    weights: Floats
    log_odds: Floats
    """(learners, items): of the rule's answer, when the learner has an answer."""
    unsure: Floats
    """(learners, items): the chance that it has none, and guesses."""
    options: int
    """The answers that a guess is between: two strings, or the patterns that were heard."""


@dataclass(frozen=True)
class Theories:
    """A cell is a condition's test items on which each learner answers much alike."""

    learners: Sequence[Theory]
    options: Ints
    """(conditions)"""
    condition: Ints
    """(cells)"""
    weights: Floats
    """(cells): its share of its condition's trials."""
    log_odds: Floats
    """(learners, cells)"""
    unsure: Floats
    """(learners, cells)"""

    @classmethod
    def of(cls, learners: Sequence[Theory], conditions: Sequence[Items]) -> Self:
        by_item = np.array([each.by_item for each in learners])
        cells = []
        for number, items in enumerate(conditions):
            overall = _pooled(items, np.arange(len(items.weights)))
            for kind in _kinds(items, learners):
                own = np.where(by_item, _pooled(items, kind), overall)
                cells.append((number, items.weights[kind].sum() / items.weights.sum(), *own))
        condition, weights, log_odds, unsure = map(np.array, zip(*cells, strict=True))
        options = np.array([items.options for items in conditions])
        return cls(learners, options, condition, weights, log_odds.T, unsure.T)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.learners]

    def only(self, conditions: Sequence[int]) -> Self:
        """Some conditions, in rising order."""
        kept = np.isin(self.condition, conditions)
        return replace(
            self,
            options=self.options[list(conditions)],
            condition=np.searchsorted(conditions, self.condition[kept]),
            weights=self.weights[kept],
            log_odds=self.log_odds[:, kept],
            unsure=self.unsure[:, kept],
        )

    def chances(self, lapse: float) -> Floats:
        """(learners, cells): the probability of the rule's answer, among people who lapse."""
        guessed = lapse + (1 - lapse) * self.unsure
        return np.asarray(
            (1 - guessed) * expit(self.log_odds) + guessed / self.options[self.condition]
        )

    def by_condition(self, values: Floats) -> Floats:
        """(anything, cells) → (anything, conditions): the mean over a participant's trials."""
        return totals(self.condition, (values * self.weights).T, len(self.options)).T

    @cached_property
    def guessers(self) -> list[int]:
        """The learners that never depart from guessing, and so can never be ahead of it."""
        apart = abs(self.chances(0) - self.chances(1)).max(axis=1)
        return np.flatnonzero(apart < 1e-9).tolist()

    @cached_property
    def alike(self) -> list[list[int]]:
        """The other learners, in groups that predict the same in every cell."""
        groups: list[list[int]] = []
        chances = self.chances(0)
        for at, learner in enumerate(self.learners):
            for group in groups:
                graded = learner.graded + self.learners[group[0]].graded
                compared = self.log_odds if graded == 2 else chances
                if graded != 1 and np.allclose(compared[at], compared[group[0]], 0, 1e-9):
                    group.append(at)
                    break
            else:
                groups += [[at]] * (at not in self.guessers)
        return groups


def _pooled(items: Items, kind: Ints) -> Floats:
    """(2, learners): log odds of the mean probability, which stay finite however sure; unsure."""
    weights, log_odds, unsure = items.weights[kind], items.log_odds[:, kind], items.unsure[:, kind]
    sure = weights * (1 - unsure) + 1e-300
    rule, other = (logsumexp(log_expit(s * log_odds) + np.log(sure), axis=1) for s in (1, -1))
    return np.array([rule - other, unsure @ weights / weights.sum()])


def _kinds(items: Items, learners: Sequence[Theory]) -> list[Ints]:
    """Cut the items in two, again and again, wherever some learner's answers vary most."""
    features = [np.zeros(len(items.weights))]
    for learner, log_odds, unsure in zip(learners, items.log_odds, items.unsure, strict=True):
        if learner.by_item:
            features += [expit(log_odds) * (1 - unsure), unsure]
    table = np.array(features)
    kinds = [np.arange(len(items.weights))]
    while len(kinds) < _CELLS:
        sds = np.array([table[:, kind].std(axis=1) for kind in kinds])
        spreads = (sds > _ALIKE_SD) * sds**2 * [[len(kind)] for kind in kinds]
        if not spreads.any():
            break
        at, feature = np.unravel_index(spreads.argmax(), spreads.shape)
        kind = kinds.pop(at)
        above = table[feature, kind] > table[feature, kind].mean()
        kinds += [kind[above], kind[~above]]
    return kinds
