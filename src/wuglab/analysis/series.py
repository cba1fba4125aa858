"""Results as series of points: what every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wuglab.analysis.arrays import Floats, first_rows
from wuglab.analysis.estimates import estimate, values_of
from wuglab.core.schema import SEARCHED


@dataclass(frozen=True)
class Series:
    """A measure against exceptions, for each combination of the other settings."""

    keys: pd.DataFrame
    """Row i names series i: its `types`, and its learner, test set and settings if it has them."""
    points: pd.DataFrame
    """`series`, `exceptions`, `rate` and `value` of each data set or participant, in order."""
    chance: Floats
    """The value, in each series, of a learner that has learned nothing."""
    measure: NDArray[np.str_]
    """The column that each series' values come from."""
    rows: pd.DataFrame
    """What the points are means of, with people's `list`, `item` and `trials` if known."""
    bounded: bool = True
    """Whether the measure is a proportion. One that is not, such as a time, has no chance level."""
    of_people: bool = False

    def searched(self, axis: str) -> NDArray[np.bool_]:
        """The series in which a search on an axis chose any point."""
        return np.isin(self.keys.index, self.rows["series"][self.rows[SEARCHED] == axis])

    def means(self) -> pd.DataFrame:
        """For each series and rate: the mean `value`, its `points` and their `variance`."""
        levels = self.points.groupby(["series", "exceptions", "rate"])["value"]
        return levels.agg(value="mean", points="size", variance="var").reset_index()

    def estimates(self, chosen: Sequence[int]) -> pd.DataFrame:
        """The chosen series' means at each rate, `x`, with their intervals."""
        rows = self.rows[self.rows["series"].isin(chosen)]
        means = estimate(rows, ["series", "exceptions"], self.bounded)
        return means.assign(x=means["exceptions"] / means["series"].map(self.keys["types"]))


def split_series(
    rows: pd.DataFrame,
    by: Sequence[str],
    replicate: str | None = "seed",
    chance: float | None = None,
    measure: str | None = None,
) -> Series:
    """Group rows into series, and average those that share a replicate and an exception count.

    With no `replicate` column, each row is a point. `values_of` gives the other defaults.
    """
    rows = rows.reset_index(drop=True)
    series, keys = number_groups(rows, by)
    marked = values_of(rows, series, measure).assign(
        series=series,
        exceptions=rows["exceptions"].astype(int),
        seed=pd.factorize(rows[replicate])[0] if replicate else rows.index,
        initialisation=pd.factorize(rows["initialisation"])[0] if "initialisation" in rows else 0,
        **{SEARCHED: rows.get(SEARCHED)},
    )
    points = marked.groupby(["series", "exceptions", "seed"], as_index=False)[["value"]].mean()
    points["rate"] = points["exceptions"] / keys["types"].to_numpy(float)[points["series"]]
    first = marked.iloc[first_rows(series)]
    levels = (
        first["chance"].to_numpy(float) if chance is None else np.full(len(keys), float(chance))
    )
    return Series(keys, points.drop(columns="seed"), levels, first["measure"].to_numpy(str), marked)


def number_groups(rows: pd.DataFrame, by: Sequence[str]) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """Each row's group, and the groups' values: numbers ascending, text in order of appearance.

    An empty cell is a value like any other.
    """
    numbers = np.zeros(len(rows), np.intp)
    for name in by:
        column = rows[name]
        codes, values = pd.factorize(column, sort=column.dtype.kind in "iuf")
        numbers = pd.factorize(numbers * (len(values) + 1) + codes + 1, sort=True)[0]
    return numbers, rows[list(by)].iloc[first_rows(numbers)].reset_index(drop=True)


def beside(keys: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Both tables' columns. A setting that has the name of a value becomes `setting_<name>`."""
    clashes = {name: f"setting_{name}" for name in keys if name in values}
    return keys.rename(columns=clashes).join(values, how="right").reset_index(drop=True)


def varying(keys: pd.DataFrame, always: Sequence[str] = ()) -> list[str]:
    """The columns that tell rows apart, with the learner and any that are `always` wanted."""
    return [n for n in keys.columns if n == "learner" or n in always or keys[n].nunique() > 1]


def records(keys: pd.DataFrame) -> list[dict[Any, Any]]:
    """Each row as a dict, even of no columns."""
    return keys.to_dict("records") or [{} for _ in keys.index]


def describe(key: Mapping[Any, Any]) -> str:
    """Settings in words, such as `bayes, 2,000 types, alpha 0.9`. Empty ones are left out."""
    return ", ".join(_phrase(name, value) for name, value in key.items() if pd.notna(value))


def _phrase(name: str, value: Any) -> str:
    if name in ("types", "repetitions", "exceptions") and not isinstance(value, str):
        return f"{value:,.10g} {name.removesuffix('s') if value == 1 else name}"
    shown = f"{value:.6g}" if isinstance(value, float) else str(value)
    return shown if name == "learner" else f"{name} {shown}"
