"""How well the mean at each level is known, given that participants, lists and items differ."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import softmax, stdtr, stdtrit

from wuglab.analysis.arrays import Codes, Floats, first_rows, mean_by
from wuglab.analysis.people.sample import ONE, OWN, SEVERAL, UNKNOWN, Sample, codes

LIST_SDS = np.array([0, 0.15, 0.3, 0.5, 0.8])
"""How much lists may differ, in log odds."""
LIST_PRIORS = {
    OWN: np.array([0.9, 0.05, 0.03, 0.015, 0.005]),
    UNKNOWN: np.array([0.65, 0.07, 0.1, 0.13, 0.05]),
    ONE: np.array([0.5, 0.1, 0.15, 0.18, 0.07]),
    SEVERAL: np.array([0.3, 0.2, 0.2, 0.2, 0.1]),
}
"""Own lists are part of how participants differ. Their small allowance is for a curve's misfit."""
_KEPT_BY_LIST = (0, 0.7, 1)
"""The share of a list's variance that is the same at each level where it is used."""
_SIZE_SDS = (0, 0.2, 0.6)
"""How much sizes may differ in their overall height, in log odds."""
_BORROWED_DF = 8
"""A level's variance is drawn towards that of the others, as if by so many more participants."""


class Levels(NamedTuple):
    """The levels' means under each of several scenarios for how much lists and sizes differ."""

    means: Floats
    """(scenarios, levels)"""
    precision: Floats
    """(scenarios, levels, levels)"""
    misfit: Floats
    """The χ² of lists about their levels' means."""
    log_weight: Floats
    """The prior, less half the log determinant of the cells' covariance."""
    cells: int
    df: float
    """Of the estimated variance among participants."""

    def log_likelihood(self, chi_square: Floats, fitted: int) -> Floats:
        """(scenarios, curves), by Student's t, of curves with so many free heights."""
        power = (self.df + self.cells - fitted) / 2
        misfit = np.maximum(self.misfit[:, None] + chi_square, 0)
        return np.asarray(self.log_weight[:, None] - power * np.log1p(misfit / self.df))


class LevelContrast(NamedTuple):
    """A weighted sum of the levels' means, with its t test and 95% interval."""

    df: float
    value: float
    se: float
    low: float
    high: float
    p: float


def levels_of(sample: Sample) -> Levels:
    """A cell is a level, or a list at a level. Its mean is that of its participants' means."""
    level, person, lists, value = sample.points[:4]
    if sample.lists == OWN and (unit := codes(level, lists)).max() + 1 < len(level):
        first = first_rows(unit)
        level, person, lists, value = level[first], lists[first], lists[first], mean_by(unit, value)
    cell = codes(level, lists) if sample.lists == SEVERAL else level
    first = first_rows(cell)
    cell_level, cell_list = level[first], lists[first]
    sampling, df = _sampling(sample, level, cell, person, value)
    slopes = _slopes(sample)[cell_level]
    scale = np.outer(slopes, slopes)
    sampling += _items(sample, scale)

    same_list, alone = cell_list[:, None] == cell_list, np.eye(len(first))
    reused = sample.lists in (SEVERAL, ONE) and same_list.sum() > len(first)
    sizes = sample.types[cell_level]
    same_size = (sizes[:, None] == sizes) * slopes.mean() ** 2
    scenarios = product(
        zip(LIST_SDS, LIST_PRIORS[sample.lists], strict=True),
        _KEPT_BY_LIST if reused else [0],
        _SIZE_SDS if np.ptp(sizes) else [0],
    )
    design = np.column_stack([np.eye(len(sample.types))[cell_level], mean_by(cell, value)])
    design[:, -1] -= sample.means[cell_level]
    found = []
    for (sd, prior), kept, size_sd in scenarios:
        by_list = sd**2 * scale * (kept * same_list + (1 - kept) * alone)
        root = np.linalg.cholesky(sampling + by_list + size_sd**2 * same_size)
        whitened = np.linalg.solve(root, design)
        squares = whitened.T @ whitened
        shift = np.linalg.solve(squares[:-1, :-1], squares[:-1, -1])
        misfit = squares[-1, -1] - squares[-1, :-1] @ shift
        weight = np.log(prior) - np.log(root.diagonal()).sum()
        found.append((sample.means + shift, squares[:-1, :-1], misfit, weight))
    means, precision, misfits, weights = map(np.array, zip(*found, strict=True))
    return Levels(means, precision, misfits, weights, len(first), df)


def contrasts(sample: Sample, levels: Levels, weights: Floats) -> list[LevelContrast]:
    """One for each row of weights. Lists count towards the error only where they are measured."""
    values = levels.means @ weights.T
    errors = np.sqrt(((weights @ np.linalg.inv(levels.precision)) * weights).sum(2))
    critical = stdtrit(levels.df, 0.975)
    value, margin = values[0], critical * errors[0]
    if sample.lists == SEVERAL:
        fits = levels.log_likelihood(np.zeros((len(values), 1)), len(sample.types))[:, 0]
        shares = softmax(fits - np.linalg.slogdet(levels.precision)[1] / 2)
        value = shares @ values
        margin = np.array(
            [
                _margin(shares, *own, levels.df)
                for own in zip((values - value).T, errors.T, strict=True)
            ]
        )
    limits = (weights.clip(max=0).sum(1), 1) if sample.bounded else (-np.inf, np.inf)
    low, high = np.clip([value - margin, value + margin], *limits)
    se = margin / critical
    p = 2 * stdtr(levels.df, -np.abs(value) / se)
    columns = value, se, np.minimum(low, value), np.maximum(high, value), p
    return [LevelContrast(levels.df, *row) for row in np.transpose(columns).tolist()]


def _margin(shares: Floats, offsets: Floats, errors: Floats, df: float) -> float:
    """Half the width of the interval about 0 that holds 95% of a mixture of t distributions."""
    unit = np.abs(offsets).max() + errors.max()

    def outside(margin: float) -> float:
        tails = stdtr(df, (np.array([offsets, -offsets]) - unit * margin) / errors)
        return float(tails.sum(0) @ shares - 0.05)

    return float(unit * brentq(outside, 0, 20))


def _sampling(
    sample: Sample, level: Codes, cell: Codes, person: Codes, value: Floats
) -> tuple[Floats, float]:
    """The covariance of the cells' means that comes from participants, and its df."""
    residuals, counts = value - mean_by(cell, value)[cell], np.bincount(cell)
    cell_level = level[first_rows(cell)]
    df, squares = np.bincount(cell_level, counts - 1), np.bincount(level, residuals**2)
    shape = _binomial_variance(sample) if sample.bounded else np.ones(len(df))
    least = 1e-12 * (1 if sample.bounded else (sample.means**2).max() or 1)
    if sample.binomial:
        least = float(1 / np.bincount(sample.level, sample.trials) @ np.bincount(level)) / len(df)
    dispersion = max((squares / shape).sum() / df.sum(), least)
    sds = np.sqrt((squares + _BORROWED_DF * dispersion * shape) / (df + _BORROWED_DF))

    # Someone who is measured at several levels ties their means together.
    person = codes(person)
    visits, scores = np.bincount(person), residuals / sds[level]
    correlation, total = 0.0, df.sum()
    if pairs := (visits * (visits - 1)).sum():
        products = np.bincount(person, scores) ** 2 - np.bincount(person, scores**2)
        spread = max((visits - 1)[person] @ scores**2, 1e-12)
        correlation = float(np.clip(products.sum() / spread, 0, 0.999))
        total = max(total * (1 - len(visits) / len(person)), len(visits) - len(df), 1)
    met = sparse.csr_array((np.ones(len(cell)), (person, cell)))
    shared = correlation * (met.T @ met).toarray() if pairs else 0
    errors = sds[cell_level] / counts
    return np.outer(errors, errors) * (shared + (1 - correlation) * np.diag(counts)), float(total)


def _binomial_variance(sample: Sample) -> Floats:
    """p (1 − p) at each level, kept from 0."""
    people = np.bincount(sample.points.level)
    p = (sample.means.clip(0, 1) * people + 0.5) / (people + 1)
    return np.asarray(p * (1 - p))


def _slopes(sample: Sample) -> Floats:
    """What one log odds is worth at each level. For a continuous measure, an SD among people."""
    if sample.bounded:
        return _binomial_variance(sample)
    residuals = sample.points.value - sample.means[sample.points.level]
    return np.full(len(sample.types), residuals.std())


def _items(sample: Sample, scale: Floats) -> Floats | float:
    """The covariance that comes from items. It cancels between levels that share them all."""
    # Lists, where there are several, carry their items' differences.
    if sample.lists in (SEVERAL, OWN) or not sample.item.any() or sample.fit is None:
        return 0.0
    uses = sparse.csr_array((sample.trials, (sample.level, sample.item))).toarray()
    shares = uses / uses.sum(1, keepdims=True)
    shares -= shares.mean(0)
    variance = sample.fit.sds.get("item", 0) ** 2
    return np.asarray(variance * shares @ shares.T * (scale if sample.binomial else 1))
