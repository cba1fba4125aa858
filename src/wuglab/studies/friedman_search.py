"""Friedman, Harnad and Shi's experiments at ten epochs, with the exception rates searched."""

from functools import partial

import pandas as pd

from wuglab.api.quantal import Quantal, quantal
from wuglab.report.page import Block, Picture, Table
from wuglab.studies import friedman
from wuglab.studies.claims import Claim, Outcome, Study
from wuglab.studies.workspace import Workspace, experiment

RATES = 12
SIZES = {
    "friedman-1": [1000, 2000, 4000, 6000, 8000, 10000],
    "friedman-2": [250, 300, 350, 400, 450, 500],
}
SHOWN = [
    *("types", "measure", "searched", "points", "verdict", "shape", "fall"),
    *("fall_rate", "fall_low", "fall_high", "threshold_rate", "step_probability"),
]


def gather(grid: str, workspace: Workspace) -> pd.DataFrame:
    sweep = {"types": SIZES[grid], "exception_rate": {"search": RATES}, "repetitions": 10}
    learners = {"babyberta": experiment(grid)["learners"]["babyberta"]}
    return workspace.run(experiment(grid, sweep=sweep, learners=learners))


def analysed(results: pd.DataFrame, measure: str = "luce") -> Quantal:
    return quantal(results, by="repetitions", replicate="seed", measure=measure)


def falls_gradually(results: pd.DataFrame) -> Outcome:
    return friedman.all_gradual(analysed(results).table)


def show(name: str, results: pd.DataFrame) -> list[Block]:
    """P(rule) steered the search. Accuracy, the paper's measure, is judged at the same rates."""
    luce = analysed(results)
    series = pd.concat([luce.table, analysed(results, "accuracy").table])[SHOWN].round(4)
    caption = "The searched series. Each point is a rate that the search chose."
    return [
        Picture(name, luce.figures["step_or_slope"], caption),
        Table(series, "Where each searched series falls", file=f"{name}/series.csv"),
        friedman.cells_of(results, name),
    ]


def _study(grid: str) -> Study[pd.DataFrame]:
    name = f"{grid}-search"
    claim = Claim(
        "Learning falls gradually as exceptions increase, at searched rates",
        "gradual",
        "On P(rule), wuglab quantal calls one or more of the searched series gradual and none "
        "a step. If all are inconclusive, the claim is undecided.",
        falls_gradually,
        calibrated=True,
    )
    about = (
        f"The design and the model are those of the study {grid}. In place of the paper's grid, "
        f"a search chooses at most {RATES} exception rates from 0 to .5 for each of "
        f"{len(SIZES[grid])} sizes, at ten epochs. It is the same in every preset."
    )
    title = f"Friedman, Harnad & Shi, Experiment {grid[-1]}, searched"
    return Study(name, title, [about], partial(gather, grid), [claim], partial(show, name))


STUDIES = {study.name: study for study in map(_study, SIZES)}
