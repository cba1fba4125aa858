"""Least-squares lines, steps and logistic curves, fitted to many series at once.

A fit to the mean at each x, weighted by its points, is the fit to the points themselves. Their
scatter about those means is added to every residual sum of squares (RSS).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtri

from wuglab.analysis.arrays import Floats

_MEANS_PER_BATCH = 4000
_GRIDS = ((33, 8), (13, 8), (17, 7))
"""How many midpoints and scales each round of the search for a logistic curve tries."""
_NEWTON_STEPS = 5
_STRIDES = np.array([0, 0.03, 0.15, 0.5, 1])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RIM = np.hstack(
    [r * np.array([np.cos(_ANGLES), np.sin(_ANGLES)]) for r in (0.8, 0.93, 0.99, 1.05)]
)


class Means(NamedTuple):
    """Series with equally many means. Each array is (series, means)."""

    x: Floats
    y: Floats
    weight: Floats
    within: Floats
    """The sum of squares of each mean's points about it."""

    @property
    def scatter(self) -> Floats:
        total: Floats = self.within.sum(1)
        return total

    def take(self, rows: NDArray[Any]) -> "Means":
        return Means(*(array[rows] for array in self))

    def centred(self) -> tuple[Floats, Floats, Floats]:
        """The mean of y, the deviations from it, and the RSS of a flat line."""
        mean = np.average(self.y, axis=1, weights=self.weight)
        deviations = self.y - mean[:, None]
        return mean, deviations, (self.weight * deviations**2).sum(1) + self.scatter


class Line(NamedTuple):
    """A line's value at a chosen x, and its slope. The variances are per unit of error variance."""

    value: Floats
    slope: Floats
    value_variance: Floats
    slope_variance: Floats
    rss: Floats
    """About the means alone, without their scatter."""
    robust_variance: Floats
    """Of the value, from each point's own residual: HC2 (MacKinnon & White 1985)."""


class Logistic(NamedTuple):
    """The best curve from `start` (far left) to `end` (far right)."""

    midpoint: Floats
    scale: Floats
    start: Floats
    end: Floats
    rss: Floats
    tried: Floats
    """(3, series, curves): the midpoint, scale and RSS of every curve tried."""


def batches(means: pd.DataFrame, group: str, x: str) -> Iterator[tuple[NDArray[np.intp], Means]]:
    """Cut a table of means, sorted by group, into batches, each with the numbers of its groups."""
    groups, starts, sizes = np.unique(means[group], return_index=True, return_counts=True)
    xs, ys, weights = (means[name].to_numpy(float) for name in (x, "value", "points"))
    scatter = np.nan_to_num(means["variance"].to_numpy(float)) * (weights - 1)
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        step = max(1, _MEANS_PER_BATCH // size)
        for chunk in np.split(alike, range(step, len(alike), step)):
            at = starts[chunk, None] + np.arange(size)
            yield groups[chunk], Means(xs[at], ys[at], weights[at], scatter[at])


def fit_line(batch: Means, chosen: NDArray[np.bool_], at: Floats) -> Line:
    """A line through the chosen means of each series; NaN where there are fewer than two."""
    weight = batch.weight * chosen
    total = np.where(chosen.sum(1) >= 2, weight.sum(1), np.nan)
    x_mean, y_mean = (weight * batch.x).sum(1) / total, (weight * batch.y).sum(1) / total
    dx, dy = batch.x - x_mean[:, None], batch.y - y_mean[:, None]
    spread = (weight * dx**2).sum(1)
    slope = (weight * dx * dy).sum(1) / spread
    misfit, reach = weight * (dy - slope[:, None] * dx) ** 2, at - x_mean
    influence = (1 / total)[:, None] + dx * (reach / spread)[:, None]
    leverage = (1 / total)[:, None] + dx**2 / spread[:, None]
    squares = (misfit + batch.within * chosen) / np.maximum(1 - leverage, 1e-9)
    variances = 1 / total + reach**2 / spread, 1 / spread
    robust = (influence**2 * squares).sum(1)
    return Line(y_mean + slope * reach, slope, *variances, misfit.sum(1), robust)


def fit_steps(batch: Means) -> Floats:
    """(series, gaps): the RSS of two flat levels that meet in each gap between ascending x."""
    _, deviations, flat = batch.centred()
    before = batch.weight.cumsum(1)[:, :-1]
    total = batch.weight.sum(1, keepdims=True)
    excess = (batch.weight * deviations).cumsum(1)[:, :-1]
    explained = excess**2 * total / (before * (total - before))
    rss: Floats = np.maximum(flat[:, None] - explained, 0)
    return rss


def tolerated_rss(best: Floats, df: Floats) -> Floats:
    """The largest RSS inside a 95% profile interval for one parameter."""
    df = np.maximum(df, 1)
    limit: Floats = best * (1 + fdtri(1, df, 0.95) / df) + 1e-12
    return limit


def logistic(x: Any, midpoint: Any, scale: Any, start: Any, end: Any) -> Floats:
    """start + (end − start) / (1 + exp(−(x − midpoint) / scale)), which never overflows."""
    heights: Floats = start + (end - start) * (1 + np.tanh((x - midpoint) / (2 * scale))) / 2
    return heights


def fit_logistic(batch: Means, least_scale: Floats) -> Logistic:
    """The best four-parameter logistic curve whose scale is at least `least_scale`.

    Given a midpoint and a scale, the two heights are a regression, so only those two are
    searched: on grids that close in on their confidence region and need no starting guess, then
    by Gauss–Newton steps, then around the rim of that region. The midpoint may lie half the range
    of x outside it, and the scale may be twice that range, which takes in exponential curves.
    """
    low, high = batch.x.min(1), batch.x.max(1)
    span = high - low
    # Arrays of parameters are (midpoint or log scale, series, curves).
    least = np.array([low - span / 2, np.log(least_scale)])[:, :, None]
    most = np.array([high + span / 2, np.log(2 * span)])[:, :, None]
    df, rounds = batch.weight.sum(1) - 4, []

    def best_of(parameters: Floats) -> Floats:
        midpoints, log_scales = np.clip(parameters, least, most)
        rounds.append(_fit_heights(batch, midpoints, np.exp(log_scales)))
        return _best(rounds[-1])

    lower, upper = least, most
    for shape in _GRIDS:
        unit = np.indices(shape).reshape(2, 1, -1) / np.subtract(shape, 1)[:, None, None]
        grid = lower + (upper - lower) * unit
        best = best_of(grid)
        near = rounds[-1][4] <= tolerated_rss(best[4], df)[:, None]
        margin = 1.5 * (upper - lower) / np.subtract(shape, 1)[:, None, None]
        lower = np.maximum(grid.min(2, where=near, initial=np.inf, keepdims=True) - margin, least)
        upper = np.minimum(grid.max(2, where=near, initial=-np.inf, keepdims=True) + margin, most)
        if len(rounds) == 1:
            # Coarse midpoints cannot place a steep curve, so it gets another chance.
            lower[1] = least[1]
    best = _best(np.concatenate(rounds, 2))
    for _ in range(_NEWTON_STEPS):
        centre, curvature, gradient = _linearise(batch, best)
        joint = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
        alone = gradient / np.diagonal(curvature, axis1=1, axis2=2)
        # At a bound only the other parameter can move.
        moves = [joint, alone * [1, 0], alone * [0, 1]]
        best = best_of(centre + np.concatenate([m.T[:, :, None] * _STRIDES for m in moves], 2))
    centre, curvature, _ = _linearise(batch, best)
    radius = np.sqrt(tolerated_rss(best[4], df) - best[4])[:, None, None]
    # The second ellipse lies along the parameters, for a rim that a bound cuts off.
    for ellipse in (curvature, curvature * np.eye(2)):
        axes = np.linalg.inv(np.linalg.cholesky(ellipse)).mT
        best_of(centre + (radius * axes @ _RIM).swapaxes(0, 1))
    tried = np.concatenate(rounds, 2)
    midpoint, scale, start, end, rss = _best(tried)
    return Logistic(midpoint, scale, start, end, rss, tried[[0, 1, 4]])


def _best(curves: Floats) -> Floats:
    best: Floats = curves[:, np.arange(curves.shape[1]), curves[4].argmin(1)]
    return best


def _fit_heights(batch: Means, midpoints: Floats, scales: Floats) -> Floats:
    """(5, series, curves): the midpoint, scale, start, end and RSS of each curve."""
    mean, deviations, flat = batch.centred()
    weight = batch.weight[:, None, :]
    shape = batch.x[:, :, None] - midpoints[:, None, :]  # (series, means, curves)
    shape *= 0.5 / scales[:, None, :]
    np.tanh(shape, out=shape)
    centre = weight @ shape / weight.sum(2, keepdims=True)
    shape -= centre
    covariance = ((weight * deviations[:, None, :]) @ shape)[:, 0]
    variance = (weight @ np.square(shape, out=shape))[:, 0]
    # Far in its tail a curve is flat to rounding error, and explains nothing.
    gain = covariance / np.where(variance > 1e-14, variance, np.inf)
    middle = mean[:, None] - gain * centre[:, 0]
    rss = np.maximum(flat[:, None] - gain * covariance, 0)
    return np.array([midpoints, scales, middle - gain, middle + gain, rss])


def _linearise(batch: Means, curve: Floats) -> tuple[Floats, Floats, Floats]:
    """A curve's two parameters, with JᵀJ and Jᵀr for them once the heights are projected out."""
    midpoint, scale, start, end, _ = curve[:, :, None]
    z = (batch.x - midpoint) / (2 * scale)
    shape = np.tanh(z)
    steepness = (start - end) / 2 * (1 - shape**2)
    columns = np.stack([shape, steepness / (2 * scale), steepness * z, batch.y], 2)
    columns -= batch.weight[:, None] @ columns / batch.weight.sum(1)[:, None, None]
    products = (columns * batch.weight[:, :, None]).mT @ columns
    products -= products[:, :, :1] * products[:, :1] / (products[:, :1, :1] + 1e-14)
    ridge = 1e-9 * np.abs(products[:, 1:3, 1:3]).max((1, 2), keepdims=True) + 1e-9
    curvature = products[:, 1:3, 1:3] + ridge * np.eye(2)
    return np.array([midpoint, np.log(scale)]), curvature, products[:, 1:3, 3]
