"""Step or slope? The test of Friedman, Harnad and Shi, and the evidence that it leaves out."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import nctdtrinc, stdtr, stdtrit

from wuglab.analysis import curves
from wuglab.analysis.arrays import Floats
from wuglab.analysis.curves import Means
from wuglab.analysis.estimates import LEARNED, NOT_LEARNED, learning
from wuglab.analysis.searched import judge_fall, points_of
from wuglab.analysis.series import Series
from wuglab.analysis.verdicts import NEGLIGIBLE, judge
from wuglab.core.schema import RATES
from wuglab.core.threshold import threshold

Columns = dict[str, NDArray[Any]]

COLUMNS = """
    verdict measure jump ci_low ci_high p p_holm detectable_jump se robust_se t df step_advantage
    threshold threshold_rate fall fall_rate fall_low fall_high fall_exceptions
    points left_rates right_rates left_mean right_mean left_value right_value left_slope right_slope
    curve_midpoint curve_scale curve_start curve_end chance shape reason individuals
    searched step_probability
""".split()  # noqa: SIM905

_EVIDENCE = ("step_elsewhere", "smooth_over_step", "step_is_apart", "margin", "searched_as")
"""Evidence that only the verdict uses."""
_ROUNDING = 1e-10
_MOST_SEARCHED = 400
"""A series of more rates is mostly a grid, whatever a search added to it."""


def step_or_slope(series: Series) -> pd.DataFrame:
    """A row of `COLUMNS` for each series, NaN where it has too few points to give a value."""
    types = series.keys["types"].to_numpy(int)
    limits = np.array([threshold(int(n)) for n in types])
    rates = limits / types
    parts = [
        pd.DataFrame(_measure(batch, rates[ids], series.chance[ids]), index=ids)
        for ids, batch in curves.batches(series.means(), "series", "rate")
    ]
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat(parts).sort_index()
    table = table.reindex(columns=list(dict.fromkeys([*table.columns, *COLUMNS, *_EVIDENCE])))
    table = _with_searches(table, series, limits).assign(
        threshold=limits,
        threshold_rate=rates,
        chance=series.chance,
        measure=series.measure,
        bounded=series.bounded,
        individuals=None,
        fall_exceptions=lambda table: table["fall_rate"] * types,
        p_holm=holm(table["p"].to_numpy()),
        detectable_jump=table["se"] * detectable_t(table["df"].to_numpy()),
    )
    table[["verdict", "shape", "reason"]] = [judge(row) for row in table.itertuples()]
    return table[COLUMNS]


def _with_searches(table: pd.DataFrame, series: Series, limits: Floats) -> pd.DataFrame:
    """A searched series' fall, and its shape and reason, come from `judge_fall`."""
    few = table["left_rates"] + table["right_rates"] <= _MOST_SEARCHED
    table = table.assign(searched=few & series.searched(RATES) & series.bounded)
    if not table["searched"].any():
        return table
    chosen = points_of(series, table["searched"].to_numpy())
    falls = {number: judge_fall(points, int(limits[number])) for number, points in chosen}
    found, at = pd.DataFrame([*falls.values()], [*falls]), [*falls]
    places = found[["halfway", "low", "high"]].div(series.keys["types"][at], axis=0)
    table.loc[at, ["fall_rate", "fall_low", "fall_high"]] = places.to_numpy(float)
    table.loc[at, ["fall", "step_probability"]] = found[["size", "step_probability"]].to_numpy()
    table.loc[at, "step_advantage"] = np.nan
    return table.assign(searched_as=pd.Series({n: (f.shape, f.reason) for n, f in falls.items()}))


def holm(p: Floats) -> Floats:
    """Holm's (1979) correction over the p-values that are not NaN."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def detectable_t(df: Floats) -> Floats:
    """The true jump, in standard errors, that a two-sided test at .05 finds 80% of the time."""
    distinct, position = np.unique(df, return_inverse=True)
    needed: Floats = nctdtrinc(distinct, 0.2, stdtrit(distinct, 0.975))[position]
    return needed


def _measure(batch: Means, limit: Floats, chance: Floats) -> Columns:
    columns = _two_lines(batch, limit)
    noise = np.zeros(len(limit))
    if batch.x.shape[1] > 1:
        columns |= _compare_shapes(batch, limit, columns["rss"])
        noise = np.nan_to_num(columns["noise"])
    return columns | {"at_chance": _at_chance(batch, chance, noise)}


def _two_lines(batch: Means, limit: Floats) -> Columns:
    """The paper's test: a line on each side of the threshold, with one error variance."""
    below = batch.x <= limit[:, None]
    left, right = curves.fit_line(batch, below, limit), curves.fit_line(batch, ~below, limit)
    points = batch.weight.sum(1)
    rss = left.rss + right.rss + batch.scatter
    df = np.where((points > 4) & np.isfinite(rss), points - 4, np.nan)
    se = _snap(np.sqrt(rss / df * (left.value_variance + right.value_variance)))
    robust_se = _snap(np.sqrt(left.robust_variance + right.robust_variance))
    jump = right.value - left.value
    jump = _snap(np.where(se == 0, jump.round(10), jump))
    margin = stdtrit(df, 0.975) * se
    with np.errstate(divide="ignore", invalid="ignore"):
        # Without noise, a jump is certain and so is the lack of one.
        t = np.where((jump == 0) & (se == 0), 0, jump / se)
        means = [
            (batch.weight * side * batch.y).sum(1) / (batch.weight * side).sum(1)
            for side in (below, ~below)
        ]
    return {
        "jump": jump,
        "se": se,
        "robust_se": robust_se,
        "margin": stdtrit(df, 0.975) * np.maximum(se, robust_se),
        "t": t,
        "df": df,
        "p": 2 * stdtr(df, -np.abs(t)),
        "ci_low": jump - margin,
        "ci_high": jump + margin,
        "rss": rss,
        "points": points.astype(int),
        "left_rates": below.sum(1),
        "right_rates": (~below).sum(1),
        "left_mean": means[0],
        "right_mean": means[1],
        "left_value": left.value,
        "right_value": right.value,
        "left_slope": _snap(left.slope),
        "right_slope": _snap(right.slope),
    }


def _compare_shapes(batch: Means, limit: Floats, lines_rss: Floats) -> Columns:
    """Two lines against a smooth curve and against a step anywhere; and where the fall lies."""
    points = batch.weight.sum(1)
    spacing = _spacing(batch.x, limit)
    steps = curves.fit_steps(batch)
    free = curves.fit_logistic(batch, spacing / 4)
    smooth = np.array(free[:5])
    if (steep := free.scale < spacing).any():
        smooth[:, steep] = curves.fit_logistic(batch.take(steep), spacing[steep])[:5]
    fitted = (points > 4) & (batch.x.shape[1] >= 4)
    midpoint, scale, start, end, smooth_rss = np.where(fitted, smooth, np.nan)
    # A straight line is the limit of ever wider curves.
    line = curves.fit_line(batch, np.ones(batch.x.shape, bool), limit)
    smooth_rss = np.minimum(smooth_rss, line.rss + batch.scatter)

    def aic(rss: Floats, parameters: int) -> Any:
        return points * np.log(rss / points + _ROUNDING) + 2 * parameters

    step = aic(steps.min(1), 3)
    rows, gap = np.arange(len(limit)), steps.argmin(1)
    at_threshold = (batch.x[rows, gap] <= limit) & (limit < batch.x[rows, gap + 1])
    return _locate_fall(batch, line, free, steps) | {
        "step_advantage": aic(smooth_rss, 4) - aic(lines_rss, 4),
        "step_elsewhere": aic(lines_rss, 4) - step,
        "smooth_over_step": step - aic(smooth_rss, 4),
        "step_is_apart": ~at_threshold & (gap >= 1) & (gap < batch.x.shape[1] - 2),
        "curve_midpoint": midpoint,
        "curve_scale": scale,
        "curve_start": start,
        "curve_end": end,
    }


def _spacing(x: Floats, limit: Floats) -> Floats:
    """The usual gap between rates, or the gap that holds the threshold if that is smaller."""
    gaps = np.diff(x)
    holds = (x[:, :-1] <= limit[:, None]) & (x[:, 1:] > limit[:, None])
    usual: Floats = np.median(gaps, axis=1)
    return usual.clip(max=gaps.min(1, where=holds, initial=np.inf))


def _locate_fall(batch: Means, line: curves.Line, curve: curves.Logistic, steps: Floats) -> Columns:
    """The rate at which accuracy has fallen halfway, with its profile interval.

    The interval spans every logistic curve, and every gap that could hold a step, that fits
    about as well as the best. It is given only where accuracy does fall.
    """
    x, points = batch.x, batch.weight.sum(1)
    first, last = x[:, :1], x[:, -1:]
    best = np.minimum(curve.rss, steps.min(1))
    tolerated = curves.tolerated_rss(best, points - 4)[:, None]
    midpoints, scales, rss = curve.tried
    halfway = _halfway(first, last, midpoints, scales)
    near, near_steps = rss <= tolerated, steps <= tolerated
    lower = np.where(np.hstack([near, near_steps]), np.hstack([halfway, x[:, :-1]]), np.inf)
    upper = np.where(np.hstack([near, near_steps]), np.hstack([halfway, x[:, 1:]]), -np.inf)
    if x.shape[1] < 4:
        # So few rates do not settle a curve's four parameters.
        lower, upper = first, last
    rows, gap = np.arange(len(x)), steps.argmin(1)
    between = (x[rows, gap] + x[rows, gap + 1]) / 2
    rate = np.where(near_steps.any(1), between, halfway[rows, rss.argmin(1)])

    df = np.where(points > 4, points - 4, np.where(points > 2, points - 2, np.nan))
    noise = np.sqrt(np.where(points > 4, best, line.rss + batch.scatter) / df)
    fall = curves.logistic(x[:, 0], *curve[:4]) - curves.logistic(x[:, -1], *curve[:4])
    significant = line.slope < -stdtrit(df, 0.975) * noise * np.sqrt(line.slope_variance)
    found = {"fall": fall, "fall_rate": rate, "fall_low": lower.min(1), "fall_high": upper.max(1)}
    falls = significant & (fall >= NEGLIGIBLE)
    return {"noise": noise} | {name: np.where(falls, v, np.nan) for name, v in found.items()}


def _halfway(first: Floats, last: Floats, midpoint: Floats, scale: Floats) -> Floats:
    """Where a logistic curve is halfway between its heights at the first and the last rate."""
    height = sum(np.tanh((x - midpoint) / (2 * scale)) for x in (first, last)) / 2
    with np.errstate(divide="ignore"):
        return np.clip(midpoint + 2 * scale * np.arctanh(height), first, last)


def _at_chance(batch: Means, chance: Floats, noise: Floats) -> NDArray[np.bool_]:
    """Whether the series as a whole has not learned, nor any run of its lowest or highest rates.

    The intervals are 3.5 standard errors wide on each side, since many runs are tried. A cap on
    that keeps very noisy data from being written off.
    """
    learned = np.zeros(len(chance), bool)
    for order in (np.s_[:, :], np.s_[:, ::-1]):
        points = batch.weight[order].cumsum(1)
        means = (batch.weight * batch.y)[order].cumsum(1) / points
        margin = np.minimum(3.5 * noise, 0.15)[:, None] / np.sqrt(points)
        runs = learning(means, means - margin, means + margin, chance[:, None])
        learned |= (runs == LEARNED).any(1)
    return np.asarray(~learned & (runs[:, -1] == NOT_LEARNED))


def _snap(values: Floats) -> Floats:
    return np.where(np.abs(values) < _ROUNDING, 0.0, values)
