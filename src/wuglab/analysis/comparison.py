"""Learners beside one another and beside people, condition by condition."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wuglab.analysis.series import describe, number_groups, records, varying

PEOPLE_COLUMNS = ("group", "source", "note", "accuracy", "learned")
_NEVER_OWN = ("test", "types", "exceptions", "exception_rate", "repetitions")


@dataclass(frozen=True)
class Comparison:
    """Mean accuracy of each variant (a learner with one choice of its settings) by condition."""

    conditions: pd.DataFrame
    """Row i holds the test set and the design's settings of condition i."""
    variants: pd.DataFrame
    """Row j holds the learner and its own swept settings."""
    means: pd.DataFrame
    """`condition`, `variant`, `accuracy`, its `se` over the `seeds`, `luce` and `chance`."""

    def name(self, variant: int) -> str:
        """A variant in words, with only the settings that differ within its learner."""
        learner = self.variants["learner"][variant]
        kin = self.variants[self.variants["learner"] == learner].drop(columns="learner")
        settings = describe(records(kin[varying(kin)].loc[[variant]])[0])
        return f"{learner} ({settings})" if settings else str(learner)

    def place(self, condition: int) -> str:
        """A condition in words."""
        keys = self.conditions.drop(columns="exception_rate")
        return describe(records(keys[varying(keys, ["types", "exceptions"])].loc[[condition]])[0])

    def spread(self) -> "pd.Series[float]":
        """The highest accuracy minus the lowest in each condition, largest first."""
        accuracy = self.means.groupby("condition")["accuracy"]
        return (accuracy.max() - accuracy.min()).sort_values(ascending=False, kind="stable")

    def by_luce_choice(self) -> "Comparison":
        """The variants that give a Luce choice probability, with that as their accuracy."""
        means = self.means.dropna(subset="luce").reset_index(drop=True)
        return replace(self, means=means.assign(accuracy=means["luce"], se=np.nan))

    def table(self) -> pd.DataFrame:
        """A row for each variant in each condition, with the condition's `spread`."""
        means = self.means
        keys = pd.concat(
            [
                self.variants.iloc[means["variant"]].reset_index(drop=True),
                self.conditions.iloc[means["condition"]].reset_index(drop=True),
            ],
            axis=1,
        )
        spread = means["condition"].map(self.spread()).rename("spread")
        return pd.concat([keys, means[["accuracy", "se", "seeds"]], spread], axis=1)


def compare(results: pd.DataFrame, learner_settings: Collection[str] = ()) -> Comparison:
    """Average a sweep's results over initialisations, then over seeds.

    A column is a learner's own if `learner_settings` names it or some rows leave it empty.
    """
    names = list(results.columns)
    identity = [n for n in names[: names.index("accuracy")] if n not in ("seed", "initialisation")]
    own = [
        name
        for name in identity
        if name not in _NEVER_OWN
        and (name == "learner" or name in learner_settings or results[name].isna().any())
    ]
    condition, conditions = number_groups(results, [n for n in identity if n not in own])
    variant, variants = number_groups(results, own)
    rows = pd.DataFrame(
        {
            "condition": condition,
            "variant": variant,
            "seed": results["seed"],
            "accuracy": results["accuracy"],
            "luce": results.get("luce", np.nan),
            "chance": np.where(results["stems"].notna(), 0, 0.5) if "stems" in results else 0.5,
        }
    ).astype({"accuracy": float, "luce": float})
    seeds = rows.groupby(["condition", "variant", "seed"]).mean()
    means = seeds.groupby(["condition", "variant"]).agg(
        accuracy=("accuracy", "mean"),
        se=("accuracy", "sem"),
        seeds=("accuracy", "size"),
        luce=("luce", "mean"),
        chance=("chance", "mean"),
    )
    return Comparison(conditions, variants, means.reset_index())


def match_people(comparison: Comparison, people: pd.DataFrame) -> pd.DataFrame:
    """`row` and `condition`: each row of `people` with every condition that has its values."""
    conditions = comparison.conditions
    pairs = []
    for row, person in enumerate(people.to_dict("records")):
        fits = np.ones(len(conditions), bool)
        for name, value in person.items():
            if name in PEOPLE_COLUMNS or name not in conditions or pd.isna(value):
                continue
            if name == "exception_rate":
                fits &= abs(conditions[name] - value) <= 0.5 / conditions["types"] + 1e-9
            else:
                fits &= conditions[name].isin([value])
        pairs += [(row, condition) for condition in np.flatnonzero(fits)]
    return pd.DataFrame(pairs, columns=["row", "condition"], dtype=int)


def against_people(comparison: Comparison, people: pd.DataFrame) -> pd.DataFrame:
    """For each `row` of people and each `variant`: `accuracy`, `luce`, `gap` and `agrees`.

    `gap` is the distance from people's accuracy. `agrees` is 1 or 0 where people's result is
    `learned`; a model has learned if it is at least halfway from chance to perfect.
    """
    matched = match_people(comparison, people).merge(comparison.means, on="condition")
    table = matched.groupby(["row", "variant"])[["accuracy", "luce", "chance"]].mean().reset_index()
    theirs = people.reindex(columns=["accuracy", "learned"]).astype("Float64").astype(float)
    accuracy, learned = theirs.to_numpy()[table["row"]].T
    learns = table["accuracy"] >= (1 + table["chance"]) / 2
    groups = people.reindex(columns=["group"]).astype(object).fillna("people")["group"]
    return table.assign(
        group=groups.to_numpy()[table["row"]],
        gap=abs(table["accuracy"] - accuracy),
        luce_gap=abs(table["luce"] - accuracy),
        agrees=np.where(np.isnan(learned), np.nan, learns == learned),
    )
