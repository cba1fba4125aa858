"""Types or tokens? Whether accuracy follows N, or N × repetitions.

Accuracy is fitted as a logistic curve of log(types × repetitions ** weight). A weight of 0 says
that only types count, and a weight of 1 that a repeated item is worth as much as a new one.
"""

from collections.abc import Mapping
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wuglab.analysis import curves
from wuglab.analysis.arrays import Floats
from wuglab.analysis.curves import Means
from wuglab.analysis.estimates import name_of, t_margin
from wuglab.analysis.series import Series, number_groups
from wuglab.analysis.verdicts import NEGLIGIBLE

WEIGHTS = np.array([-1, -0.5, -0.25, *np.arange(-1, 16) / 10, 1.75, 2, 3, 5, 10])
COLUMNS = """
    verdict weight weight_low weight_high gain_types gain_repetitions sizes shared_rates reason
""".split()  # noqa: SIM905


class TypesOrTokens(NamedTuple):
    """The analysis of each group of series that differ only in types and repetitions."""

    keys: pd.DataFrame
    table: pd.DataFrame
    """A row of `COLUMNS` for each group that crosses two or more sizes with two repetitions."""
    means: pd.DataFrame
    """`group`, `types`, `repetitions`, and `value`, `low` and `high` over the rates they share."""
    chance: Floats
    measure: Mapping[int, str]
    """What each group's values are called."""


def types_or_tokens(series: Series) -> TypesOrTokens:
    """Analyse each group of series. A column named `epochs` may stand for `repetitions`."""
    keys = series.keys
    name = next((n for w in ("repetitions", "epochs") for n in keys.columns if n.lower() == w), "")
    others = [column for column in keys.columns if column not in ("types", name)]
    numbers, groups = number_groups(keys, others)
    chance = np.asarray(pd.Series(series.chance).groupby(numbers).max(), np.float64)
    repetitions = pd.to_numeric(keys[name], errors="coerce") if name else np.nan
    cells = pd.DataFrame({"group": numbers, "types": keys["types"], "repetitions": repetitions})
    cells = cells[(cells["repetitions"] > 0) & series.bounded]
    counts = cells.groupby("group")[["types", "repetitions"]].transform("nunique")
    cells = cells[counts.min(axis=1) > 1].astype(float).astype({"group": int})
    if cells.empty:
        return TypesOrTokens(groups, pd.DataFrame(columns=COLUMNS), cells, chance, {})
    points = series.points.join(cells, on="series", how="inner")
    means = _means_at_shared_rates(points, cells)
    table = pd.DataFrame({"sizes": cells.groupby("group")["types"].nunique()})
    table["shared_rates"] = means.groupby("group")["rates"].first()
    table["shared_rates"] = table["shared_rates"].fillna(0).astype(int)
    table["range"] = _range(points, ["group"])
    table["repetition_range"] = _repetition_range(points)
    parts = []
    for ids, batch in curves.batches(means, "group", "log_types"):
        chosen = means["log_repetitions"][means["group"].isin(ids)].to_numpy()
        rates = table["shared_rates"].reindex(ids).to_numpy(float)
        parts.append(pd.DataFrame(_fit(batch, chosen.reshape(batch.x.shape), rates), index=ids))
    if parts:
        table = table.join(pd.concat(parts))
    table = table.reindex(columns=list(dict.fromkeys([*table.columns, *COLUMNS])))
    measure = {int(group): name_of(series.measure[numbers == group]) for group in table.index}
    table[["verdict", "reason"]] = [
        _judge(row, measure[g]) for g, row in zip(measure, table.itertuples(), strict=True)
    ]
    exact = table["repetition_range"] < 1e-9
    table.loc[exact, ["weight", "weight_low", "weight_high", "gain_repetitions"]] = 0.0
    table.loc[table["verdict"] == "neither", ["weight", "weight_low", "weight_high"]] = np.nan
    margin = t_margin(np.sqrt(means["variance"]), means["points"])
    low, high = ((means["value"] + side * margin).clip(0, 1) for side in (-1, 1))
    return TypesOrTokens(groups, table[COLUMNS], means.assign(low=low, high=high), chance, measure)


def _range(points: pd.DataFrame, by: list[str]) -> "pd.Series[float]":
    accuracy = points.groupby(by)["value"]
    return accuracy.max() - accuracy.min()


def _repetition_range(points: pd.DataFrame) -> "pd.Series[float]":
    """The most that repetitions alone change accuracy; NaN if they never vary alone."""
    condition = ["group", "types", "exceptions"]
    means = points.groupby([*condition, "repetitions"], as_index=False)[["value"]].mean()
    return _range(means[means.duplicated(condition, keep=False)], condition).groupby("group").max()


def _means_at_shared_rates(points: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Compare like with like: keep the exception rates that every series of a group has.

    Rates match if rounding to whole exceptions could explain their difference. Each rate counts
    equally, and its own effect is taken out of the scatter.
    """
    smallest = points.groupby("group")["types"].transform("min")
    anchors = points.loc[points["types"] == smallest, ["group", "rate"]].drop_duplicates()
    points = pd.merge_asof(
        points.assign(slack=np.maximum(0.5 / smallest + 0.5 / points["types"], 0.005)).sort_values(
            "rate"
        ),
        anchors.rename(columns={"rate": "anchor"}).sort_values("anchor"),
        left_on="rate",
        right_on="anchor",
        by="group",
        direction="nearest",
    )
    points = points[(points["rate"] - points["anchor"]).abs() < points["slack"]]
    present = points.groupby(["group", "anchor"])["series"].transform("nunique")
    points = points[present == points["group"].map(cells["group"].value_counts())]
    cell = ["group", "types", "repetitions"]
    by_rate = points.groupby([*cell, "anchor"])["value"].mean()
    effects = by_rate.groupby(["group", "anchor"]).mean().rename("effect")
    points = points.join(effects, on=["group", "anchor"])
    residuals = points.assign(residual=points["value"] - points["effect"]).groupby(cell)
    means = residuals.agg(
        points=("residual", "size"), variance=("residual", "var"), rates=("anchor", "nunique")
    )
    means = means.assign(value=by_rate.groupby(cell).mean()).reset_index()
    return means.assign(
        log_types=np.log2(means["types"]), log_repetitions=np.log2(means["repetitions"])
    )


def _fit(batch: Means, log_repetitions: Floats, rates: Floats) -> dict[str, Floats]:
    """The weight with its profile interval, and the plain gain per doubling of each factor."""
    groups = np.arange(len(batch.x))
    rss = np.empty((len(groups), len(WEIGHTS)))
    for column, weight in enumerate(WEIGHTS):
        index = batch.x + weight * log_repetitions
        # Where types and repetitions cancel exactly, the curve is flat.
        spread = np.ptp(index, axis=1)
        usable = spread > 1e-9
        rss[:, column] = batch.centred()[2]
        if usable.any():
            trial = batch._replace(x=index).take(usable)
            rss[usable, column] = curves.fit_logistic(trial, spread[usable] / 50).rss
    df = batch.weight.sum(1) - rates - 4
    near = rss <= curves.tolerated_rss(rss.min(1), df)[:, None]
    near[df < 1] = True
    # The interval reaches halfway to the next weight tried, and has no end beyond the last.
    edges = np.array([-np.inf, *np.round((WEIGHTS[1:] + WEIGHTS[:-1]) / 2, 3), np.inf])
    design = np.stack([np.ones_like(batch.x), batch.x, log_repetitions], 2)
    gains = (np.linalg.pinv(design) @ batch.y[:, :, None])[:, :, 0]
    gains[np.linalg.matrix_rank(design) < 3] = np.nan
    return {
        "weight": np.where(near.all(1), np.nan, WEIGHTS[rss.argmin(1)]),
        "weight_low": edges[near.argmax(1)],
        "weight_high": edges[len(WEIGHTS) - near[:, ::-1].argmax(1)],
        "gain_types": gains[:, 1].round(10),
        "gain_repetitions": gains[:, 2].round(10),
        "mean_range": np.ptp(batch.y, axis=1),
    }


def _judge(g: Any, measure: str) -> tuple[str, str]:
    if g.range < NEGLIGIBLE:
        return "neither", f"The {measure} is the same in every condition."
    if g.repetition_range < 1e-9:
        return "types", "Repetitions make no difference at all."
    if not g.shared_rates:
        return "inconclusive", "The sizes have no exception rate in common."
    if g.mean_range < NEGLIGIBLE:
        return "neither", f"Neither types nor repetitions change the {measure}."
    only_types = g.weight_low <= 0 <= g.weight_high
    tokens = g.weight_low <= 1.1 and g.weight_high >= 0.9
    if isnan(g.weight) or (only_types and tokens):
        return "inconclusive", "These points fit both types and tokens. Add sizes or seeds."
    if only_types:
        return "types", f"The {measure} follows the number of types, and not types × repetitions."
    if g.weight_high < 0 or max(g.gain_types, g.gain_repetitions) < 0:
        return "inconclusive", f"More types or more repetitions lower the {measure}."
    if tokens:
        return (
            "tokens",
            f"Repetitions matter, and the {measure} is in line with their product with types.",
        )
    worth = "less" if g.weight_high < 1 else "more"
    return "both", f"Repetitions matter, and a repeated item is worth {worth} than a new one."
