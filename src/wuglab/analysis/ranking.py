"""Which learner predicts people best, and whether that is clear. Arrays in, a verdict out."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from wuglab.analysis.arrays import Floats
from wuglab.analysis.ceiling import Grouping, gain
from wuglab.analysis.held_out import Fitted, fit
from wuglab.analysis.likelihoods import model_of
from wuglab.analysis.responses import Prediction, Responses

Verdict = Literal["winner", "tie", "chance", "misfit", "too few"]

LEAST_PARTICIPANTS = 6
"""Fewer may all favour one learner by luck: five do so once in 16 studies."""
LEAST_NATS = 2.0
"""Learners that predict nearly alike differ by little, but with a still smaller standard error."""
MISFIT = (2.0, 0.1)
"""A leader misfits if it misses more than so many nats, and this share of what can be predicted."""
LEAN = (1.0, 0.03)
"""The same for one departure that all conditions share, which luck gives much less often."""


class Standing(NamedTuple):
    """A learner's held-out log-likelihood, beside the best learner's and beside guessing."""

    learner: str
    log_likelihood: float
    difference: float
    """Its log-likelihood minus the best learner's."""
    se: float
    """Of the difference: √n times its standard deviation over the n participants."""
    over_chance: float
    over_chance_se: float
    fitted: Fitted

    @property
    def parameters(self) -> dict[str, float]:
        return self.fitted.parameters


@dataclass(frozen=True)
class Ranking:
    """The learners, best first, and what may be said of them."""

    verdict: Verdict
    """`chance` if the best is not clearly ahead of guessing; `misfit` if it alone leads, but
    people plainly depart from it."""
    learners: list[Standing]
    leaders: list[str]
    """The best learner, and all that are not clearly behind it."""
    alike: list[list[str]]
    """Learners that predict the same in every cell."""
    guessing: Fitted
    misfit: float
    """What the others' means add to the log-likelihood of a sole leader; otherwise 0."""

    @property
    def winner(self) -> str | None:
        return self.leaders[0] if self.verdict == "winner" else None

    @property
    def tied(self) -> list[str]:
        return [] if self.winner else self.leaders


def rank(
    responses: Responses, predictions: Mapping[str, Prediction], conditions: Grouping | None = None
) -> Ranking:
    """Fit each learner to people's answers, and compare them on held-out participants.

    One learner is clearly ahead of another if it leads by 2 nats, and by the standard errors that
    leave 2.5% in the tail of Student's t with n - 1 degrees of freedom. A winner is clearly ahead
    of every other learner and of guessing, and does not misfit the `conditions`.
    """
    guessing = fit(model_of(responses, responses.guessing()))
    alike = _alike(predictions)
    fitted: dict[str, Fitted] = {}
    for names in alike:
        fitted |= dict.fromkeys(names, _fit(responses, predictions[names[0]], guessing))
    order = sorted(predictions, key=lambda name: -fitted[name].held_out.sum())
    best = fitted[order[0]]
    learners = [
        Standing(
            name,
            float(fitted[name].held_out.sum()),
            *_total(fitted[name].held_out - best.held_out),
            *_total(fitted[name].held_out - guessing.held_out),
            fitted[name],
        )
        for name in order
    ]
    enough = responses.participants >= LEAST_PARTICIPANTS
    errors = float(stdtrit(responses.participants - 1, 0.975))

    def is_clear(lead: float, se: float) -> bool:
        return enough and lead > LEAST_NATS and lead > errors * se

    leaders = [each.learner for each in learners if not is_clear(-each.difference, each.se)]
    explained, misfit = learners[0].over_chance, 0.0
    verdict: Verdict = "tie"
    if not is_clear(explained, learners[0].over_chance_se):
        verdict = "chance" if enough else "too few"
    elif len(leaders) == 1:
        verdict = "winner"
        checks = [(conditions, MISFIT), (conditions.pooled(), LEAN)] if conditions else []
        for grouping, (nats, share) in checks:
            missed = gain(responses, best, [grouping], first_only=True)
            misfit = max(misfit, missed)
            if missed > max(nats, share * (explained + missed)):
                verdict = "misfit"
    return Ranking(verdict, learners, leaders, [n for n in alike if len(n) > 1], guessing, misfit)


def rank_choices(
    predictions: Mapping[str, ArrayLike],
    participant: ArrayLike,
    cell: ArrayLike,
    chosen: ArrayLike,
    trials: ArrayLike,
    graded: Collection[str] = (),
) -> Ranking:
    """`rank` for counted choices, given each learner's probability of the rule in each cell.

    A row says how often, of so many `trials`, a participant has `chosen` the rule in a cell.

    >>> predictions = {"step": [1.0, 0.5], "always": [1.0, 1.0]}
    >>> chosen = [11, 10, 12, 9, 11, 10, 11, 12] + [6, 5, 7, 6, 4, 8, 6, 5]
    >>> rank_choices(predictions, range(16), [0] * 8 + [1] * 8, chosen, [12] * 16).winner
    'step'
    """
    who = np.unique(np.asarray(participant), return_inverse=True)[1]
    order, firsts = np.argsort(who, kind="stable"), np.asarray(chosen, float)
    answers = np.column_stack([firsts, np.asarray(trials) - firsts])[order]
    given = {
        name: Prediction.of_probabilities(p, name in graded) for name, p in predictions.items()
    }
    cells = len(next(iter(given.values())).evidence)
    responses = Responses("choice", who[order], np.asarray(cell)[order], answers, cells)
    return rank(responses, given, Grouping(np.arange(cells)))


def _fit(responses: Responses, prediction: Prediction, guessing: Fitted) -> Fitted:
    fitted = fit(model_of(responses, prediction))
    return guessing if responses.direction * fitted.parameters.get("slope", 0) < 0 else fitted


def _total(differences: Floats) -> tuple[float, float]:
    count = len(differences)
    sd = float(differences.std(ddof=1)) if count > 1 else math.nan
    return float(differences.sum()), math.sqrt(count) * sd


def _alike(predictions: Mapping[str, Prediction]) -> Sequence[list[str]]:
    groups: list[list[str]] = []
    for name, prediction in predictions.items():
        if same := [names for names in groups if prediction.same_as(predictions[names[0]])]:
            same[0].append(name)
        else:
            groups.append([name])
    return groups
