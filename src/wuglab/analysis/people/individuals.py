"""Are individuals all-or-none? Their own means say, whatever the shape of the group's curve.

All-or-none people sit at one of two heights, which are the same at every level; only the share at
each changes. Graded people gather round their level's mean, or fill the range between two
heights. All three models are fitted by maximum likelihood on a grid, and allow for trial noise.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, log_expit, logit, softmax

from wuglab.analysis.arrays import Codes, Floats, first_rows, mean_by
from wuglab.analysis.people.sample import Sample, codes

ALL_OR_NONE, GRADED, UNCLEAR = "all-or-none", "graded", "unclear"
_FINE = np.linspace(-7, 7, 141)
"""Where a person may truly lie: in log odds, or on a scale that puts most people within ±2."""
_STEP = 0.25
_HEIGHTS = np.arange(-20, 21) * _STEP
_SDS = (0.1, 0.3, 0.5, 0.7, 1, 1.4, 2)
"""Of people about their height. With more than 2, most would answer always or never."""
_APART = 2.5
"""Two heights are distinct if they are so many SDs apart."""
_SHARES = np.array([0, 0.03, *np.arange(1, 10) / 10, 0.97, 1])
_EXTREME = logit(0.9)
"""Heights beyond it on both sides are all and none, whatever the levels."""
_TREND = 2.5
"""The z by which the share at each height must change over the levels (Cochran and Armitage)."""
_STRAYS = 0.03
"""The share of people who may lie anywhere, so that a few of them decide nothing."""
_LEAD = 1
"""In log-likelihood. It can be small, as graded people get the better of two models."""


class _Fits(NamedTuple):
    """Log-likelihoods of graded people, of two heights, and of two heights that are distinct."""

    graded: float
    overlapping: float
    distinct: float
    heights: Floats
    shares: Floats
    """Of people at the higher of the distinct heights, by level."""


def individuals(sample: Sample, steps: bool) -> tuple[str, bool]:
    """`all-or-none`, `graded` or `unclear`; and whether two distinct heights fit best at all.

    `steps` says that the group's curve is a step, which leaves no level in between to look at.
    """
    if not (fits := _fit(sample)):
        return UNCLEAR, False
    people = np.bincount(sample.points.level)
    # Among many people, a slight misfit would otherwise decide.
    lead = max(_LEAD, 0.005 * people.sum())
    # Where everyone is at one height, graded people have a parameter more at each level.
    tie = fits.graded - 2 * lead - len(people) / 2
    share = np.average(fits.shares, weights=people)
    extreme = sample.binomial and fits.heights[0] <= -_EXTREME and fits.heights[1] >= _EXTREME
    evident = (steps or extreme) and fits.distinct >= tie
    # A few adults who always regularise make a second height too, but nobody changes sides.
    x = (sample.distance - np.average(sample.distance, weights=people)).round(12)
    trend = abs(people @ (x * fits.shares)) > _TREND * np.sqrt(share * (1 - share) * people @ x**2)
    if 0.1 <= share <= 0.9 and (evident or (trend and fits.distinct >= fits.graded + lead)):
        return ALL_OR_NONE, True
    return GRADED if fits.overlapping < tie else UNCLEAR, fits.distinct > fits.graded


def _fit(sample: Sample) -> _Fits | None:
    """None if everyone gives about the same answers."""
    level, likelihood, outcome, latent, means = _outcomes(sample)
    counts = np.zeros((len(likelihood), len(means)))
    np.add.at(counts, (outcome, level), 1)
    least, most = np.quantile(latent, [0.02, 0.98]) + np.array([-1, 1])
    anywhere = likelihood[:, (least <= _FINE) & (most >= _FINE)].mean(1, keepdims=True)
    if not len(pairs := _pairs(means, least, most)):
        return None
    two, between = np.array([_mixtures(*pair) for pair in pairs.tolist()]).swapaxes(0, 1)

    graded = overlapping = distinct = -np.inf
    heights, shares = np.zeros(2), np.zeros(len(means))
    for sd in _SDS:
        kernel = softmax(-((_FINE[:, None] - _HEIGHTS) ** 2) / (2 * sd**2), axis=0)
        # (heights, outcomes)
        chances = ((1 - _STRAYS) * likelihood @ kernel + _STRAYS * anywhere + 1e-30).T
        graded = max(graded, (np.log(chances) @ counts).max(0).sum())
        if sd <= 1:
            graded = max(graded, (np.log(between @ chances) @ counts).max(1).sum(1).max())
        fits = np.log(two @ chances) @ counts  # (pairs, shares, levels)
        totals = fits.max(1).sum(1)
        overlapping = max(overlapping, totals.max())
        totals[np.ptp(_HEIGHTS[pairs], axis=1) < _APART * sd] = -np.inf
        if totals[at := totals.argmax()] > distinct:
            distinct, heights, shares = totals[at], _HEIGHTS[pairs[at]], _SHARES[fits[at].argmax(0)]
    return _Fits(graded, overlapping, distinct, heights, shares)


def _pairs(means: Floats, least: float, most: float) -> Codes:
    """The pairs of heights that enclose the levels' means, and lie within people's range.

    Someone who always answers one way may lie any distance beyond it.
    """
    lows = (least <= _HEIGHTS) | (least < -3), means.min() + 0.5 >= _HEIGHTS
    highs = (most >= _HEIGHTS) | (most > 3), means.max() - 0.5 <= _HEIGHTS
    return np.argwhere(np.triu(np.outer(np.all(lows, 0), np.all(highs, 0)), 3))


def _outcomes(sample: Sample) -> tuple[Codes, Floats, Codes, Floats, Floats]:
    """Points' levels; each distinct outcome's likelihood on `_FINE`; points' outcomes and places;
    and the places of the levels' means.
    """
    level, _, _, value, trials, of_row = sample.points
    if sample.binomial:
        outcome = codes(value, trials)
        first = first_rows(outcome)
        logs = trials[first, None] * (log_expit(-_FINE) + value[first, None] * _FINE)
        latent = logit((value * trials + 0.5) / (trials + 1))
        return level, softmax(logs, axis=1), outcome, latent, logit(sample.means.clip(0.01, 0.99))
    noise = np.sqrt(((sample.value - value[of_row]) ** 2).sum() / max(len(of_row) - len(value), 1))
    if sample.bounded:
        # Proportions vary less near 0 and 1, and their arcsines do not.
        value, noise = np.arcsin(2 * value.clip(0, 1) - 1), 0
    low, high = np.quantile(value, [0.05, 0.95])
    unit = (high - low) / 4 or np.ptp(value) / 4 or 1
    latent = ((value - (low + high) / 2) / unit).clip(-5, 5)
    errors = np.maximum((noise / unit / np.sqrt(trials)).round(1), 0.1)
    outcome = codes(rounded := latent.round(1), errors)
    first = first_rows(outcome)
    logs = -(((rounded[first, None] - _FINE) / errors[first, None]) ** 2) / 2
    means = mean_by(level, latent)
    return level, softmax(logs, axis=1), outcome, latent, means


@cache
def _mixtures(low: int, high: int) -> Floats:
    """(2, shares, heights): people at two heights, and people spread between them.

    The spread is a beta distribution with a fifth of the variance that the two heights give.
    """
    weights = np.zeros((2, len(_SHARES), len(_HEIGHTS)))
    weights[0, :, low], weights[0, :, high] = 1 - _SHARES, _SHARES
    edges = ((np.arange(high - low + 2) - 0.5) / (high - low)).clip(0, 1)
    shares = _SHARES.clip(1e-6, 1 - 1e-6)[:, None]
    weights[1, :, low : high + 1] = np.diff(betainc(4 * shares, 4 * (1 - shares), edges))
    return weights
