"""How a learner's prediction becomes the chance of each answer, in the mean over participants.

    p = lapse × guess + (1 - lapse) × softmax(evidence / temperature)

Only a graded learner has a temperature and, in a judgement, a criterion. A guess between two
options is even. A guessed production is any heard change alike, the bare stem or another form, in
fitted shares; slips give the last two as well, whatever the learner knows. A bias to yes, or to
the first of two places, shifts the log odds.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from wuglab.analysis.arrays import Floats, Ints, numbered
from wuglab.analysis.held_out import Parameter
from wuglab.analysis.responses import BARE, OTHER, Prediction, Responses

_IMPOSSIBLE = 1e9
"""Stands for infinite evidence, which no temperature softens."""
_UNHEARD = {"other": OTHER, "bare": BARE}
_UNSEEN_LOG_ODDS = -14.0


class AnswerModel:
    """The chances of each answer. Cells that it cannot tell apart are computed once, as a kind."""

    def __init__(self, responses: Responses, prediction: Prediction) -> None:
        cells, judged = responses.cells, responses.task == "judgement"
        self.parameters = {"lapse": Parameter((-1.0, 2.0))}
        evidence, unsure, level = prediction.evidence, prediction.unsure, np.zeros(cells)
        unsure = np.zeros(cells) if unsure is None else unsure
        self._scale, self._centre = 1.0, 0.0
        if prediction.graded and judged:
            evidence, level = self._judged(evidence, prediction.level)
        else:
            unsure = np.where(np.isneginf(evidence).all(axis=1), 1.0, unsure)
            evidence = self._relative(evidence, prediction.graded)
        if prediction.graded:
            self.parameters["temperature"] = Parameter((-2.0, 0.0, 2.0), 3.0)
        side = np.zeros(cells) if responses.side is None else responses.side
        # If the rule's item always stood in one place, a bias to that place would be the rule.
        if judged or np.ptp(side):
            self.parameters["bias"] = Parameter((0.0,))
        heard = np.ones(evidence.shape, bool)
        self._produced = responses.patterns is not None
        if responses.patterns is not None:
            heard = responses.patterns >= 0
            self._add_guesses(responses.answers.sum(axis=0))
        self.kind, rows = numbered(evidence, unsure, level, side, heard)
        self._evidence, self._unsure, self._level = evidence[rows], unsure[rows], level[rows]
        self._side, self._heard = side[rows], heard[rows]

    def _relative(self, evidence: Floats, graded: bool) -> Floats:
        evidence = evidence.clip(-1e300, 1e300)
        behind = evidence.max(axis=1, keepdims=True) - evidence
        if graded and (finite := behind[(behind > 0) & (behind < 1e299)]).size:
            self._scale = float(np.median(finite))
        relative: Floats = -np.minimum(behind, _IMPOSSIBLE * self._scale) / self._scale
        return relative

    def _judged(self, evidence: Floats, level: Floats | None) -> tuple[Floats, Floats]:
        scores = evidence[:, 0]
        level = np.zeros(len(scores)) if level is None else level - level.mean()
        if (finite := np.isfinite(scores)).any():
            self._centre = float(np.median(scores[finite]))
            self._scale = float(np.mean(abs(scores[finite] - self._centre))) or 1.0
        self.parameters["criterion"] = Parameter((-1.0, 0.0, 1.0))
        if level.any():
            self.parameters["adaptation"] = Parameter((-2.0, 2.0))
        standard = ((scores - self._centre) / self._scale).clip(-_IMPOSSIBLE, _IMPOSSIBLE)
        return np.column_stack([standard, np.zeros(len(scores))]), level / self._scale

    def _add_guesses(self, given: Floats) -> None:
        for name, at in _UNHEARD.items():
            if given[at]:
                self.parameters |= {name: Parameter((-1.0,)), f"{name}_slips": Parameter((-3.0,))}

    def chances(self, values: Mapping[str, Floats], kind: Ints) -> Floats:
        """Parameters of (points, 1 or rows), and each row's kind → (points, rows, options)."""
        each = {name: value[..., None] for name, value in values.items()}
        evidence = self._evidence[kind]
        if "criterion" in each:
            moved = expit(each.get("adaptation", 0.0)) * self._level[kind, None]
            evidence = evidence - (each["criterion"] + moved) * [1, 0]
        if "temperature" in each:
            evidence = evidence * np.exp(-each["temperature"])
            evidence -= evidence.max(axis=-1, keepdims=True)
        weights, unsure = np.exp(evidence), self._unsure[kind, None]
        lapse = expit(each["lapse"])
        own = (1 - lapse) * (1 - unsure) / weights.sum(axis=-1, keepdims=True) * weights
        guess = self._guessed(each, kind) if self._produced else 0.5
        chances: Floats = own + (lapse + (1 - lapse) * unsure) * guess
        for name, at in _UNHEARD.items():
            if name in each:
                chances[..., at] += np.exp(values[f"{name}_slips"])
        if "bias" in each:
            chances[..., 0] *= np.exp(values["bias"] * self._side[kind])
        chances /= chances.sum(axis=-1, keepdims=True)
        return chances

    def _guessed(self, each: Mapping[str, Floats], kind: Ints) -> Floats:
        heard = self._heard[kind]
        weights, option = heard / heard.sum(axis=1, keepdims=True), np.arange(heard.shape[1])
        for name, at in _UNHEARD.items():
            weights = weights + np.exp(each.get(name, _UNSEEN_LOG_ODDS)) * (option == at)
        shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
        return shares

    def expected(self, values: Mapping[str, float]) -> Floats:
        """(cells, options)."""
        shaped = {name: np.full((1, 1), value) for name, value in values.items()}
        of_kinds: Floats = self.chances(shaped, np.arange(len(self._evidence)))[0]
        return of_kinds[self.kind]

    def estimates(self, values: Mapping[str, float]) -> dict[str, float]:
        """Shares from 0 to 1; the temperature and the criterion in the learner's own units."""
        shares = ("lapse", "adaptation")
        known = {name: float(expit(values[name])) for name in shares if name in values}
        for names in (_UNHEARD, [f"{name}_slips" for name in _UNHEARD]):
            odds = {name: np.exp(values[name]) for name in names if name in values}
            known |= {name: float(each / (1 + sum(odds.values()))) for name, each in odds.items()}
        if not self._produced and not self._evidence.any():
            return {"bias": float(values["bias"])} if "bias" in values else {}
        if "temperature" in values:
            known["temperature"] = float(self._scale * np.exp(values["temperature"]))
        if "criterion" in values:
            known["criterion"] = float(self._centre + self._scale * values["criterion"])
        return known | ({"bias": float(values["bias"])} if "bias" in values else {})
