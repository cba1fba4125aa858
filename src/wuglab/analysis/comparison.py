"""Learners beside one another and beside people, condition by condition."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wuglab.analysis.estimates import LEARNED, UNCLEAR, estimate, learning, name_of, values_of
from wuglab.analysis.series import describe, number_groups, records, varying
from wuglab.core.schema import REPLICATES, Schema

PEOPLE_COLUMNS = ("group", "source", "note", "accuracy", "n", "sd", "learned")
_ALSO = ("accuracy", "luce", "heard_accuracy", "heard_luce", "unexposed_accuracy", "unexposed_luce")


@dataclass(frozen=True)
class Comparison:
    """The result of each variant (a learner with one choice of its settings) in each condition."""

    conditions: pd.DataFrame
    """Row i holds the test set and the design's settings of condition i."""
    variants: pd.DataFrame
    """Row j holds the learner and its own swept settings."""
    values: pd.DataFrame
    """For each result: its `condition`, `variant` and replicates, and its `values_of`."""
    means: pd.DataFrame
    """The same, averaged for each condition and variant by `summarise`."""

    @property
    def measure(self) -> str:
        return name_of(self.means["measure"])

    def of(self, learner: str) -> pd.DataFrame:
        """The rows of `means` that are one learner's."""
        own = self.variants.index[self.variants["learner"] == learner]
        return self.means[self.means["variant"].isin(own)]

    def name(self, variant: int) -> str:
        """A variant in words, with only the settings that differ within its learner."""
        learner = self.variants["learner"][variant]
        kin = self.variants[self.variants["learner"] == learner].drop(columns="learner")
        settings = describe(records(kin[varying(kin)].loc[[variant]])[0])
        return f"{learner} ({settings})" if settings else str(learner)

    def place(self, condition: int) -> str:
        """A condition in words."""
        keys = self.conditions.drop(columns="exception_rate")
        names = varying(keys, ["types", "exceptions", "exceptions_in"])
        return describe(records(keys[names].loc[[condition]])[0])

    def spread(self) -> "pd.Series[float]":
        """The highest mean minus the lowest in each condition, largest first."""
        values = self.means.groupby("condition")["value"]
        return (values.max() - values.min()).sort_values(ascending=False, kind="stable")

    def table(self) -> pd.DataFrame:
        """A row for each variant in each condition, with the condition's `spread`."""
        means = self.means.assign(spread=self.means["condition"].map(self.spread()))
        parts = [
            self.variants.iloc[means["variant"]].reset_index(drop=True),
            self.conditions.iloc[means["condition"]].reset_index(drop=True),
            means[["measure", "value", "low", "high", "learned", "seeds", "fits", "spread"]].rename(
                columns={"value": "mean", "low": "ci_low", "high": "ci_high"}
            ),
            means[list(_ALSO)].dropna(axis=1, how="all"),
        ]
        return pd.concat(parts, axis=1)


def compare(
    results: pd.DataFrame, schema: Schema, seed_independent: Collection[str] = ()
) -> Comparison:
    """Average a sweep's results. For a `seed_independent` learner, one fit is enough."""
    condition, conditions = number_groups(results, schema.conditions)
    variant, variants = number_groups(results, schema.variants)
    others = results.reindex(columns=[*REPLICATES, *_ALSO, "no_opinion", "pairs", "stems"])
    others = others.astype(float)
    values = values_of(results, results["learner"]).assign(
        condition=condition,
        variant=variant,
        steady=results["learner"].isin(seed_independent),
        **{name: others[name] for name in (*REPLICATES, *_ALSO)},
        no_opinion=others["no_opinion"] / others["pairs"].fillna(others["stems"]),
    )
    return Comparison(conditions, variants, values, summarise(values, ["condition", "variant"]))


def in_tokens(rows: pd.DataFrame) -> "pd.Series[bool]":
    """The results or conditions whose exceptions are tokens of every type, and not types."""
    return rows.reindex(columns=["exceptions_in"])["exceptions_in"] == "tokens"


def summarise(values: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each group's `estimate`, whether it `learned`, and its means of the other measures.

    One fit of a learner that depends on its seed shows nothing about the next, so it is unclear.
    """
    others = [*_ALSO, "no_opinion", "chance", "steady"]
    rest = values.groupby([*by, "seed"])[others].mean().groupby(by).mean()
    means = (
        estimate(values, by).join(rest, on=by).join(values.groupby(by)["measure"].first(), on=by)
    )
    verdict = learning(means["value"], means["low"], means["high"])
    return means.assign(
        learned=np.where((means["fits"] > 1) | (means["steady"] > 0), verdict, UNCLEAR)
    )


def match_people(comparison: Comparison, people: pd.DataFrame) -> pd.DataFrame:
    """`row` and `condition`: each row of `people` with every condition that has its values."""
    conditions = comparison.conditions
    pairs = []
    for row, person in enumerate(people.to_dict("records")):
        fits: Any = np.ones(len(conditions), bool)
        for name, value in person.items():
            if name not in PEOPLE_COLUMNS and name in conditions and pd.notna(value):
                fits &= has_value(conditions, str(name), value)
        # A learner that heard nothing is a baseline, and stands for no one unless it is asked for.
        if "repetitions" in conditions and (heard := fits & (conditions["repetitions"] > 0)).any():
            fits = heard
        pairs += [(row, condition) for condition in np.flatnonzero(fits)]
    return pd.DataFrame(pairs, columns=["row", "condition"], dtype=int)


def has_value(conditions: pd.DataFrame, name: str, value: Any) -> "pd.Series[bool]":
    """The conditions with a value in a column. A rate stands for the nearest whole count."""
    if name == "exception_rate" and not isinstance(value, str):
        return (conditions[name] - float(value)).abs() <= _rate_of_one(conditions) / 2 + 1e-9
    return conditions[name].isin([value])


def _rate_of_one(conditions: pd.DataFrame) -> "pd.Series[float]":
    """What one more exception adds to the rate, whether that counts types or tokens."""
    own = conditions["exception_rate"] / conditions["exceptions"]
    return own.fillna(own.groupby(conditions["types"]).transform("min")).fillna(
        1 / conditions["types"]
    )


def against_people(comparison: Comparison, people: pd.DataFrame) -> pd.DataFrame:
    """For each `row` of people and each `variant`: the summary of the matching conditions.

    Where people's result is `learned`, `agrees` is 1 or 0, unless the variant's is `unclear`.
    """
    matched = match_people(comparison, people).merge(comparison.values, on="condition")
    table = summarise(matched, ["row", "variant"])
    theirs = people.reindex(columns=["learned"]).astype("Float64").astype(float)
    learned = theirs["learned"].to_numpy()[table["row"]]
    groups = people.reindex(columns=["group"]).astype(object).fillna("people")["group"]
    asked, unclear = ~np.isnan(learned), table["learned"] == UNCLEAR
    return table.assign(
        group=groups.to_numpy()[table["row"]],
        agrees=np.where(asked & ~unclear, (table["learned"] == LEARNED) == learned, np.nan),
        unclear=asked & unclear,
    )
