"""How well a participant can be predicted at all: by the best learner, and by the other people.

Where the others departed from the learner, in the same condition or on the same item, this
participant may too. Each such correction is the others' mean departure, shrunk by empirical Bayes:
by (n - 1) τ² / ((n - 1) τ² + σ²), where τ² is what two participants' departures share, and σ² what
they do not. If the learner is right, τ² is near 0 and the ceiling is the learner's own score.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wuglab.analysis.arrays import Floats, Ints, numbered, totals
from wuglab.analysis.held_out import Fitted, fit
from wuglab.analysis.likelihoods import model_of
from wuglab.analysis.responses import BARE, Prediction, Responses


class Grouping(NamedTuple):
    """Cells in which people may depart from a learner alike."""

    labels: Ints
    within: bool = False
    """Whether a participant's mean departure is set aside, as a bias of their own."""
    items: Ints | None = None
    """The labels that remain if conditions are not told apart. By default, one for all."""

    def pooled(self) -> "Grouping":
        return Grouping(0 * self.labels if self.items is None else self.items, self.within)


def gain(
    responses: Responses, best: Fitted, groupings: Sequence[Grouping], first_only: bool = False
) -> float:
    """The held-out log-likelihood that the other participants' answers add to a learner's.

    With `first_only`, they tell how often the first option is given, and not what is given instead.
    """
    expected = start = best.expected[responses.cell]
    for grouping in groupings:
        expected = expected + _corrections(responses, expected, grouping)
    if first_only and responses.task == "production":
        first = expected[:, :1].clip(0, 1)
        expected = np.hstack(
            [first, start[:, 1:] / start[:, 1:].sum(axis=1)[:, None] * (1 - first)]
        )
    if np.allclose(expected, start, 0, 1e-3 * responses.answers.std()):
        return 0.0
    if responses.task == "value":
        left = replace(responses, answers=responses.answers - expected)
        corrected = model_of(left, left.guessing())
    else:
        of_cells = {name: getattr(responses, name) for name in ("side", "patterns", "sd")}
        of_rows = {name: v[responses.cell] for name, v in of_cells.items() if v is not None}
        apart = replace(responses, cell=np.arange(len(start)), cells=len(start), **of_rows)
        with np.errstate(divide="ignore"):
            evidence = np.log(np.maximum(expected, start / 10) * (start > 0))
        corrected = model_of(apart, Prediction(evidence))
    return max(0.0, float(fit(corrected).held_out.sum() - best.held_out.sum()))


def _corrections(responses: Responses, expected: Floats, grouping: Grouping) -> Floats:
    """(rows, options). A unit is one participant's answers under one label."""
    labels = grouping.labels[responses.cell]
    unit, rows = numbered(responses.participant, labels)
    who, label = responses.participant[rows], np.unique(labels[rows], return_inverse=True)[1]
    trials = responses.trials[:, None]
    departures = totals(unit, responses.answers - trials * expected, len(rows))
    departures /= totals(unit, trials, len(rows))
    if grouping.within:
        units = np.bincount(who)[:, None]
        departures -= (totals(who, departures, len(units)) / units * (units > 1))[who]
    others = np.bincount(label)[label, None] - 1
    theirs = totals(label, departures, label.max() + 1)[label] - departures
    moments = np.array(
        [(departures * theirs).sum(axis=0) / max(others.sum(), 1), (departures**2).mean(axis=0)]
    )
    if (rarer := moments[:, BARE + 1 :]).size:
        # The rarer changes stand in no meaningful order, so they share one estimate.
        rarer[:] = rarer.mean(axis=1, keepdims=True)
    shared = np.maximum(moments[0], 0)
    own = np.maximum(moments[1] - shared, 1e-12)
    corrections: Floats = (theirs * shared / (others * shared + own))[unit]
    return corrections
