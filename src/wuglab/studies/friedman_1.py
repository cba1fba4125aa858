"""Friedman, Harnad and Shi (2026), Experiment 1: a word-order shift. Figures 1 to 4."""

import numpy as np
import pandas as pd

from wuglab.report.page import Block, Picture
from wuglab.studies import friedman
from wuglab.studies.bench import Bench, experiment
from wuglab.studies.claims import CLEAR_DIFFERENCE, HIGH, LEARNED, Claim, NotRun, Outcome, Study
from wuglab.studies.figures import ideal_shapes
from wuglab.studies.friedman import clean, level_claim

NAME = "friedman-1"
DENSE_UP_TO = 0.3
AMPLE_TOKENS = 40_000
"""Those of 4,000 sentences in 10 epochs, where the paper reports substantial learning."""

GRIDS = {
    "default": [{"types": [1000, 2000], "repetitions": 10}, {"types": 4000, "repetitions": 4}],
    "standard": [
        {"types": [1000, 2000, 4000], "repetitions": 10},
        {"types": [4000, 10000], "repetitions": 4},
        {"types": 4000, "exception_rate": [0.3, 0.5], "repetitions": 10},
        {"types": 2000, "exception_rate": {"from": 0, "to": 0.3, "by": 0.02}, "repetitions": 10},
    ],
    "full": None,
}


def gather(bench: Bench) -> pd.DataFrame:
    return friedman.babyberta(bench.run(experiment(NAME, sweep=GRIDS[bench.preset])))


def dense(results: pd.DataFrame) -> pd.DataFrame:
    return results[results["exception_rate"] <= DENSE_UP_TO]


def tokens_decide(results: pd.DataFrame) -> Outcome:
    few, many = clean(results, 4000, 10), clean(results, 10000, 4)
    similar = round(abs(few - many), 10) < CLEAR_DIFFERENCE
    obtained = f"{few:.3f} at 4,000 x 10 epochs; {many:.3f} at 10,000 x 4"
    return Outcome(obtained, similar and min(few, many) >= LEARNED)


def survives_the_threshold(results: pd.DataFrame) -> Outcome:
    rows = dense(results)
    beyond = rows["exception_rate"] > 1 / np.log(rows["types"])
    rows = rows[beyond & (rows["types"] * rows["repetitions"] >= AMPLE_TOKENS)]
    if rows.empty:
        raise NotRun("needs a larger preset, such as --standard")
    cells = rows.groupby(["types", "repetitions", "exceptions"])["accuracy"].mean()
    obtained = f"lowest {cells.min():.3f}, in {len(cells)} such condition(s)"
    return Outcome(obtained, bool(cells.min() >= HIGH))


def show(results: pd.DataFrame) -> list[Block]:
    initial = (results["exceptions"] * 10) % results["types"] == 0
    ideal = (
        "After Figure 3. The two hypotheses, idealised: a step at the threshold, and a slope that "
        "ignores it. These are drawings, not results."
    )
    dense_rows = dense(results) if not initial.all() else results.iloc[:0]
    return [
        *friedman.map_of(results[initial], "friedman-figure-1", "After Figure 1."),
        *friedman.map_of(dense_rows, "friedman-figure-2", "After Figure 2."),
        Picture("friedman-figure-3", ideal_shapes(), ideal),
        *friedman.regressions_of(dense_rows, NAME, "friedman-figure-4", "After Figure 4."),
        friedman.cells_of(results, NAME),
    ]


STUDY = Study(
    NAME,
    "Friedman, Harnad & Shi, Experiment 1",
    [
        "BabyBERTa is trained from scratch on sentences of the form ABC-BAC, with exceptions of "
        "the form ABC-ACB, and tested on words that it never saw in training. The paper reports "
        "that it needs thousands of sentences, gains from repetition, and declines gradually.",
        "The paper leaves its tokenizer's settings and its score open. We use byte-level BPE in "
        "which every listed word is one piece, and the surprisal of the unmasked sentence. They "
        "were chosen to match its results, so every claim is marked calibrated. The grid is "
        "reconstructed from the text.",
    ],
    gather,
    [
        level_claim(
            "Four epochs give no learning from 4,000 sentences (Figures 1 and 2)",
            "no learning at 4,000 or fewer",
            [4000],
            4,
            friedman.NO_LEARNING,
        ),
        level_claim(
            "Ten epochs give no learning from 1,000 sentences (Figures 1 and 2)",
            "no learning",
            [1000],
            10,
            friedman.NO_LEARNING,
        ),
        level_claim(
            "Ten epochs give some learning from 2,000 sentences (Figures 1 and 2)",
            "some learning",
            [2000],
            10,
            friedman.LEARNING,
        ),
        level_claim(
            "Ten epochs give substantial learning from 4,000 sentences (Figures 1 and 2)",
            "substantial learning",
            [4000],
            10,
            friedman.HIGH_ACCURACY,
        ),
        friedman.epochs_claim(
            "More epochs over the same sentences raise accuracy (Figures 1 and 2)",
            "a clear effect of token frequency",
            4000,
        ),
        Claim(
            "Equal numbers of tokens give similar accuracy (Figures 1 and 2)",
            "similar at 4,000 x 10 epochs and 10,000 x 4",
            f"Both are at least {LEARNED}, and they differ by less than {CLEAR_DIFFERENCE}.",
            tokens_decide,
            calibrated=True,
        ),
        Claim(
            "Accuracy stays high beyond the Tolerance Principle's threshold (Figures 1 and 2)",
            "high accuracies consistently above the curve",
            f"Accuracy is at least {HIGH} in every condition with {AMPLE_TOKENS:,} tokens or more "
            f"and an exception rate above 1 / ln N and at most {DENSE_UP_TO}.",
            survives_the_threshold,
            calibrated=True,
        ),
        friedman.jump_claim(
            "The jump at the threshold is not significant (Figure 4)",
            "significant in 0 of 6 series",
            dense,
            downward_only=False,
        ),
        friedman.gradual_claim(
            "Accuracy falls gradually as exceptions increase (Figures 3 and 4)", "gradual", dense
        ),
    ],
    show,
)
