"""Which curves could have given a series' points: a posterior over steps and smooth falls.

A point is bottom + size × curve(exceptions) + normal noise, where each curve goes from 1 to 0.
The bottom and the size are integrated out, and the curves and noise levels are listed. A posterior
does not depend on why its points were chosen, so it can both steer a search and judge its result.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr, softmax

from wuglab.analysis.arrays import Floats, Ints

_CANDIDATES = 241
_SCALES = 1 / np.array([128, 64, 45, 32, 22, 16, 11, 8, 5.6, 4, 2, 0.5])
"""Of the logistic curves, as shares of the range. The widest is all but a straight line."""
MIDPOINT_GAP = 1 / 120
_INSIDE = np.linspace(0, 1, round(1 / MIDPOINT_GAP) + 1)
_OUTSIDE = np.linspace(0.05, 0.5, 10)
_MIDPOINTS = np.concatenate([-_OUTSIDE[::-1], _INSIDE, 1 + _OUTSIDE])
"""A midpoint outside the range gives a curve like an exponential."""
_STEPS_AT_THRESHOLD = {1: 0.1, **{tenths / 10: 0.1 / 9 for tenths in range(1, 10)}}
_STEPS_ANYWHERE = {1: 0.15, 0.7: 0.05}
"""A step's share of the fall, the rest being a straight line → its prior probability."""
_SMOOTH, _FLAT = 0.5, 0.1
_SIZE_SD = 0.35
"""The size of a fall is half-normal."""
_NOISES = np.geomspace(0.002, 0.25, 12)[:, None]


class Points(NamedTuple):
    """A series' mean at each number of exceptions, ascending."""

    x: Ints
    y: Floats
    weight: Floats
    """The data sets behind each mean."""
    scatter: float
    """Their sum of squares about the means."""


class Curves(NamedTuple):
    """Every curve that is considered. Arrays are (curves,), but for the first three."""

    x: Ints
    heights: Floats
    """(curves, x), as are their squares."""
    squared: Floats
    prior: Floats
    halfway: Floats
    """The exceptions at which a curve has fallen by half."""
    scale: Floats
    """A logistic curve's, in exceptions; 0 for a step."""
    step_after: Ints
    """The last count before a step; -1 for a logistic curve."""
    step_share: Floats
    """The share of the fall that is a step."""


class Posterior(NamedTuple):
    """Arrays are (noise levels, curves). All but `flat` suppose that there is a fall."""

    curves: Curves
    points: Points
    joint: Floats
    size: Floats
    size_variance: Floats
    mean_height: Floats
    """(curves,): over the points."""
    flat: float
    """The probability of no fall."""

    @property
    def weights(self) -> Floats:
        """Each curve's probability."""
        total: Floats = self.joint.sum(0)
        return total

    def step_between(self, low: int, high: int) -> float:
        """The probability of a step between two counts."""
        after = self.curves.step_after
        return float(self.weights[(low <= after) & (after < high)].sum())

    def falls_by(self, size: float) -> float:
        """The probability of a fall of at least some size."""
        sd = np.sqrt(self.size_variance)
        larger = ndtr((self.size - size) / sd) / np.maximum(ndtr(self.size / sd), 1e-300)
        return (1 - self.flat) * float((self.joint * larger).sum())

    def quantiles(self, values: Floats, *levels: float) -> Floats:
        """Of something that each curve has, such as its halfway point."""
        order = np.argsort(values, kind="stable")
        found: Floats = values[order][np.searchsorted(self.weights[order].cumsum(), levels)]
        return found

    def information(self) -> Floats:
        """For each count, the variance of the halfway point h that a result y there would explain.

        That is cov(h, y)² / var(y), over the posterior.
        """
        curves, mean, weight = self.curves, self.mean_height, self.points.weight
        halfway = curves.halfway - self.weights @ curves.halfway
        sizes = (self.joint * self.size).sum(0)
        squares = (self.joint * (self.size**2 + self.size_variance)).sum(0)
        # About the mean of the points, a curve predicts size × (height − mean height).
        factors = np.array([sizes, sizes * halfway, squares * mean])
        first, covariance, cross = factors @ curves.heights - (factors @ mean)[:, None]
        second = squares @ curves.squared - 2 * cross - squares @ mean**2
        noise = (self.joint * _NOISES**2).sum() * (1 / weight.mean() + 1 / weight.sum())
        explained: Floats = covariance**2 / (second - first**2 + noise)
        return explained


def candidates(low: int, high: int, tolerated: int | None) -> Ints:
    """The counts that a search chooses from: evenly spaced, and the two around the threshold."""
    even = np.linspace(low, high, _CANDIDATES).round().astype(np.int64)
    return np.union1d(even, [low] if tolerated is None else [tolerated, tolerated + 1])


def posterior(points: Points, tolerated: int | None) -> Posterior:
    """`tolerated` is the last count within the threshold, if the points lie on both its sides."""
    x, y, weight, scatter = points
    counts = np.union1d(candidates(x[0], x[-1], tolerated), x)
    curves = _curves(tuple(counts.tolist()), tolerated)
    heights = curves.heights[:, np.searchsorted(counts, x)]
    mean_height = heights @ weight / weight.sum()
    heights, y = heights - mean_height[:, None], y - y @ weight / weight.sum()
    variance = 1 / (heights**2 @ weight / _NOISES**2 + 1 / _SIZE_SD**2)
    size = variance * (heights @ (weight * y)) / _NOISES**2
    # Log marginal likelihoods: of a flat line, and what each curve adds to that.
    flat = -(weight.sum() - 1) * np.log(_NOISES) - (weight @ y**2 + scatter) / (2 * _NOISES**2)
    z = size / np.sqrt(variance)
    gain = z**2 / 2 + log_ndtr(z) + np.log(2 * np.sqrt(variance) / _SIZE_SD)
    falling = flat + gain + np.log(curves.prior)
    no_fall = softmax(np.hstack([flat + np.log(_FLAT), falling]))[:, 0].sum()
    return Posterior(curves, points, softmax(falling), size, variance, mean_height, float(no_fall))


@lru_cache(maxsize=12)
def _curves(counts: tuple[int, ...], tolerated: int | None) -> Curves:
    x = np.array(counts, np.int64)
    span = x[-1] - x[0]
    along = (x - x[0]) / span
    steps = [(x[:-1], share, p * np.diff(along)) for share, p in _STEPS_ANYWHERE.items()]
    if tolerated is not None:
        at = np.array([tolerated])
        steps += [(at, share, np.array([p])) for share, p in _STEPS_AT_THRESHOLD.items()]
    stepped = [share * (x <= at[:, None]) + (1 - share) * (1 - along) for at, share, _ in steps]

    midpoint, scale = (a.ravel() for a in np.meshgrid(_MIDPOINTS, _SCALES))
    # A curve steeper than half a count is a step, and one far outside the range is a mere tail.
    kept = (scale * span >= 0.5) & (np.abs(midpoint - 0.5) <= 0.5 + 3 * scale)
    midpoint, scale = midpoint[kept], scale[kept]
    smooth = expit((midpoint[:, None] - along) / scale[:, None])
    smooth = (smooth - smooth[:, -1:]) / (smooth[:, :1] - smooth[:, -1:])

    heights = np.vstack([*stepped, smooth])
    after = np.concatenate([at for at, _, _ in steps])
    past = (heights <= 0.5).argmax(1)
    above, below = (heights[np.arange(len(past)), at] for at in (past - 1, past))
    return Curves(
        x,
        heights,
        heights**2,
        np.concatenate([*(p for _, _, p in steps), np.full(len(scale), _SMOOTH / len(scale))]),
        x[past - 1] + (x[past] - x[past - 1]) * (above - 0.5) / (above - below),
        np.concatenate([np.zeros(len(after)), scale * span]),
        np.concatenate([after, np.full(len(scale), -1)]),
        np.concatenate([*(np.full(len(at), share) for at, share, _ in steps), 0 * scale]),
    )
