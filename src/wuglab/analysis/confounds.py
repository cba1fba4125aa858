"""Signs in a sweep's results that accuracy may not mean what it seems to."""

import pandas as pd

from wuglab.analysis.comparison import Comparison
from wuglab.analysis.series import number_groups

_MANY_TIES = 0.1
_FAR_BELOW_CHANCE = 0.15
_LENGTH_HELPS = 0.1
_CLEAR_LEAD, _FAINT_LUCE, _OFTEN = 0.1, 0.02, 0.1


def length_table(results: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Each variant's accuracy on pairs of unequal length, beside what length alone would score."""
    if "length_accuracy" not in results or results["length_accuracy"].isna().all():
        return pd.DataFrame()
    rows = results.dropna(subset="length_accuracy")
    by = [*comparison.variants.columns, *(["test"] if "test" in rows else [])]
    numbers, keys = number_groups(rows, by)
    table = rows.groupby(numbers).agg(
        accuracy=("accuracy", "mean"),
        length_alone=("length_accuracy", "mean"),
        length_lowest=("length_accuracy", "min"),
        length_highest=("length_accuracy", "max"),
    )
    table = keys.dropna(axis=1, how="all").join(table)
    return table.sort_values(
        "length_alone", key=lambda score: -abs(score - 0.5), kind="stable", ignore_index=True
    )


def confounds(results: pd.DataFrame, comparison: Comparison) -> list[str]:
    """Warnings in plain words, learner by learner."""
    warnings = []
    for learner, rows in results.groupby("learner", sort=False):
        found = [check(rows) for check in (_length, _ties, _faint, _no_probability, _mixed)]
        found.append(_below_chance(str(learner), comparison))
        warnings += [f"{learner}: {warning}" for warning in found if warning]
    means = comparison.means
    if len(lone := means[(means["fits"] == 1) & (means["steady"] == 0)]):
        names = ", ".join(comparison.variants["learner"][lone["variant"]].unique())
        warnings.append(
            f"{names}: a condition has one model, which may owe its result to its random start. "
            "Its interval covers the test items alone. Add seeds or initialisations."
        )
    if means["seeds"].max() == 1 and len(comparison.conditions) > 1:
        warnings.append(
            "Each condition has one data set, so a difference between two conditions may be an "
            "accident of their items."
        )
    return warnings


def _length(rows: pd.DataFrame) -> str:
    if "length_accuracy" not in rows:
        return ""
    lead = abs(rows["length_accuracy"].astype(float) - 0.5)
    if not (affected := int((lead >= _LENGTH_HELPS).sum())):
        return ""
    extreme = rows["length_accuracy"].iloc[lead.argmax()]
    return (
        f"the members of test pairs differ in length, and in {affected:,} of {len(rows):,} "
        f"results that favours one of them. Preferring fewer pieces, with no learning, would "
        f"score as {'much' if extreme > 0.5 else 'little'} as {extreme:.2f}."
    )


def _ties(rows: pd.DataFrame) -> str:
    """A warning on many ties. Tying on every pair is a learner's way to abstain, and gets none."""
    if "ties" not in rows or "pairs" not in rows:
        return ""
    share = (rows["ties"] / rows["pairs"]).astype(float)
    if not (affected := int(share.between(_MANY_TIES, 1, inclusive="left").sum())):
        return ""
    return (
        f"in {affected:,} of {len(rows):,} results, some but not all pairs are ties "
        f"({_MANY_TIES:.0%} or more). A tie counts as half right."
    )


def _faint(rows: pd.DataFrame) -> str:
    """A warning where accuracy is far from chance only because it magnifies tiny preferences."""
    if "luce" not in rows or "pairs" not in rows:
        return ""
    faint = (abs(rows["luce"].astype(float) - 0.5) < _FAINT_LUCE) & rows["pairs"].notna()
    affected = int((faint & (abs(rows["accuracy"] - 0.5) >= _CLEAR_LEAD)).sum())
    if affected < _OFTEN * len(rows):
        return ""
    return (
        f"in {affected:,} of {len(rows):,} results, pairs are decided by tiny margins: accuracy "
        f"is far from chance, but P(rule) is within {_FAINT_LUCE} of it."
    )


def _no_probability(rows: pd.DataFrame) -> str:
    lacking = len(rows) - (rows["luce"].count() if "luce" in rows else 0)
    return bool(lacking) * (
        f"{lacking:,} of {len(rows):,} results give no probabilities, so its findings rest on "
        "accuracy, which counts the slightest preference in full. A slope can pass for a step."
    )


def _mixed(rows: pd.DataFrame) -> str:
    kinds = [
        f"{name} ({', '.join(map(str, rows[name].dropna().unique()))})"
        for name in ("device", "precision")
        if name in rows and rows[name].nunique() > 1
    ]
    return f"the results differ in {' and '.join(kinds)}." if kinds else ""


def _below_chance(learner: str, comparison: Comparison) -> str:
    means = comparison.of(learner)
    # Where exceptions are the majority, preferring their pattern is no surprise.
    minority = comparison.conditions["exception_rate"].to_numpy()[means["condition"]] < 0.5
    below = means[minority & (means["value"] < means["chance"] - _FAR_BELOW_CHANCE)]
    if below.empty:
        return ""
    place = comparison.place(below["condition"].iloc[below["value"].argmin()])
    return (
        f"prefers the foil in {len(below):,} of {len(means):,} conditions, down to "
        f"{below['value'].min():.2f} at {place}. Check that nothing but the rule tells the "
        "members of a pair apart."
    )
