"""The evidence for each shape of fall: its likelihood, averaged over all its curves.

A curve runs from 1 to 0 over the levels tested. Its two heights are free, and are integrated out.
The ratio of two shapes' evidence is a Bayes factor (Kass & Raftery 1995).
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_ndtr, logsumexp, ndtri

from wuglab.analysis.arrays import Floats
from wuglab.analysis.people.levels import Levels
from wuglab.analysis.people.sample import Sample
from wuglab.core.threshold import is_productive

STEEPEST = 1 / 3
"""The least scale of a smooth curve, in gaps between levels. It falls by 64% within one gap."""
LEAST_LEVELS = 2
"""On each side of a step."""
MEMORIES = (0.6, 0.7, 0.8, 0.9)
"""The shares of the types that a forgetful follower of the Tolerance Principle may retain."""
_JUMPS = {1: 0.88, 0.8: 0.03, 0.6: 0.04, 0.4: 0.03, 0.2: 0.02}
"""The share of the whole fall that a step at the threshold takes, and its prior."""
_SCALES = 12


class Evidence(NamedTuple):
    """Log marginal likelihoods; −∞ for a shape that these levels cannot show."""

    step: float
    """At N / ln N."""
    elsewhere: float
    """A step at one rate, that parts the levels in another way."""
    smooth: float
    steep: float
    """Curves that are too steep to count as smooth. They only ever speak against a step."""
    forgetting: float
    """Each participant steps at the threshold of the types that they retain."""
    by_threshold: float
    by_proportion: float
    """Any fall that lies in one place on the scale of e / N − 1 / ln N, or on that of e / N."""
    other_rates: tuple[float, float]
    """The rates on either side of the likeliest step elsewhere."""
    sign: int
    """1 for a fall, and −1 for a rise."""
    certainty: float
    """The probability that the measure moves in that direction."""


def weigh(sample: Sample, levels: Levels) -> Evidence:
    """Only a fall counts in a proportion. A continuous measure may go either way."""
    rates, distance = sample.exceptions / sample.types, sample.distance
    cuts = np.unique(rates)
    if len(rates) == 1:
        return Evidence(*(-np.inf,) * 7, (cuts[0], cuts[0]), 1, 0.5)
    below = (rates <= cuts[:-1, None]).astype(float)
    other = _has_sides(below) & (below == sample.beyond).any(1)
    families = {
        "step": _steps(distance),
        "elsewhere": _equally(below[other]),
        "any step": _equally(below),
        "smooth": _logistics(rates, sample),
        "steep": _steep(distance, sample),
        "forgetting": _equally(np.array(list(map(_retained, sample.types, sample.exceptions))).T),
    }
    if np.ptp(sample.types):
        families["aligned"] = _logistics(distance, sample)
    fits = {name: _fit(levels, *family) for name, family in families.items()}
    fits.setdefault("aligned", fits["smooth"])
    totals = {name: _total(fit, 1) for name, fit in fits.items()}
    either = _total(np.array([totals[name] for name in fits]), 0)
    way = 0 if sample.bounded else int(either.argmax())
    own = {name: float(total[way]) for name, total in totals.items()}
    gap = np.flatnonzero(other)[fits["elsewhere"][way].argmax()] if other.any() else 0

    def mean(*names: str) -> float:
        return float(logsumexp([own[name] for name in names]) - np.log(len(names)))

    return Evidence(
        own["step"],
        own["elsewhere"],
        mean("smooth", "aligned"),
        own["steep"],
        own["forgetting"],
        mean("step", "forgetting", "aligned"),
        mean("any step", "smooth"),
        (float(cuts[gap]), float(cuts[min(gap + 1, len(cuts) - 1)])),
        1 - 2 * way,
        float(expit(either[way] - either[1 - way])),
    )


def _fit(levels: Levels, curves: Floats, priors: Floats) -> Floats:
    """(fall or rise, curves): the log of each curve's prior times its marginal likelihood."""
    heights = np.ptp(curves, axis=1)
    curves = curves / np.maximum(heights, 1e-9)[:, None]
    # The overall height is integrated out first, which leaves the size of the fall.
    pull = levels.precision.sum(2)
    total = pull.sum(1)[:, None]
    precision = levels.precision - pull[:, :, None] * pull[:, None, :] / total[:, :, None]
    means = levels.means - levels.means.mean(1, keepdims=True)
    weighted = (precision @ means[:, :, None])[:, :, 0]
    information = np.maximum(((curves @ precision) * curves).sum(2), 1e-300)
    z = weighted @ curves.T / np.sqrt(information)
    chi_square = (weighted * means).sum(1)[:, None] - z**2
    fit = levels.log_likelihood(chi_square, 2) - np.log(total * information) / 2
    t = z / np.sqrt(1 + np.maximum(chi_square, 0) / levels.df)
    signed = _total(fit + log_ndtr([t, -t]), 1) + np.log(priors)
    return np.where(heights > 1e-6, signed, -np.inf)


def _total(logs: Floats, axis: int) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis, initial=-np.inf))


def _equally(curves: Floats) -> tuple[Floats, Floats]:
    return curves, np.ones(len(curves)) / max(len(curves), 1)


def _has_sides(below: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.minimum(below.sum(-1), (1 - below).sum(-1)) >= LEAST_LEVELS)


def _steps(distance: Floats) -> tuple[Floats, Floats]:
    """A step at the threshold, alone or with a slope before it, after it or throughout."""
    below = (distance <= 0).astype(float)
    if not _has_sides(below):
        return _equally(np.empty((0, len(distance))))
    ramps = [-x / (np.ptp(x) or 1) for x in (distance, distance * below, distance * (1 - below))]
    curves = [jump * below + (1 - jump) * ramp for jump in _JUMPS for ramp in ramps]
    return np.array(curves), np.outer([*_JUMPS.values()], [0.5, 0.25, 0.25]).ravel()


def _logistics(x: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """Midpoints spread evenly, and scales evenly in their log. The widest are straight lines."""
    if not (span := np.ptp(x)):
        return _equally(np.empty((0, len(x))))
    least = min(STEEPEST * _gap(sample), span / 4)
    places = np.linspace(-0.1, 1.1, int(np.clip(3 * span / least, 25, 120)))
    scales = least * (span / least) ** ((np.arange(_SCALES) + 0.5) / _SCALES)
    curves = expit((x.min() + span * places[:, None, None] - x) / scales[:, None])
    return _equally(curves.reshape(-1, len(x)))


def _steep(x: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """Curves near the threshold, from half the least smooth scale up to it."""
    gap = _gap(sample)
    places, scales = gap * np.linspace(-1, 1, 17), STEEPEST * gap * np.array([0.5, 0.7, 1])
    return _equally(expit((places[:, None, None] - x) / scales[:, None]).reshape(-1, len(x)))


def _gap(sample: Sample) -> float:
    """The gap in rate that holds the threshold, drawn towards the usual gap if it is wider."""
    gaps, alike = np.diff(sample.distance), np.diff(sample.types) == 0
    holding = gaps[alike & np.diff(sample.beyond)]
    usual = np.median(gaps[alike]) if alike.any() else np.ptp(sample.distance) / len(gaps)
    gap = holding.mean() if len(holding) else usual
    return float(min(gap, np.sqrt(gap * usual)))


@cache
def _retained(types: int, exceptions: int) -> list[float]:
    """For each of `MEMORIES`, the share of people for whom the retained types license the rule."""
    quantiles, shares = ndtri((np.arange(40) + 0.5) / 40), []
    for memory in MEMORIES:
        spread = quantiles * np.sqrt(memory * (1 - memory))
        (rules, a), (others, b) = (
            np.unique((memory * n + n**0.5 * spread).round().clip(0, n), return_counts=True)
            for n in (types - exceptions, exceptions)
        )
        licensed = [[r > 0 and is_productive(int(r + e), int(e)) for e in others] for r in rules]
        shares.append(float(a @ np.array(licensed) @ b) / len(quantiles) ** 2)
    return shares
