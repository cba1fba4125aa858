"""The inflectors against the children of Schuler, Yang and Newport (2016)."""

import pandas as pd

from wuglab.report.page import Block, Picture, Table
from wuglab.studies.bench import Bench, accuracy, experiment
from wuglab.studies.catalogue import experiment_path
from wuglab.studies.claims import Claim, Outcome, Study
from wuglab.studies.figures import two_conditions

NAME = "schuler"
CONDITIONS = {"5/4": 4, "3/6": 6}
"""Nouns that take the regular marker and that do not → the exceptions."""
LEARNERS = {
    "tolerance": "The Tolerance Principle",
    "bayes": "The Bayesian inflector",
    "frank2008": "Frank et al.'s inflector",
}
MARGIN = 0.2


def gather(bench: Bench) -> pd.DataFrame:
    return bench.run(experiment_path(NAME))


def people(group: str) -> list[float]:
    """A group's use of the regular marker in each condition, as the experiment file gives it."""
    results = (result for result in experiment(NAME)["people"] if result["group"] == group)
    shares = {result["where"]["exceptions"]: result["accuracy"] for result in results}
    return [shares[exceptions] for exceptions in CONDITIONS.values()]


def shares(results: pd.DataFrame, learner: str) -> list[float]:
    return [accuracy(results, learner=learner, exceptions=e) for e in CONDITIONS.values()]


def worded(values: list[float]) -> str:
    return "; ".join(f"{v:.1%} at {name}" for v, name in zip(values, CONDITIONS, strict=True))


def like_children(learner: str) -> Claim[pd.DataFrame]:
    children = people("children")

    def test(results: pd.DataFrame) -> Outcome:
        own = shares(results, learner)
        gaps = [abs(ours - theirs) for ours, theirs in zip(own, children, strict=True)]
        return Outcome(worded(own), max(gaps) <= MARGIN)

    return Claim(
        f"{LEARNERS[learner]} uses the regular marker as the children do",
        worded(children),
        f"In both conditions its share is within {MARGIN * 100:.0f} points of the children's.",
        test,
        # Its answer where no rule is productive is our design, chosen not to regularise here.
        calibrated=learner == "tolerance",
    )


def show(results: pd.DataFrame) -> list[Block]:
    rows = {group: people(group) for group in ("children", "adults")}
    rows |= {learner: shares(results, learner) for learner in LEARNERS}
    table = pd.DataFrame.from_dict(rows, "index", columns=list(CONDITIONS)).rename_axis("who")
    caption = "How often people and learners give a new noun the regular marker."
    return [
        Picture(NAME, two_conditions(table, "Share given the regular marker"), caption),
        Table(table.round(3).reset_index(), file=f"{NAME}/accuracy.csv"),
    ]


STUDY = Study(
    NAME,
    "The learners against Schuler et al.'s children",
    [
        "Neither paper has this study. Children heard nine nouns, of which five or three took the "
        "regular plural marker, and then inflected new nouns. The threshold for nine types is "
        "4.10. People's figures are means of participants, with none excluded. A claim that "
        "differs here is a learner that does not behave like the children.",
        "The nouns, the other markers and the frequencies are reconstructed from the design, in "
        "20 data sets. BabyBERTa does not apply, because it rates strings and makes no forms. A "
        "learner always gives its best form, even where it finds no productive rule.",
    ],
    gather,
    [like_children(learner) for learner in LEARNERS],
    show,
)
