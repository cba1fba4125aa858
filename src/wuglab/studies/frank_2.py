"""Frank, Ichinco and Tenenbaum (2008), Experiment 2: variability. Figure 2."""

from itertools import pairwise

import pandas as pd

from wuglab.api.rules import log_joint, rules
from wuglab.api.stimuli import stimuli
from wuglab.report.page import Block, Picture, Table
from wuglab.studies.claims import HIGH, Claim, Outcome, Study
from wuglab.studies.figures import variability
from wuglab.studies.workspace import Workspace, experiment, select

NAME = "frank-2"
LOW_ALPHA = 0.009
FITTED_ALPHA = 1e-34
SWEEPS = 2000
"""Far more than the default, as one rule and three are nearly tied at some sizes."""


def gather(workspace: Workspace) -> pd.DataFrame:
    """A row for each alpha and each number of middle words."""
    design = experiment("gomez")
    lists = stimuli(design)
    adults = {result["where"]["middle_size"]: result["accuracy"] for result in design["people"]}
    rows = []
    for alpha in design["learners"]["bayes"]["alpha"]:
        for condition, size in lists.conditions[["condition", "middle_size"]].to_numpy():
            strings = select(lists.familiarisation, condition=condition)["item"]
            pairs = select(lists.test, condition=condition)
            frames = [list(group) for _, group in strings.groupby(strings.str.split().str[0])]
            fit = rules(
                list(strings),
                alpha=alpha,
                score=list(pairs["rule"]),
                foils=list(pairs["foil"]),
                sweeps=SWEEPS,
            )
            rows.append(
                {
                    "alpha": alpha,
                    "middle_size": size,
                    "one_rule": log_joint([list(strings)], alpha=alpha),
                    "three_rules": log_joint(frames, alpha=alpha),
                    "best_rules": len(fit.rules),
                    "luce": fit.scores["luce"].mean(),
                    "adults": adults[size],
                }
            )
    return pd.DataFrame(rows)


def switches_after_two(results: pd.DataFrame) -> Outcome:
    rows = select(results, alpha=LOW_ALPHA)
    expected = [1 if size == 2 else 3 for size in rows["middle_size"]]
    found = list(rows["best_rules"])
    return Outcome(
        f"{_joined(found)} rule(s) for {_joined(rows['middle_size'])}", found == expected
    )


def trend_holds(results: pd.DataFrame) -> Outcome:
    leads = (results["three_rules"] - results["one_rule"]).groupby(results["alpha"])
    rising = [all(a < b for a, b in pairwise(lead)) for _, lead in leads]
    return Outcome(f"rises at {sum(rising)} of {len(rising)} alphas", all(rising))


def alpha_moves_the_switch(results: pd.DataFrame) -> Outcome:
    winning = results["middle_size"].where(results["three_rules"] > results["one_rule"])
    first = winning.groupby(results["alpha"]).min().fillna(float("inf")).iloc[::-1]
    obtained = "; ".join(f"from {size:g} at alpha {alpha:g}" for alpha, size in first.items())
    return Outcome(obtained, first.is_monotonic_increasing and first.nunique() > 1)


def fits_adults(results: pd.DataFrame) -> Outcome:
    rows = select(results, alpha=FITTED_ALPHA)
    learned = (rows["luce"] >= HIGH) == (rows["middle_size"] > 12)
    obtained = f"{_joined(rows['luce'], '.3f')} for {_joined(rows['middle_size'])}"
    return Outcome(obtained, bool(learned.all()))


def _joined(values: "pd.Series[float] | list[int]", style: str = "") -> str:
    return ", ".join(format(value, style) for value in values)


def show(results: pd.DataFrame) -> list[Block]:
    caption = (
        "After Figure 2. First the log joint of one rule and of three at each α, then the model's "
        "Luce choice of a trained string over a foil, beside Gómez's adults."
    )
    return [
        Picture("frank-figure-2", variability(results), caption),
        Table(results, "The figure's values", file=f"{NAME}/figure-2.csv", folded=True),
    ]


STUDY = Study(
    NAME,
    "Frank, Ichinco & Tenenbaum, Experiment 2",
    [
        "In Gómez (2002) the first word of three decides the last, and the middle one is drawn "
        "from 2, 6, 12 or 24 words. Adults learned the dependencies well only with 24. The model "
        "chooses between one rule for all strings and three rules, one for each dependency.",
        "The text does not give Figure 2's three values of α. We use Table 2's, and add 1e-34, "
        "which was fitted to the adults. A claim that rests on one chosen α is marked calibrated. "
        "The words are reconstructed, and the adults' accuracies are from Frank and Tenenbaum's "
        "2011 code. Beyond two middle words the choices are estimated by sampling.",
    ],
    gather,
    [
        Claim(
            "The model learns one rule with 2 middle words, and three with more (Figure 2)",
            "1, 3, 3, 3 rule(s) for 2, 6, 12, 24",
            f"At alpha = {LOW_ALPHA}, the best partition found has those numbers of clusters.",
            switches_after_two,
            calibrated=True,
        ),
        Claim(
            "Variability favours the three rules, whatever alpha (Figure 2)",
            "the qualitative trend remained constant",
            "At every alpha, three rules' lead in log joint over one rises with each size.",
            trend_holds,
        ),
        Claim(
            "A lower alpha needs more variability (Figure 2)",
            "the level varied widely with alpha",
            "The least size at which three rules beat one never falls as alpha does, and varies.",
            alpha_moves_the_switch,
        ),
        Claim(
            "With a low enough alpha the model, like adults, learns only from 24 (Figure 2)",
            "adults learned only with more than 12",
            f"At alpha = {FITTED_ALPHA:g}, the Luce choice is at least {HIGH} with 24 words alone.",
            fits_adults,
            calibrated=True,
        ),
    ],
    show,
)
