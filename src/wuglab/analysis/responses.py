"""People's answers and learners' predictions, as arrays.

A cell is one question after one training set. Its options are the answers that it can get, of
which the first is the rule's string, yes, or the form that the commonest change makes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wuglab.analysis.arrays import Floats, Ints, numbered

Task = Literal["choice", "judgement", "production", "value", "accuracy"]
OTHER, BARE = 1, 2
"""The options of a production that no heard change makes: any other form, and the stem itself."""


class Prediction(NamedTuple):
    """What a learner expects in each cell."""

    evidence: Floats
    """(cells, options): log probabilities, or scores. A single item's score stands alone."""
    graded: bool = False
    """Whether only the order and the relative sizes of the evidence are the learner's claim."""
    unsure: Floats | None = None
    """(cells): the chance that it has no answer, and guesses."""
    level: Floats | None = None
    """(cells): its mean score on all test items after the same training."""

    @classmethod
    def of_probabilities(cls, first: ArrayLike, graded: bool = False) -> Self:
        """From the probability of the first of two options."""
        chances = np.asarray(first, float).clip(0, 1)
        with np.errstate(divide="ignore"):
            return cls(np.log(np.column_stack([chances, 1 - chances])), graded)

    @property
    def is_indifferent(self) -> bool:
        """Whether it prefers no option to another, or no single item to another."""
        if self.unsure is not None and (self.unsure == 1).all():
            return True
        single = self.evidence.shape[1] == 1
        return bool((self.evidence == (self.evidence[0] if single else self.evidence[:, :1])).all())

    def of_first(self, guess: Floats | float) -> Floats:
        """(cells): the probability of the first option, given its chance in a guess."""
        whole = np.logaddexp.reduce(self.evidence, axis=1)
        answers = np.isfinite(whole)
        unsure = np.where(answers, 0 if self.unsure is None else self.unsure, 1)
        own = np.exp(self.evidence[:, 0] - np.where(answers, whole, 0))
        chances: Floats = (1 - unsure) * own + unsure * guess
        return chances

    def of_cells(self, cells: Ints) -> "Prediction":
        unsure, level = (
            None if each is None else each[cells] for each in (self.unsure, self.level)
        )
        return Prediction(self.evidence[cells], self.graded, unsure, level)

    def same_as(self, other: "Prediction") -> bool:
        if (self.graded, self.evidence.shape) != (other.graded, other.evidence.shape):
            return False
        return all(
            ours is theirs if ours is None or theirs is None else np.allclose(ours, theirs, 0, 1e-9)
            for ours, theirs in [(self.evidence, other.evidence), (self.unsure, other.unsure)]
        )


class Habits(NamedTuple):
    """Each production other than the first option, and what its participant produced before."""

    row: Ints
    option: Ints
    same: Ints
    earlier: Ints


@dataclass(frozen=True)
class Responses:
    """Answers in rows. Participants are numbered from 0, and their rows stand together in order."""

    task: Task
    participant: Ints
    cell: Ints
    answers: Floats
    """(rows, options): how often each option was given. For a value, (rows, 1): the value."""
    cells: int
    side: Floats | None = None
    """(cells): 1 where a bias to yes, or to the first place, favours the first option; else -1."""
    patterns: Ints | None = None
    """(cells, options): a number for each heard change that makes a form, or else -1."""
    sd: Floats | None = None
    """(cells): the spread of participants' accuracies."""
    direction: int = 0
    """The sign that the slope of values on scores must have, if any."""

    @cached_property
    def participants(self) -> int:
        return int(self.participant[-1]) + 1

    @cached_property
    def trials(self) -> Floats:
        return np.ones(len(self.answers)) if self.task == "value" else self.answers.sum(axis=1)

    @cached_property
    def habits(self) -> Habits:
        assert self.patterns is not None
        row, option = np.nonzero(self.answers[:, 1:])
        times = self.answers[row, option + 1].astype(int)
        row, option = np.repeat(row, times), np.repeat(option + 1, times)
        pattern = self.patterns[self.cell[row], option]
        who = self.participant[row]
        kinds, _ = numbered(who, np.where(pattern < 0, -option, pattern))
        return Habits(row, option, _occurrence(kinds), _occurrence(who))

    def guessing(self) -> Prediction:
        """The prediction of a learner that never has an answer."""
        return Prediction(np.zeros((self.cells, self.answers.shape[1])), unsure=np.ones(self.cells))


def _occurrence(keys: Ints) -> Ints:
    """How many earlier entries have the same key."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys), np.int64)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier
