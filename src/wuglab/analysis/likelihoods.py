"""The likelihood of each participant's answers, which are not independent of one another."""

import math
from functools import cache

import numpy as np
from scipy.special import expit

from wuglab.analysis.answer_model import AnswerModel
from wuglab.analysis.arrays import Floats, Ints, numbered, totals
from wuglab.analysis.held_out import Model, Parameter, by_name
from wuglab.analysis.responses import Prediction, Responses

_WIDEST_Z = 6.5
_MOST_NODES = 400
_FLOATS_AT_ONCE = 1 << 20
_LEAST_VARIANCE = 1e-6
_LOG_2PI = math.log(2 * math.pi)


def attenuation(spread: Floats | float) -> Floats:
    """k = √(1 + 0.346 spread²). Over a normal z, expit(k x + spread z) has a mean near expit(x)."""
    return np.asarray(np.sqrt(1 + 0.346 * spread**2))


def model_of(responses: Responses, prediction: Prediction) -> Model:
    if responses.task == "value":
        return Values(responses, prediction)
    return (Accuracies if responses.task == "accuracy" else CountedAnswers)(responses, prediction)


def _starts(participant: Ints) -> Ints:
    return np.flatnonzero(np.diff(participant, prepend=-1))


@cache
def _nodes(each_side: int) -> tuple[Floats, Floats]:
    """A grid of z, and its weights under the standard normal."""
    z = np.linspace(-_WIDEST_Z, _WIDEST_Z, 2 * each_side + 1)
    weights = np.exp(-(z**2) / 2)
    return z, weights / weights.sum()


class CountedAnswers:
    """Choices, judgements and productions: a logistic model with a normal participant effect.

    The log odds of the first option are logit(p) √(1 + 0.346 spread²) + spread z, so that its mean
    over participants stays near p however widely they differ. z is integrated on a grid. A
    participant's other productions come from a Pólya urn, since people repeat their own forms.
    """

    def __init__(self, responses: Responses, prediction: Prediction) -> None:
        self._responses, self._answers = responses, AnswerModel(responses, prediction)
        self.participants = responses.participants
        self.parameters = self._answers.parameters | {"spread": Parameter((0.7,))}
        kind = self._answers.kind[responses.cell]
        self._merged, rows = numbered(responses.participant, kind)
        self._participant, self._kind = responses.participant[rows], kind[rows]
        self._firsts = np.bincount(self._merged, responses.answers[:, 0])
        self._trials = np.bincount(self._merged, responses.trials)
        self._starts = _starts(self._participant)
        self._most_trials = float(np.add.reduceat(self._trials, self._starts).max())
        self._kinds = np.arange(self._answers.kind.max() + 1)
        # Participants who have one row each often have the same one, which is integrated once.
        self._twin, self._distinct = np.arange(self.participants), np.arange(len(rows))
        if len(rows) == self.participants:
            self._twin, self._distinct = numbered(self._kind, self._firsts, self._trials)
        if responses.patterns is not None and len(responses.habits.row):
            self.parameters["habit"] = Parameter((-1.0,))

    def log_likelihoods(self, points: Floats) -> Floats:
        widest = float(abs(points[..., list(self.parameters).index("spread")]).max())
        # Nodes as close as the narrowest posterior is wide make the error about 1e-7.
        gap = min(0.8, 1.1 / math.sqrt(1 + widest**2 * (self._most_trials + 4) / 4))
        z, weights = _nodes(min(math.ceil(_WIDEST_Z / gap), _MOST_NODES))
        size = len(self._kind) * (len(z) + self._responses.answers.shape[1])
        step = max(1, _FLOATS_AT_ONCE // size)
        parts = (points[at : at + step] for at in range(0, len(points), step))
        return np.concatenate([self._integrated(part, z, weights) for part in parts])

    def _integrated(self, points: Floats, z: Floats, weights: Floats) -> Floats:
        values = by_name(self, points, self._participant)
        # What participants share is computed for each kind of cell, and not for each row.
        shared = points.shape[1] == 1
        kinds, row = (self._kinds, self._kind) if shared else (self._kind, slice(None))
        once = self._distinct if shared else slice(None)
        kind = self._kind[once] if shared else once
        chances = self._answers.chances(values, kinds)
        rest, spread = chances[..., 1:].sum(axis=-1), values["spread"]
        mean = np.log(chances[..., 0] / rest) * attenuation(spread)
        log_odds = mean[..., None] + spread[..., None] * z  # (points, kinds, nodes)
        log_rest = -np.maximum(log_odds, 0) - np.log1p(np.exp(-abs(log_odds)))
        logs = self._firsts[once, None] * log_odds[:, kind]
        logs += self._trials[once, None] * log_rest[:, kind]
        if len(self._starts) < len(self._kind):
            logs = np.add.reduceat(logs, self._starts, axis=1)
        peak = logs.max(axis=-1)
        total: Floats = peak + np.log(np.exp(logs - peak[..., None]) @ weights)
        total = total[:, self._twin] if shared else total
        if "habit" in values:
            total += self._habitual(points, (chances / rest[..., None])[:, row])
        return total

    def _habitual(self, points: Floats, chances: Floats) -> Floats:
        habits = self._responses.habits
        who = self._responses.participant[habits.row]
        pull = np.exp(by_name(self, points, who)["habit"])
        own = chances[:, self._merged[habits.row], habits.option]
        logs = np.log((own + pull * habits.same) / (1 + pull * habits.earlier))
        return totals(who, logs.T, self.participants).T

    def expected(self, point: Floats) -> Floats:
        return self._answers.expected(dict(zip(self.parameters, point, strict=True)))

    def estimates(self, point: Floats) -> dict[str, float]:
        values = dict(zip(self.parameters, point.tolist(), strict=True))
        habit = {"habit": float(expit(values["habit"]))} if "habit" in values else {}
        return self._answers.estimates(values) | {"spread": abs(values["spread"])} | habit


class Values:
    """Ratings and looking times: a line on the learner's score, with a normal participant effect.

    An impossible item counts as one standard deviation below the lowest other score.
    """

    def __init__(self, responses: Responses, prediction: Prediction) -> None:
        self.participants, self._responses = responses.participants, responses
        given = responses.answers[:, 0]
        self._mean, self._sd = float(given.mean()), float(given.std()) or 1.0
        self._given = (given - self._mean) / self._sd
        self._starts, self._trials = (
            _starts(responses.participant),
            np.bincount(responses.participant),
        )
        scores = prediction.evidence[:, 0]
        finite = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
        margin = float(finite.std()) or 1.0
        scores = scores.clip(finite.min() - margin, finite.max() + margin)
        self._centre, self._scale = float(scores.mean()), float(scores.std())
        self.parameters = {
            "intercept": Parameter((0.0,), 10.0),
            "noise": Parameter((-1.5, -0.3), 10.0),
            "spread": Parameter((0.7,), 10.0),
        }
        if self._scale <= 1e-9 * abs(self._centre):
            return
        self._scores = (scores - self._centre) / self._scale
        self.parameters["slope"] = Parameter((-0.5, -0.1, 0.1, 0.5), 10.0)
        if prediction.level is not None and np.ptp(prediction.level):
            self._level = (prediction.level - prediction.level.mean()) / self._scale
            self.parameters["adaptation"] = Parameter((-2.0, 2.0))

    def _line(self, values: dict[str, Floats], cell: Ints) -> Floats:
        if "slope" not in values:
            return values["intercept"] + np.zeros(len(cell))
        moved = expit(values["adaptation"]) * self._level[cell] if "adaptation" in values else 0
        return values["intercept"] + values["slope"] * (self._scores[cell] - moved)

    def log_likelihoods(self, points: Floats) -> Floats:
        responses, trials = self._responses, self._trials
        line = self._line(by_name(self, points, responses.participant), responses.cell)
        errors = self._given - line
        sums, squares = (np.add.reduceat(errors**n, self._starts, axis=1) for n in (1, 2))
        own = by_name(self, points, np.arange(self.participants))
        noise = np.exp(2 * own["noise"]) + _LEAST_VARIANCE
        of_sum = noise + trials * own["spread"] ** 2
        distance = (squares - sums**2 / trials) / noise + sums**2 / trials / of_sum
        volume = (trials - 1) * np.log(noise) + np.log(of_sum)
        logs: Floats = -(distance + volume + trials * (_LOG_2PI + 2 * math.log(self._sd))) / 2
        return logs

    def expected(self, point: Floats) -> Floats:
        cells = np.arange(self._responses.cells)
        return self._mean + self._sd * self._line(by_name(self, point[None, None], cells), cells).T

    def estimates(self, point: Floats) -> dict[str, float]:
        values = dict(zip(self.parameters, point.tolist(), strict=True))
        known = {"intercept": self._mean + self._sd * values["intercept"]}
        if "slope" in values:
            known["slope"] = values["slope"] * self._sd / self._scale
            known["intercept"] -= known["slope"] * self._centre
        if "adaptation" in values:
            known["adaptation"] = float(expit(values["adaptation"]))
        spread, noise = abs(values["spread"]), math.exp(values["noise"])
        return known | {"spread": self._sd * spread, "noise": self._sd * noise}


class Accuracies:
    """One accuracy for each participant: normal about the mean answer, with a known spread."""

    def __init__(self, responses: Responses, prediction: Prediction) -> None:
        self._responses, self._answers = responses, AnswerModel(responses, prediction)
        self.participants, self.parameters = responses.participants, self._answers.parameters

    def log_likelihoods(self, points: Floats) -> Floats:
        responses = self._responses
        assert responses.sd is not None
        values = by_name(self, points, responses.participant)
        mean = self._answers.chances(values, self._answers.kind[responses.cell])[..., 0]
        sd = responses.sd[responses.cell]
        logs: Floats = -(((responses.answers[:, 0] - mean) / sd) ** 2 + _LOG_2PI) / 2 - np.log(sd)
        return logs

    def expected(self, point: Floats) -> Floats:
        return self._answers.expected(dict(zip(self.parameters, point, strict=True)))

    def estimates(self, point: Floats) -> dict[str, float]:
        return self._answers.estimates(dict(zip(self.parameters, point.tolist(), strict=True)))
