"""What Friedman, Harnad and Shi's two experiments share: criteria, series and figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from wuglab.analysis.series import sweep_series
from wuglab.analysis.verdicts import LEAST_RATES
from wuglab.api.quantal import quantal
from wuglab.report.maps import accuracy_maps
from wuglab.report.page import Block, Picture, Table
from wuglab.studies.bench import accuracy
from wuglab.studies.claims import CLEAR_DIFFERENCE, HIGH, LEARNED, Claim, NotRun, Outcome

SIGNIFICANT = 0.05

Columns = Callable[[pd.DataFrame], pd.DataFrame]
"""Picks, from all results, the rows that the paper's regressions are fitted to."""


class Level(NamedTuple):
    """A range of accuracy, from `low` up to but not including `high`."""

    words: str
    low: float = 0
    high: float = float("inf")


NO_LEARNING = Level(f"below {LEARNED}", high=LEARNED)
LEARNING = Level(f"at least {LEARNED}", low=LEARNED)
HIGH_ACCURACY = Level(f"at least {HIGH}", low=HIGH)


def babyberta(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of the paper's one learner."""
    return results[results["learner"] == "babyberta"]


def clean(results: pd.DataFrame, types: int, epochs: int) -> float:
    """Accuracy after training with no exceptions."""
    return accuracy(results, types=types, repetitions=epochs, exceptions=0)


def level_claim(
    text: str, published: str, sizes: Sequence[int], epochs: int, level: Level
) -> Claim[pd.DataFrame]:
    """The claim that, with no exceptions, accuracy is at one level for each of some sizes."""

    def test(results: pd.DataFrame) -> Outcome:
        found = {size: clean(results, size, epochs) for size in sizes}
        obtained = "; ".join(f"{value:.3f} at {size:,}" for size, value in found.items())
        return Outcome(obtained, all(level.low <= value < level.high for value in found.values()))

    listed = ", ".join(f"{size:,}" for size in sizes)
    criterion = f"With no exceptions and {epochs} epochs, accuracy is {level.words} at {listed}."
    return Claim(text, published, criterion, test, calibrated=True)


def epochs_claim(text: str, published: str, size: int) -> Claim[pd.DataFrame]:
    """The claim that repeating the same types helps."""

    def test(results: pd.DataFrame) -> Outcome:
        four, ten = clean(results, size, 4), clean(results, size, 10)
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
    table = _analysed(rows)
    enough = table[["left_rates", "right_rates"]].min(axis=1) >= LEAST_RATES
    keys = table.loc[enough & (table["verdict"] != "no learning"), ["types", "repetitions"]]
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
        return Outcome(obtained, significant == 0)

    jump = "a downward jump" if downward_only else "a jump"
    criterion = (
        f"In no series that shows learning does the paper's t-test give {jump} "
        f"an uncorrected p below {SIGNIFICANT}."
    )
    return Claim(text, published, criterion, test, calibrated=True)


def gradual_claim(text: str, published: str, columns: Columns) -> Claim[pd.DataFrame]:
    """The claim that the fall is a slope, which a test that is not significant cannot show."""

    def test(results: pd.DataFrame) -> Outcome:
        table = _tested(columns(results))
        verdicts = table["verdict"].value_counts()
        obtained = f"of {len(table)} series, " + ", ".join(f"{n} {v}" for v, n in verdicts.items())
        if "quantal" not in verdicts and "gradual" not in verdicts:
            raise NotRun(f"undecided: {obtained}")
        return Outcome(obtained, "quantal" not in verdicts)

    criterion = (
        "wuglab quantal calls at least one series gradual and none quantal. "
        "If all are inconclusive, the claim is undecided."
    )
    return Claim(text, published, criterion, test, calibrated=True)


def map_of(rows: pd.DataFrame, name: str, figure: str) -> list[Block]:
    """The accuracy map that answers to one of the paper's figures."""
    picture = accuracy_maps(sweep_series(rows), name) if len(rows) else None
    return [replace(picture, caption=f"{figure} {picture.caption}")] if picture else []


def regressions_of(rows: pd.DataFrame, study: str, name: str, figure: str) -> list[Block]:
    """The regression panels that answer to one of the paper's figures, and their numbers."""
    if (rows := learning_series(rows)).empty:
        return []
    analysis = quantal(rows[_MEASURED], by="repetitions", replicate="seed")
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
    cells = conditions.agg(accuracy=("accuracy", "mean"), models=("accuracy", "size"))
    caption = "BabyBERTa's accuracy in each condition"
    return Table(cells.round(4), caption, file=f"{study}/cells.csv", folded=len(cells) > 10)


_MEASURED = ["types", "repetitions", "exceptions", "seed", "accuracy"]
_SHOWN = [
    *("types", "repetitions", "verdict", "jump", "ci_low", "ci_high"),
    *("p", "p_holm", "detectable_jump"),
]


def _analysed(rows: pd.DataFrame) -> pd.DataFrame:
    return quantal(rows[_MEASURED], by="repetitions", replicate="seed").table


def _tested(rows: pd.DataFrame) -> pd.DataFrame:
    """Analysed again after the choice of series, so that Holm's correction counts only those."""
    if (rows := learning_series(rows)).empty:
        raise NotRun(f"needs a series with learning and {LEAST_RATES} exception rates a side")
    return _analysed(rows)
