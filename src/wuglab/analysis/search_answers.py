"""The answers of the searches that have no threshold: the fewest types, and a fall among tokens."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wuglab.analysis.estimates import criterion, estimate, name_of, values_of
from wuglab.analysis.searched import judge_fall, points_of
from wuglab.analysis.series import beside, number_groups, split_series
from wuglab.analysis.verdicts import sentence
from wuglab.core.schema import RATES, REPLICATES, TYPES, Schema


class FewestTypes(NamedTuple):
    """Row i of `keys` and of `table` is one series of sizes."""

    keys: pd.DataFrame
    table: pd.DataFrame
    """`fewest` is the least size tried whose mean reaches the criterion, and `not_at` the size
    tried before it. `low` is the largest size up to which every 95% interval lies below the
    criterion, and `high` the least size whose interval lies above it. `lost_at` is a larger size
    that falls short again. Each is missing if there is no such size."""
    means: pd.DataFrame
    """`series`, `types`, and the mean `value` from `low` to `high`."""

    def rows(self) -> pd.DataFrame:
        return beside(self.keys, self.table)


def fewest_types(
    results: pd.DataFrame, schema: Schema, searches: Sequence[Mapping[str, Any]]
) -> FewestTypes | None:
    """`searches` gives each one's `axis`, `trials`, fixed `rate` and whether it `finished`."""
    parts = [
        pd.DataFrame({"trial": search["trials"]}).assign(
            _search=number, _rate=search["rate"], _finished=search["finished"]
        )
        for number, search in enumerate(searches)
        if search["axis"] == TYPES
    ]
    if not parts or (rows := results.merge(pd.concat(parts).drop_duplicates(), on="trial")).empty:
        return None
    rate = rows["_rate"].astype(float)
    rows = rows.assign(exception_rate=rate, exceptions=rows["exceptions"].mask(rate.notna()))
    by = [name for name in schema.identity if name not in ("types", *REPLICATES)]
    series, keys = number_groups(rows, [*by, "_search"])
    values = values_of(rows, series).join(rows[["types", *REPLICATES, "_finished"]])
    values = values.assign(series=series)
    means = estimate(values, ["series", "types"])
    table = pd.DataFrame([_crossing(own) for _, own in means.groupby("series")], dtype="Int64")
    firsts = values.groupby("series").first()
    table = table.assign(measure=firsts["measure"], finished=firsts["_finished"])
    keys = keys[by].astype({"exceptions": "Int64"})
    return FewestTypes(keys.dropna(axis=1, how="all"), table, means)


def _crossing(means: pd.DataFrame) -> dict[str, Any]:
    sizes = means["types"]
    value, low, high = (means[name].round(10) >= criterion() for name in ("value", "low", "high"))
    return {
        "fewest": sizes[value].min(),
        "not_at": sizes[~value.cummax()].max(),
        "low": sizes[~high.cummax()].max(),
        "high": sizes[low].min(),
        "lost_at": sizes[value.cummax() & ~value].min(),
        "sizes": len(sizes),
        "models": means["fits"].min(),
    }


def falls_in_tokens(results: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """For each searched series of results whose exceptions are tokens: its keys, and its fall."""
    if results.empty:
        return pd.DataFrame()
    series = split_series(results, schema.series)
    tokens = (results["exceptions"] / results["exception_rate"]).to_numpy()
    totals = pd.Series(tokens).groupby(series.rows["series"]).max()
    found = {}
    for number, points in points_of(series, series.searched(RATES)):
        fall, measure = judge_fall(points, None), name_of(series.measure[number])
        if points.y.max() < criterion(series.chance[number]):
            fall = fall._replace(shape="chance", reason="{} never reaches the criterion.")
        rates = np.divide([fall.halfway, fall.low, fall.high], totals[number])
        found[number] = [fall.shape, sentence(fall.reason, measure), len(points.x), *rates]
    columns = ["shape", "reason", "rates", "fall_rate", "fall_low", "fall_high"]
    return beside(series.keys, pd.DataFrame([*found.values()], [*found], columns))
