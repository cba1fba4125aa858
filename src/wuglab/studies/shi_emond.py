"""The three learners against the infants of Shi and Emond (2023)."""

import pandas as pd

from wuglab.report.page import Block, Picture, Table
from wuglab.studies.bench import Bench, accuracy
from wuglab.studies.catalogue import experiment_path
from wuglab.studies.claims import LEARNED, Claim, Outcome, Study
from wuglab.studies.figures import two_conditions

NAME = "shi-emond"
CONDITIONS = {"11/5": 5, "10/6": 6}
"""Sentences that follow the rule and that break it → the exceptions."""
LEARNERS = {
    "The Tolerance Principle": {"learner": "tolerance", "formula": "log"},
    "The Tolerance Principle in its harmonic form": {"learner": "tolerance", "formula": "harmonic"},
    "The Bayesian rule learner": {"learner": "bayes"},
    "BabyBERTa": {"learner": "babyberta"},
}


def gather(bench: Bench) -> pd.DataFrame:
    return bench.run(experiment_path(NAME))


def accuracies(results: pd.DataFrame, name: str) -> list[float]:
    return [accuracy(results, exceptions=e, **LEARNERS[name]) for e in CONDITIONS.values()]


def like_infants(name: str) -> Claim[pd.DataFrame]:
    def test(results: pd.DataFrame) -> Outcome:
        below, above = accuracies(results, name)
        return Outcome(f"{below:.2f} at 11/5; {above:.2f} at 10/6", below >= LEARNED > above)

    return Claim(
        f"{name} behaves like the infants",
        "infants learned at 11/5, and not at 10/6",
        f"Mean accuracy is at least {LEARNED} at 11/5, and below it at 10/6.",
        test,
    )


def show(results: pd.DataFrame) -> list[Block]:
    rows = {", ".join(keys.values()): accuracies(results, name) for name, keys in LEARNERS.items()}
    table = pd.DataFrame.from_dict(rows, "index", columns=list(CONDITIONS)).rename_axis("learner")
    caption = (
        "Each learner's mean accuracy on either side of the threshold. The infants learned the "
        "rule at 11/5 and not at 10/6; their looking times have no place on this scale."
    )
    figure = two_conditions(table, "Accuracy", chance=0.5)
    return [
        Picture(NAME, figure, caption),
        Table(table.round(3).reset_index(), file=f"{NAME}/accuracy.csv"),
    ]


STUDY = Study(
    NAME,
    "The learners against Shi & Emond's infants",
    [
        "Neither paper has this study. As Friedman et al. report, infants of 14 months learned a "
        "word-order shift from 11 sentences with 5 exceptions, and not from 10 with 6. The "
        "threshold for 16 types is 5.77, or 4.73 in the harmonic form. A claim that differs here "
        "is a learner that does not behave like the infants.",
        "The infants' stimuli were not available, so the words are invented and the exceptions "
        "have the form ABC-ACB. Each learner has its default settings and five data sets.",
    ],
    gather,
    [like_infants(name) for name in LEARNERS],
    show,
)
