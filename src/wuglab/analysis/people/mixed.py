"""Mixed models with a mean for each level and crossed random intercepts, as lme4 fits them.

The model is `y ~ 0 + level + (1 | a) + (1 | b) + …`. As in Bates, Mächler, Bolker and Walker
(2015), each factor's effects are its SD, θ, times standard normal values u.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit, logit

from wuglab.analysis.arrays import Codes, Floats, mean_by

_RIDGE = 1e-4
"""Keeps the log odds of a level with no errors finite, and moves no other in its third decimal."""
_NUDGE = 1e-4
_SPARSE_SETUP = 20_000
"""What a sparse matrix costs to set up, in cells of a dense one."""


class MixedFit(NamedTuple):
    """The levels' means with their covariance, and each factor's SD."""

    means: Floats
    covariance: Floats
    sds: dict[str, float]


class _Factors:
    """Each row's place among all the random effects. The factor with most values comes first."""

    def __init__(self, factors: Mapping[str, Codes]) -> None:
        self.names = sorted(factors, key=lambda name: -factors[name].max())
        self.sizes = np.array([factors[name].max() + 1 for name in self.names])
        starts = self.sizes.cumsum() - self.sizes
        self.places = np.array([factors[name] for name in self.names]) + starts[:, None]
        self.first, self.rest = int(self.sizes[0]), int(self.sizes[1:].sum())
        others = self.places[1:] - self.first
        # A link joins a value of the first factor to one of another, where some row has both.
        links, link_of = np.unique(self.places[0] * self.rest + others, return_inverse=True)
        self.links, self.link_of = (
            np.divmod(links, max(self.rest, 1)),
            link_of.reshape(others.shape),
        )
        self.among = others[:, None] * self.rest + others

    def matrix(self, by_link: Floats) -> Any:
        """(first, rest). It is sparse where that saves more than it costs to set up."""
        if self.first * self.rest > 20 * len(by_link) + _SPARSE_SETUP:
            return sparse.csr_array((by_link, self.links), (self.first, self.rest))
        dense = np.zeros((self.first, self.rest))
        dense[self.links] = by_link
        return dense

    def gather(self, theta: Floats, by_row: Floats) -> Floats:
        """(ZΛ)ᵀ times a vector."""
        return _sums(self.places, theta[:, None] * by_row, self.first + self.rest)

    def sds(self, theta: Floats) -> dict[str, float]:
        return dict(zip(self.names, np.abs(theta).tolist(), strict=True))


class _Curvature:
    """H = (ZΛ)ᵀ W ZΛ + I. The first factor's block is diagonal, so only the rest is inverted."""

    def __init__(self, factors: _Factors, theta: Floats, weights: Floats) -> None:
        self.factors, first, rest = factors, factors.first, factors.rest
        self.diagonal = 1 + theta[0] ** 2 * _sums(factors.places[0], weights, first)
        across = _sums(factors.link_of, theta[0] * theta[1:, None] * weights, len(factors.links[0]))
        among = _sums(factors.among, np.outer(theta[1:], theta[1:])[..., None] * weights, rest**2)
        self.by_link = across / self.diagonal[factors.links[0]]
        self.reach = factors.matrix(self.by_link)
        schur = among.reshape(rest, rest) + np.eye(rest) - factors.matrix(across).T @ self.reach
        self.root = linalg.cho_factor(schur, check_finite=False)
        self.log_determinant = (
            np.log(self.diagonal).sum() + 2 * np.log(self.root[0].diagonal()).sum()
        )

    def solve(self, vectors: Floats) -> Floats:
        head, tail = np.split(vectors, [self.factors.first])
        tail = linalg.cho_solve(self.root, tail - self.reach.T @ head, check_finite=False)
        return np.concatenate([(head.T / self.diagonal).T - self.reach @ tail, tail])

    @cached_property
    def inverse_by_row(self) -> Floats:
        """(factors, factors, rows): the entries of H⁻¹ at each pair of a row's places."""
        factors = self.factors
        among = linalg.cho_solve(self.root, np.eye(factors.rest), check_finite=False)
        across = -(self.reach @ among)[factors.links]
        own = 1 / self.diagonal - _sums(factors.links[0], across * self.by_link, factors.first)
        entries = np.empty((len(factors.places), *factors.places.shape))
        entries[0, 0] = own[factors.places[0]]
        entries[0, 1:] = entries[1:, 0] = across[factors.link_of]
        entries[1:, 1:] = among.ravel()[factors.among]
        return entries


def fit_binomial(
    successes: Floats, trials: Floats, level: Codes, factors: Mapping[str, Codes]
) -> MixedFit:
    """A logistic mixed model by Laplace's approximation, as `glmer` fits it. Means are log odds."""
    totals = np.bincount(level, trials)
    shares = (np.bincount(level, successes) / totals).clip(0.1 / totals, 1 - 0.1 / totals)
    model = _Laplace(successes, trials, level, _Factors(factors))
    start = np.concatenate([logit(shares), np.full(len(factors), 0.7)])
    options = {"ftol": 1e-12, "gtol": 1e-4, "maxcor": 30}
    best = optimize.minimize(model.loss, start, jac=True, method="L-BFGS-B", options=options).x
    gradient = model.loss(best)[1]
    hessian = np.array([model.loss(best + d)[1] - gradient for d in _NUDGE * np.eye(len(best))])
    covariance = np.asarray(np.linalg.pinv((hessian + hessian.T) / (2 * _NUDGE)), np.float64)
    levels = len(totals)
    return MixedFit(best[:levels], covariance[:levels, :levels], model.factors.sds(best[levels:]))


class _Laplace:
    """The approximate negative log-likelihood. Each call starts from the last one's effects."""

    def __init__(self, successes: Floats, trials: Floats, level: Codes, factors: _Factors) -> None:
        self.successes, self.trials, self.level, self.factors = successes, trials, level, factors
        self.effects = np.zeros(factors.first + factors.rest)

    def loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Its value and gradient, at the levels' log odds followed by the factors' SDs."""
        means, theta = np.split(parameters, [-len(self.factors.names)])
        value, p, curvature = self._mode(means[self.level], theta)
        places, weights = self.factors.places, self.trials * p * (1 - p)
        residuals = self.successes - self.trials * p
        # The determinant depends on the parameters directly, and through the weights at the mode.
        direct = np.tensordot(theta, curvature.inverse_by_row, 1)
        by_weights = theta @ direct * weights * (0.5 - p)
        by_mode = curvature.solve(self.factors.gather(theta, by_weights))[places]
        by_row = by_weights - residuals - weights * (theta @ by_mode)
        by_theta = self.effects[places] @ by_row + by_mode @ residuals + direct @ weights
        gradient = np.concatenate([np.bincount(self.level, by_row) + _RIDGE * means, by_theta])
        return value + (curvature.log_determinant + _RIDGE * means @ means) / 2, gradient

    def _mode(self, fixed: Floats, theta: Floats) -> tuple[float, Floats, _Curvature]:
        """Newton's steps to the likeliest effects: the loss there, each row's p, and H."""

        def at(effects: Floats) -> tuple[float, Floats]:
            odds = fixed + theta @ effects[self.factors.places]
            misfit = self.trials @ np.logaddexp(0, odds) - self.successes @ odds
            return misfit + effects @ effects / 2, expit(odds)

        value, p = at(self.effects)
        for _ in range(100):
            curvature = _Curvature(self.factors, theta, self.trials * p * (1 - p))
            pull = self.factors.gather(theta, self.successes - self.trials * p) - self.effects
            step = curvature.solve(pull)
            if np.abs(step).max() < 1e-8:
                break
            while (tried := at(self.effects + step))[0] > value + 1e-9 * (1 + abs(value)):
                step /= 2
            self.effects, (value, p) = self.effects + step, tried
        return value, p, curvature


def fit_normal(values: Floats, level: Codes, factors: Mapping[str, Codes]) -> MixedFit:
    """A linear mixed model by REML, as `lmer` fits it. The SDs include the `residual`."""
    counts = np.bincount(level)
    plain = mean_by(level, values)
    deviations, df = values - plain[level], len(values) - len(counts)
    if np.allclose(deviations, 0, atol=1e-12 * np.abs(values).max()):
        return MixedFit(plain, np.diag(0.0 * counts), dict.fromkeys([*factors, "residual"], 0.0))
    random, ones = _Factors(factors), np.ones(len(values))
    levels, size = len(counts), random.first + random.rest
    met = _sums(random.places * levels + level, ones, size * levels).reshape(size, levels)
    products = np.column_stack([met, random.gather(np.ones(len(factors)), deviations)])
    whole = np.diag([*counts, deviations @ deviations])

    def profile(theta: Floats) -> tuple[float, Floats, Floats, float]:
        curvature = _Curvature(random, theta, ones)
        scaled = products * np.repeat(theta, random.sizes)[:, None]
        left = whole - scaled.T @ curvature.solve(scaled)
        unscaled = np.linalg.inv(left[:-1, :-1])
        shift = unscaled @ left[:-1, -1]
        share = max((left[-1, -1] - left[-1, :-1] @ shift) / whole[-1, -1], 1e-12)
        loss = curvature.log_determinant - np.linalg.slogdet(unscaled)[1] + df * np.log(share)
        return loss, shift, unscaled, share * whole[-1, -1] / df

    start, bounds = np.full(len(factors), 0.7), [(-1e3, 1e3)] * len(factors)
    theta = optimize.minimize(lambda t: profile(t)[0], start, jac="3-point", bounds=bounds).x
    _, shift, unscaled, variance = profile(theta)
    sds = random.sds(theta * variance**0.5) | {"residual": float(variance**0.5)}
    return MixedFit(plain + shift, variance * unscaled, sds)


def _sums(places: Codes, values: Floats, size: int) -> Floats:
    sums = np.bincount(places.ravel(), np.broadcast_to(values, places.shape).ravel(), size)
    return np.asarray(sums, np.float64)
