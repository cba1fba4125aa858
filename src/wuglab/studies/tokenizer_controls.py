"""Friedman et al.'s Experiment 2 under each tokenizer and scoring method, and with no model."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from wuglab.report.page import Block, Picture, Table
from wuglab.studies.bench import Bench, accuracy, experiment, select
from wuglab.studies.claims import CLEAR_DIFFERENCE, LEARNED, Claim, Outcome, Study
from wuglab.studies.figures import controls

NAME = "tokenizers"
BASELINE = "length"
RECIPE = "BPE 8192 with background"

_SIZES = {"types": [100, 200, 500], "repetitions": 10}
_EXCEPTIONS = {"types": 500, "exception_rate": 0.3, "repetitions": 10}
GRIDS = {
    "default": [{"types": 100, "repetitions": 10}],
    "standard": [_SIZES, _EXCEPTIONS],
    "full": [_SIZES | {"seeds": 3}, _EXCEPTIONS | {"seeds": 3}],
}
PAIRS = {"default": 100, "standard": 100, "full": 1000}
_TOKENIZERS: dict[str, dict[str, Any]] = {
    "background": {"tokenizer": "subword", "vocabulary_size": [8192, 1000], "min_frequency": 2},
    "training": {"tokenizer": "subword", "min_frequency": 2},
    "digits": {"tokenizer": "word"},
}


def control(part: str, preset: str) -> dict[str, Any]:
    """Experiment 2 with one kind of tokenizer. Only `background` keeps the unbiased strings."""
    design = experiment("friedman-2", sweep=GRIDS[preset])
    design["title"] += f" (tokenizer control: {part})"
    design["test"]["pairs"] = PAIRS[preset]
    if part != "background":
        del design["train"]["background"]
    # Where a word is one piece, pll-word is pll.
    scoring = ["holistic", "pll"] + ["pll-word"] * (part != "digits")
    settings = _TOKENIZERS[part]
    return design | {"learners": {"babyberta": settings | {"scoring": scoring}, BASELINE: settings}}


def gather(bench: Bench) -> pd.DataFrame:
    """Each condition's accuracy by `tokenizer` and `method`: a way of scoring, or the baseline."""
    background, training, digits = (bench.run(control(p, bench.preset), p) for p in _TOKENIZERS)
    named = background["vocabulary_size"].map("BPE {:.0f} with background".format)
    results = pd.concat(
        [
            background.assign(tokenizer=named),
            training.assign(tokenizer="BPE on the training set"),
            digits.assign(tokenizer="one piece a digit"),
        ]
    )
    results["method"] = results["scoring"].fillna(BASELINE)
    conditions = ["tokenizer", "method", "types", "exceptions"]
    return results.groupby(conditions, sort=False)[["accuracy"]].mean().reset_index()


def under_every_recipe(
    measure: Callable[[pd.DataFrame], float], holds: Callable[[float], bool]
) -> Callable[[pd.DataFrame], Outcome]:
    """A test that each tokenizer must pass with each scoring method."""

    def test(results: pd.DataFrame) -> Outcome:
        recipes = results[results["method"] != BASELINE].groupby(["tokenizer", "method"])
        values = [round(measure(rows), 10) for _, rows in recipes]
        passed = sum(map(holds, values))
        obtained = (
            f"holds for {passed} of {len(values)} recipes; "
            f"from {min(values):z.2f} to {max(values):z.2f}"
        )
        return Outcome(obtained, passed == len(values))

    return test


def length_fails(**only: str) -> Callable[[pd.DataFrame], Outcome]:
    """A test that counting pieces does not pass for learning."""

    def test(results: pd.DataFrame) -> Outcome:
        best = select(results, method=BASELINE, **only).sort_values("accuracy").iloc[-1]
        obtained = f"up to {best['accuracy']:.2f} ({best['tokenizer']}, {best['types']} strings)"
        return Outcome(obtained, bool(best["accuracy"] < LEARNED))

    return test


def _fall(rows: pd.DataFrame) -> float:
    return accuracy(rows, types=500, exceptions=0) - accuracy(rows, types=500, exceptions=150)


def show(results: pd.DataFrame) -> list[Block]:
    labels = [
        f"{types} strings" + (f", {exceptions / types:.0%} exceptions" if exceptions else "")
        for types, exceptions in zip(results["types"], results["exceptions"], strict=True)
    ]
    results = results.assign(condition=labels)
    wide = results.pivot_table("accuracy", ["tokenizer", "method"], "condition", sort=False)
    order = list(results["tokenizer"].unique())
    wide = wide.round(3).reset_index().rename_axis(columns=None)
    wide = wide.sort_values("tokenizer", key=lambda names: names.map(order.index), kind="stable")
    caption = (
        "Accuracy in Experiment 2 after ten epochs, under each tokenizer and scoring method. "
        "Length uses no model: it prefers the string that the tokenizer cuts into fewer pieces."
    )
    return [
        Picture("tokenizers", controls(results), caption),
        Table(wide, "Accuracy after ten epochs", file=f"{NAME}/accuracy.csv"),
    ]


STUDY = Study(
    NAME,
    "Experiment 2 under each tokenizer",
    [
        "Neither paper has this study. It asks whether Friedman et al.'s findings in Experiment 2 "
        "belong to the network or to its tokenizer, so a claim that differs here is one that "
        "depends on a choice that the paper does not describe.",
        "A recipe is a tokenizer with a scoring method. The first, BPE of 8,192 pieces learned "
        "from a background of 10,000 unbiased strings too, scored holistically, is the one that "
        "friedman-2 uses. Each accuracy is one model's on 100 pairs, so it is rough; the full "
        "preset averages three data sets of 1,000 pairs.",
    ],
    gather,
    [
        Claim(
            "100 strings are too few, whatever the recipe",
            "a few hundred strings are necessary",
            f"With 100 strings and no exceptions, every recipe's accuracy is below {LEARNED}.",
            under_every_recipe(
                lambda rows: accuracy(rows, types=100, exceptions=0), lambda value: value < LEARNED
            ),
        ),
        Claim(
            "500 strings are enough, whatever the recipe",
            "a few hundred strings are enough",
            f"With 500 strings and no exceptions, every recipe's accuracy is at least {LEARNED}.",
            under_every_recipe(
                lambda rows: accuracy(rows, types=500, exceptions=0), lambda value: value >= LEARNED
            ),
        ),
        Claim(
            "Exceptions lower accuracy, whatever the recipe",
            "accuracy decreases as exceptions increase",
            f"With 500 strings, 30% exceptions cost every recipe at least {CLEAR_DIFFERENCE}.",
            under_every_recipe(_fall, lambda fall: fall >= CLEAR_DIFFERENCE),
        ),
        Claim(
            "Counting pieces does not solve the task under friedman-2's tokenizer",
            "assumed, not tested",
            f"The length baseline is below {LEARNED} in every condition that was run.",
            length_fails(tokenizer=RECIPE),
        ),
        Claim(
            "Counting pieces does not solve the task under any tokenizer",
            "assumed, not tested",
            f"The length baseline is below {LEARNED} in every condition that was run.",
            length_fails(),
        ),
    ],
    show,
)
