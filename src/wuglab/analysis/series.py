"""Results as series of points: what every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WITHIN_SERIES = ("exceptions", "exception_rate", "seed", "initialisation")
"""The identifying columns of a sweep's results that vary inside a series."""


@dataclass(frozen=True)
class Series:
    """Accuracy against exceptions, for each combination of the other settings."""

    keys: pd.DataFrame
    """Row i names series i: its `types`, and its learner, test set and settings if it has them."""
    points: pd.DataFrame
    """`series`, `exceptions`, `rate` and `accuracy` of each data set or participant, in order."""
    chance: Floats
    """The accuracy, in each series, of a learner that has learned nothing."""

    def means(self) -> pd.DataFrame:
        """For each series and rate: the mean `accuracy`, its `points` and their `variance`."""
        levels = self.points.groupby(["series", "exceptions", "rate"])["accuracy"]
        return levels.agg(accuracy="mean", points="size", variance="var").reset_index()


def split_series(
    rows: pd.DataFrame, by: Sequence[str], replicate: str | None, chance: float | None = None
) -> Series:
    """Group rows into series, and average those that share a replicate and an exception count.

    With no `replicate` column, each row is a point. Chance defaults to 0.5, and to 0 for rows
    that count `stems`, whose accuracy is a share of productions.
    """
    rows = rows.dropna(subset="accuracy").reset_index(drop=True)
    series, keys = number_groups(rows, by)
    marked = pd.DataFrame(
        {
            "series": series,
            "exceptions": rows["exceptions"].astype(int),
            "replicate": pd.factorize(rows[replicate])[0] if replicate else rows.index,
            "accuracy": rows["accuracy"].astype(float),
        }
    )
    points = marked.groupby(["series", "exceptions", "replicate"], as_index=False).mean()
    points["rate"] = points["exceptions"] / keys["types"].to_numpy(float)[points["series"]]
    levels = np.full(len(keys), 0.5 if chance is None else chance)
    if chance is None and "stems" in rows and "stems" not in by:
        levels[series[rows["stems"].notna()]] = 0
    return Series(keys, points.drop(columns="replicate"), levels)


def sweep_series(results: pd.DataFrame) -> Series:
    """The series of a sweep's own results."""
    return split_series(results, sweep_settings(list(results.columns)), "seed")


def sweep_settings(columns: Sequence[str]) -> list[str]:
    """The columns that name a series in a sweep's results: all stand before `accuracy`."""
    return [name for name in columns[: columns.index("accuracy")] if name not in WITHIN_SERIES]


def number_groups(rows: pd.DataFrame, by: Sequence[str]) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """Each row's group, and the groups' values: numbers ascending, text in order of appearance.

    An empty cell is a value like any other.
    """
    numbers = np.zeros(len(rows), np.intp)
    for name in by:
        column = rows[name]
        codes, values = pd.factorize(column, sort=column.dtype.kind in "iuf")
        numbers = pd.factorize(numbers * (len(values) + 1) + codes + 1, sort=True)[0]
    first = np.unique(numbers, return_index=True)[1]
    return numbers, rows[list(by)].iloc[first].reset_index(drop=True)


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
