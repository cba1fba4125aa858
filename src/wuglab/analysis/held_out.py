"""Fitting a model of people's answers, and scoring each participant by a fit to the others.

The models have a handful of parameters and are cheap to evaluate at many points at once. So one
call gives every participant's gradient and curvature by finite differences, and Newton's method
needs about five calls. A wide normal prior keeps a parameter finite where the answers say nothing
of it, as of the temperature of a learner whose answers are all lapses.
"""

from functools import cache
from itertools import combinations, product
from typing import NamedTuple, Protocol

import numpy as np

from wuglab.analysis.arrays import Floats, Ints

_DOUBTFUL_NATS = 0.01
"""A step's error is at most about what it costs its participant, times its length."""
_MOST_REFITS = 40
_DIFFERENCE = 1e-3
_CONVERGED_NATS = 1e-4
_LONGEST_STEP = 2.0
_MOST_STEPS = 80


class Parameter(NamedTuple):
    """A real number with a normal prior about 0. The best of its `starts` begins the search."""

    starts: tuple[float, ...]
    prior_sd: float = 4.0


class Model(Protocol):
    participants: int
    parameters: dict[str, Parameter]

    def log_likelihoods(self, points: Floats) -> Floats:
        """(points, 1 or participants, parameters) → (points, participants)."""

    def expected(self, point: Floats) -> Floats:
        """(parameters) → (cells, options): the mean answer, over all participants."""

    def estimates(self, point: Floats) -> dict[str, float]:
        """The parameters in the units that a reader knows."""


class Fitted(NamedTuple):
    """A model at its best parameters."""

    held_out: Floats
    """Each participant's log-likelihood, under the parameters that fit the others best."""
    in_sample: float
    """The log-likelihood of all the answers under the parameters that fit them best."""
    parameters: dict[str, float]
    expected: Floats


class _Expansion(NamedTuple):
    """Each participant's log-likelihood about a point, to second order."""

    point: Floats
    values: Floats  # (participants)
    gradients: Floats  # (participants, parameters)
    hessians: Floats  # (participants, parameters, parameters)


def fit(model: Model) -> Fitted:
    """Maximise the likelihood, and cross-validate by leaving out one participant at a time.

    The fit without a participant is one Newton step from the fit to all. It is a whole new fit for
    those who matter so much that the step is in doubt, as most do in a small group.
    """
    count = model.participants
    precision = np.array([each.prior_sd**-2 for each in model.parameters.values()])
    starts = np.array(list(product(*(each.starts for each in model.parameters.values()))))
    if len(starts) > 1:
        starts = starts[[model.log_likelihoods(starts[:, None]).sum(axis=1).argmax()]]
    best = _maximise(model, _expand(model, starts[0]), np.ones(count), precision)
    gradients = best.gradients.sum(0) - best.gradients - precision * best.point
    steps = _newton_steps(gradients, best.hessians.sum(0) - best.hessians, precision)
    points = best.point + steps
    doubt = abs(steps * best.gradients).sum(axis=1) * abs(steps).max(axis=1)
    refitted: dict[tuple[float, ...], Floats] = {}
    for one in np.argsort(-doubt)[: min(_MOST_REFITS, (doubt > _DOUBTFUL_NATS).sum())]:
        # Participants who answered alike share a refit.
        alike = (best.values[one], *best.gradients[one], *best.hessians[one].flat)
        if alike not in refitted:
            others = 1.0 * (np.arange(count) != one)
            refitted[alike] = _maximise(model, best, others, precision).point
        points[one] = refitted[alike]
    return Fitted(
        model.log_likelihoods(points[None])[0],
        float(best.values.sum()),
        model.estimates(best.point),
        model.expected(best.point),
    )


def by_name(model: Model, points: Floats, participant: Ints) -> dict[str, Floats]:
    """Each parameter as (points, 1) or, where participants have their own, as (points, rows)."""
    spread = points if points.shape[1] == 1 else points[:, participant]
    return {name: spread[..., at] for at, name in enumerate(model.parameters)}


def _maximise(model: Model, here: _Expansion, weights: Floats, precision: Floats) -> _Expansion:
    def height(at: _Expansion) -> float:
        return float(at.values @ weights - at.point**2 @ precision / 2)

    stride = 1.0
    for _ in range(_MOST_STEPS):
        gradient = weights @ here.gradients - precision * here.point
        hessian = np.einsum("i,ijk->jk", weights, here.hessians)
        step = stride * _newton_steps(gradient, hessian, precision)
        if gradient @ step < 2 * _CONVERGED_NATS:
            break
        there = _expand(model, here.point + step)
        if height(there) > height(here):
            here, stride = there, min(1.0, 2 * stride)
        else:
            stride /= 4
    return here


def _newton_steps(gradients: Floats, hessians: Floats, precision: Floats) -> Floats:
    """Newton's steps, turned uphill where the surface is not concave, and capped in length."""
    curvatures, axes = np.linalg.eigh(np.diag(precision) - hessians)
    along = np.einsum("...jk,...j->...k", axes, gradients)
    along = along / np.maximum(abs(curvatures), precision.min())
    steps: Floats = np.einsum("...jk,...k->...j", axes, along.clip(-_LONGEST_STEP, _LONGEST_STEP))
    return steps


def _expand(model: Model, point: Floats) -> _Expansion:
    size = len(point)
    offsets, to_gradient, to_hessian = _stencil(size)
    values = model.log_likelihoods((point + offsets)[:, None]).T
    changes = values - values[:, :1]
    hessians = (changes @ to_hessian).reshape(-1, size, size)
    return _Expansion(point, values[:, 0], changes @ to_gradient, hessians)


@cache
def _stencil(size: int) -> tuple[Floats, Floats, Floats]:
    """Offsets, the first of them 0, and the weights that turn changes there into derivatives."""
    unit, pairs = np.eye(size), list(combinations(range(size), 2))
    offsets = np.vstack([np.zeros(size), unit, -unit, *(unit[i] + unit[j] for i, j in pairs)])
    gradient, hessian = np.zeros((len(offsets), size)), np.zeros((len(offsets), size, size))
    for i in range(size):
        gradient[[1 + i, 1 + size + i], i] = 0.5, -0.5
        hessian[[1 + i, 1 + size + i], i, i] = 1
    for at, (i, j) in enumerate(pairs, 1 + 2 * size):
        hessian[[at, 1 + i, 1 + j], i, j] = hessian[[at, 1 + i, 1 + j], j, i] = 1, -1, -1
    flat = hessian.reshape(len(offsets), -1)
    return offsets * _DIFFERENCE, gradient / _DIFFERENCE, flat / _DIFFERENCE**2
