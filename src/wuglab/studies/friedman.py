"""What Friedman, Harnad and Shi's two experiments share: criteria, series and figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from wuglab.analysis.estimates import DEFINITION
from wuglab.analysis.series import split_series
from wuglab.analysis.verdicts import LEAST_RATES
from wuglab.api.quantal import Quantal, quantal
from wuglab.core.schema import Schema
from wuglab.report.maps import accuracy_maps
from wuglab.report.page import Block, Picture, Table
from wuglab.studies.claims import CLEAR_DIFFERENCE, HIGH, Claim, NotRun, Outcome
from wuglab.studies.workspace import learning_as, select, summary, with_interval

SIGNIFICANT = 0.05
SERIES = 6
"""Each experiment's claims about the threshold rest on so many series."""

Columns = Callable[[pd.DataFrame], pd.DataFrame]
"""Picks, from all results, the rows that the paper's regressions are fitted to."""
Level = Literal["no learning", "learning", "high"]


def babyberta(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of the paper's one learner."""
    return results[results["learner"] == "babyberta"]


def clean(results: pd.DataFrame, types: int, epochs: int) -> Any:
    """The `summary` of accuracy, the paper's measure, after training with no exceptions."""
    return summary(select(results, types=types, repetitions=epochs, exceptions=0), "accuracy")


def level_claim(
    text: str, published: str, sizes: Sequence[int], epochs: int, level: Level
) -> Claim[pd.DataFrame]:
    """The claim that, with no exceptions, accuracy is at one level for each of some sizes."""

    def test(results: pd.DataFrame) -> Outcome:
        found = [clean(results, size, epochs) for size in sizes]
        obtained = "; ".join(
            f"{with_interval(f)} at {n:,}" for f, n in zip(found, sizes, strict=True)
        )
        if level == "high":
            return Outcome(obtained, all(each["value"] >= HIGH for each in found))
        return learning_as([level == "learning"] * len(found), found, obtained)

    listed = ", ".join(f"{size:,}" for size in sizes)
    words = (
        f"is at least {HIGH} at {listed}."
        if level == "high"
        else f"shows {level} at {listed}. {DEFINITION}"
    )
    criterion = f"With no exceptions and {epochs} epochs, accuracy {words}"
    return Claim(text, published, criterion, test, calibrated=True)


def epochs_claim(text: str, published: str, size: int) -> Claim[pd.DataFrame]:
    """The claim that repeating the same types helps."""

    def test(results: pd.DataFrame) -> Outcome:
        four, ten = (clean(results, size, epochs)["value"] for epochs in (4, 10))
        obtained = f"{four:.3f} after 4 epochs and {ten:.3f} after 10, at {size:,}"
        return Outcome(obtained, round(ten - four, 10) >= CLEAR_DIFFERENCE)

    criterion = (
        f"At {size:,} types with no exceptions, 10 epochs beat 4 by at least {CLEAR_DIFFERENCE}."
    )
    return Claim(text, published, criterion, test, calibrated=True)


def learning_series(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of each series that shows learning and has enough rates on both sides."""
    if rows.empty:
        return rows
    table = _dense_series(rows)
    keys = table.loc[table["verdict"] != "no learning", ["types", "repetitions"]]
    return rows.merge(keys.astype(int))


def jump_claim(
    text: str, published: str, columns: Columns, downward_only: bool
) -> Claim[pd.DataFrame]:
    """The claim that the paper's t-test finds no jump at the threshold."""

    def test(results: pd.DataFrame) -> Outcome:
        table = _tested(columns(results))
        counted = table[table["jump"] < 0] if downward_only else table
        significant = int((counted["p"] < SIGNIFICANT).sum())
        obtained = f"significant in {significant} of {len(table)} series"
        if len(counted):
            s = counted.sort_values("p").iloc[0]
            obtained += (
                f"; least p = {s['p']:.3g} (Holm {s['p_holm']:.3g}), for a jump of "
                f"{s['jump']:z.3f} at {s['types']:,} x {s['repetitions']} epochs"
            )
        return _of_all_series(columns(results), obtained, significant == 0)

    jump = "a downward jump" if downward_only else "a jump"
    criterion = (
        f"Of at least {SERIES} series, none that shows learning has {jump} to which the paper's "
        f"t-test gives an uncorrected p below {SIGNIFICANT}."
    )
    return Claim(text, published, criterion, test, calibrated=True)


def gradual_claim(text: str, published: str, columns: Columns) -> Claim[pd.DataFrame]:
    """The claim that the fall is a slope, which a test that is not significant cannot show."""

    def test(results: pd.DataFrame) -> Outcome:
        return _of_all_series(columns(results), *all_gradual(_tested(columns(results))))

    criterion = (
        f"Of at least {SERIES} series, wuglab quantal calls one or more gradual and none a step. "
        "If all are inconclusive, the claim is undecided."
    )
    return Claim(text, published, criterion, test, calibrated=True)


def all_gradual(table: pd.DataFrame) -> Outcome:
    """Whether `quantal` calls some of a table's series gradual, and none a step."""
    verdicts = table["verdict"].value_counts()
    obtained = f"of {len(table)} series, " + ", ".join(f"{n} {v}" for v, n in verdicts.items())
    steps = "quantal" in verdicts or "step elsewhere" in verdicts
    if not steps and "gradual" not in verdicts:
        raise NotRun(f"undecided: {obtained}")
    return Outcome(obtained, not steps)


def map_of(rows: pd.DataFrame, name: str, figure: str) -> list[Block]:
    """The accuracy map that answers to one of the paper's figures."""
    picture = (
        accuracy_maps(split_series(rows, Schema().series, measure="accuracy"), name)
        if len(rows)
        else None
    )
    return [replace(picture, caption=f"{figure} {picture.caption}")] if picture else []


def regressions_of(rows: pd.DataFrame, study: str, name: str, figure: str) -> list[Block]:
    """The regression panels that answer to one of the paper's figures, and their numbers."""
    if (rows := learning_series(rows)).empty:
        return []
    analysis = _analysed(rows)
    caption = (
        f"{figure} A line is fitted on each side of the threshold. Above each panel are wuglab's "
        "verdict, and the jump between the lines with its 95% interval."
    )
    return [
        Picture(name, analysis.figures["step_or_slope"], caption),
        Table(analysis.table[_SHOWN], "Step or slope?", file=f"{study}/series.csv"),
    ]


def cells_of(results: pd.DataFrame, study: str) -> Table:
    """Each condition's accuracy, as a table."""
    conditions = results.groupby(["repetitions", "types", "exceptions"], as_index=False)
    cells = conditions.agg(
        accuracy=("accuracy", "mean"), luce=("luce", "mean"), models=("accuracy", "size")
    )
    caption = "BabyBERTa's accuracy in each condition, and its probability of choosing the rule"
    return Table(cells.round(4), caption, file=f"{study}/cells.csv", folded=len(cells) > 10)


_SHOWN = [
    *("types", "repetitions", "verdict", "jump", "ci_low", "ci_high"),
    *("p", "p_holm", "detectable_jump"),
]


def _analysed(rows: pd.DataFrame) -> Quantal:
    return quantal(rows, by="repetitions", replicate="seed", measure="accuracy")


def _dense_series(rows: pd.DataFrame) -> pd.DataFrame:
    table = _analysed(rows).table
    return table[table[["left_rates", "right_rates"]].min(axis=1) >= LEAST_RATES]


def _of_all_series(rows: pd.DataFrame, obtained: str, holds: bool) -> Outcome:
    """One series can refute a claim about six, but cannot confirm it."""
    if holds and (run := len(_dense_series(rows))) < SERIES:
        raise NotRun(f"needs {SERIES} series, and {run} ran (so far: {obtained})")
    return Outcome(obtained, holds)


def _tested(rows: pd.DataFrame) -> pd.DataFrame:
    """Analysed again after the choice of series, so that Holm's correction counts only those."""
    if (rows := learning_series(rows)).empty:
        raise NotRun(f"needs a series with learning and {LEAST_RATES} exception rates a side")
    return _analysed(rows).table
