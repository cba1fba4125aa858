import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from made_up_results import sweep

import wuglab

pytestmark = pytest.mark.filterwarnings("error")


def simulate(weight, groups=1, noise=0.02, repetitions=(4, 10)):
    grid = itertools.product(
        range(groups), (500, 1000, 2000, 4000, 8000), repetitions, (0, 0.1, 0.2), range(2)
    )
    rows = pd.DataFrame(grid, columns=["learner", "types", "repetitions", "rate", "seed"])
    amount = rows.types * (rows.repetitions / 6) ** weight
    accuracy = 0.5 + (0.45 - rows.rate / 2) / (1 + (2000 / amount) ** 3)
    return rows.assign(
        exceptions=(rows.types * rows.rate).round(),
        accuracy=accuracy + np.random.default_rng(0).normal(0, noise, len(rows)),
    )


def analyse(rows):
    return wuglab.quantal(rows).types_or_tokens


@pytest.mark.parametrize(("weight", "verdict"), [(0, "types"), (0.5, "both"), (1, "tokens")])
def test_the_planted_weight_is_recovered(weight, verdict):
    table = analyse(simulate(weight, groups=100))
    assert (table.verdict == verdict).mean() >= 0.93
    assert ((table.weight_low <= weight) & (weight <= table.weight_high)).mean() >= 0.93


def test_gains_are_the_slopes_that_statsmodels_finds():
    rows = simulate(1)
    fit = smf.ols("accuracy ~ np.log2(types) + np.log2(repetitions)", rows).fit()
    gains = analyse(rows).loc[0, ["gain_types", "gain_repetitions"]]
    assert list(gains) == pytest.approx(list(fit.params.iloc[1:]))


def test_learners_that_ignore_repetitions_or_everything():
    table = analyse(sweep()).set_index("learner")
    assert table.verdict.to_dict() == {
        "tolerance": "types",
        "network": "tokens",
        "bayes": "neither",
    }


def test_a_rate_that_only_some_sizes_have_is_left_out():
    rows = simulate(0)
    extra = rows[rows.repetitions == 10].assign(exceptions=lambda r: r.types // 2, accuracy=0.0)
    pd.testing.assert_frame_equal(analyse(pd.concat([rows, extra])), analyse(rows))


def test_sizes_with_no_rate_in_common_are_not_compared():
    rows = simulate(1).assign(exceptions=100)
    (row,) = analyse(rows).itertuples()
    assert (row.verdict, row.shared_rates) == ("inconclusive", 0)


def test_noise_alone_decides_nothing():
    rows = simulate(0, groups=50)
    rows["accuracy"] = np.random.default_rng(1).normal(0.5, 0.04, len(rows))
    assert analyse(rows).verdict.isin(["neither", "inconclusive"]).mean() >= 0.9


def test_types_and_repetitions_that_only_grow_together_decide_nothing():
    rows = simulate(1, repetitions=(1,))
    rows["repetitions"] = rows.types // 500
    assert list(analyse(rows).verdict) == ["inconclusive"]


def test_one_number_of_repetitions_asks_no_question():
    assert analyse(simulate(1, repetitions=(4,))).empty


def test_epochs_stand_for_repetitions():
    assert list(analyse(simulate(1).rename(columns={"repetitions": "epochs"})).verdict) == [
        "tokens"
    ]
