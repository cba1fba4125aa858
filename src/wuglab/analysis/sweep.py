"""Every analysis of a table of series, and of a whole sweep."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from wuglab.analysis.comparison import Comparison, against_people, compare, in_tokens
from wuglab.analysis.confounds import confounds, length_table
from wuglab.analysis.published import Published, against_published
from wuglab.analysis.quantal import step_or_slope
from wuglab.analysis.search_answers import FewestTypes, falls_in_tokens, fewest_types
from wuglab.analysis.series import Series, beside, number_groups, split_series
from wuglab.analysis.tokens import TypesOrTokens, types_or_tokens
from wuglab.core.schema import AFTER, MEASURES, SEARCHED, TYPES, Schema


@dataclass(frozen=True)
class Shapes:
    """How a measure changes with exceptions, and with types and repetitions."""

    series: Series
    steps: pd.DataFrame
    """Row i is the step-or-slope analysis of series i."""
    tokens: TypesOrTokens

    def tables(self) -> dict[str, pd.DataFrame]:
        """Both analyses, each row beside the settings that name it."""
        return {
            "quantal": beside(self.series.keys, self.steps),
            "types_or_tokens": beside(self.tokens.keys, self.tokens.table),
        }


@dataclass(frozen=True)
class SweepAnalysis:
    """What a sweep's report says."""

    shapes: Shapes | None
    """Of the results whose exceptions are types, since the threshold counts those."""
    comparison: Comparison
    """Of each model as it was last tested."""
    curves: Comparison | None
    """Of the models that were tested several times, at each time."""
    heard: Comparison | None
    """Of the learners that were also tested on heard words, as two variants each."""
    unexposed: Comparison | None
    """Of the learners that were also tested with no exposure, likewise."""
    told: Collection[str]
    """The learners that were told the rule."""
    people: pd.DataFrame
    published: list[Published]
    """For each group of people that has accuracies: which variants are nearest."""
    lengths: pd.DataFrame
    warnings: list[str]
    fewest: FewestTypes | None
    token_falls: pd.DataFrame
    """Of the searched series whose exceptions are tokens."""


def analyse_series(series: Series) -> Shapes:
    """Ask of each series "step or slope?", and of each group of them "types or tokens?"."""
    return Shapes(series, step_or_slope(series), types_or_tokens(series))


def analyse_sweep(
    results: pd.DataFrame,
    schema: Schema,
    traits: Mapping[str, Collection[str]],
    people: pd.DataFrame,
    searches: Sequence[Mapping[str, Any]] = (),
) -> SweepAnalysis:
    """Analyse a sweep's results, of which there must be at least one."""
    steady = [name for name, own in traits.items() if "seed_independent" in own]
    curves = None
    if AFTER in schema.settings:
        tested = results[results[AFTER].notna()]
        curves = compare(tested, schema, steady) if tested[AFTER].nunique() > 1 else None
        results = last_tested(results)
    comparison = compare(results, schema, steady)
    matched = against_people(comparison, people)
    graded = [
        variant
        for variant, name in enumerate(comparison.variants["learner"])
        if not {"states_probabilities", "deterministic_choice"}.intersection(traits.get(name, ()))
    ]
    by_types = results[~in_tokens(results) & ~_only_sizes(results, schema)]
    return SweepAnalysis(
        analyse_series(split_series(by_types, schema.series)) if len(by_types) else None,
        comparison,
        curves,
        _beside_control(results, schema, "heard", "test words", "novel"),
        _beside_control(results, schema, "unexposed", "tested", "exposed"),
        [name for name, own in traits.items() if "told_the_rule" in own],
        matched,
        against_published(matched, people, graded),
        length_table(results, comparison),
        confounds(results, comparison),
        fewest_types(results, schema, searches),
        falls_in_tokens(results[in_tokens(results) & bool(searches)], schema),
    )


def _only_sizes(results: pd.DataFrame, schema: Schema) -> "pd.Series[bool]":
    """The rows of the sizes that nothing but a search for the fewest types has tried."""
    chosen = results.reindex(columns=[SEARCHED])[SEARCHED] == TYPES
    if not chosen.any():
        return chosen
    return chosen.groupby(number_groups(results, schema.series)[0]).transform("all")


def last_tested(results: pd.DataFrame) -> pd.DataFrame:
    """`after` stays only where the last test came before the end of training."""
    after = results[AFTER].astype(float)
    last = after.groupby([results["learner"], results["repetitions"]]).transform("max")
    kept = results.assign(**{AFTER: after.mask(after == results["repetitions"])})
    return kept[~(after < last)].reset_index(drop=True)


def _beside_control(
    results: pd.DataFrame, schema: Schema, prefix: str, setting: str, own: str
) -> Comparison | None:
    """The rows that have a control, whose columns begin with `prefix`, as two variants each."""
    marker = f"{prefix}_accuracy"
    if marker not in results or (rows := results.dropna(subset=marker)).empty:
        return None
    controls = {name: rows[f"{prefix}_{name}"] for name in MEASURES if f"{prefix}_{name}" in rows}
    both = [rows.assign(**{setting: own}), rows.assign(**controls | {setting: prefix})]
    schema = replace(schema, settings=(*schema.settings, setting))
    return compare(pd.concat(both, ignore_index=True), schema)
