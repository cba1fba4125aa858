"""Every analysis of a table of series, and of a whole sweep."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from wuglab.analysis.comparison import Comparison, against_people, compare
from wuglab.analysis.confounds import confounds, length_table
from wuglab.analysis.quantal import step_or_slope
from wuglab.analysis.series import Series, beside, sweep_series
from wuglab.analysis.tokens import TypesOrTokens, types_or_tokens


@dataclass(frozen=True)
class Shapes:
    """How accuracy changes with exceptions, and with types and repetitions."""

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

    shapes: Shapes
    comparison: Comparison
    people: pd.DataFrame
    lengths: pd.DataFrame
    warnings: list[str]


def analyse_series(series: Series) -> Shapes:
    """Ask of each series "step or slope?", and of each group of them "types or tokens?"."""
    return Shapes(series, step_or_slope(series), types_or_tokens(series))


def analyse_sweep(
    results: pd.DataFrame, learner_settings: Collection[str], people: pd.DataFrame
) -> SweepAnalysis:
    """Analyse a sweep's results, of which there must be at least one."""
    comparison = compare(results, learner_settings)
    return SweepAnalysis(
        analyse_series(sweep_series(results)),
        comparison,
        against_people(comparison, people),
        length_table(results, comparison),
        confounds(results, comparison),
    )
