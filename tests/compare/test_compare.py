"""`wuglab compare`, on simulated participants."""

import random

import pandas as pd
import pytest
from answering import PAIRS, choices, judgements, ratings, training, trials
from bs4 import BeautifulSoup

import wuglab

RIVALS = ["match-types", "majority", "tolerance"]
OWN_LEARNER = '''
import os

class Counter:
    """Its scores are no probabilities. It prefers A B A while it has heard few of A B B."""

    def __init__(self, limit: int = 5):
        self.limit = limit

    def fit(self, training):
        print("noise on standard output")
        with open(os.environ["FITS"], "a") as log:
            log.write(f"{training.seed}\\n")
        self.sure = sum(i.symbols[0] != i.symbols[2] for i in training.items) <= self.limit

    def score(self, items):
        return [1e6 + 300 * (self.sure and i.symbols[0] == i.symbols[2]) for i in items]
'''


def verdict(answers, heard=None, learners=RIVALS, **options):
    (record,) = wuglab.compare(answers, heard or training(), learners, **options).records
    return record


def scores(record):
    return {each["learner"]: each["log_likelihood"] for each in record["learners"]}


def without(rows, *columns):
    return [{key: value for key, value in row.items() if key not in columns} for row in rows]


def saved(folder, **tables):
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)


@pytest.mark.parametrize("task", [choices, judgements, ratings])
@pytest.mark.parametrize("truth", ["tolerance", "majority"])
def test_it_finds_the_theory_that_people_follow(task, truth):
    record = verdict(task(truth, people=40))
    assert (record["winner"], record["tied"]) == (truth, [])
    assert record["learners"][0]["explained"] > 0.9
    assert record["chance"] < scores(record)[truth] <= record["ceiling"]


def test_nobody_wins_among_guessers_even_unopposed():
    result = wuglab.compare(choices("guessing"), training(), ["tolerance"])
    assert (result.records[0]["winner"], result.records[0]["verdict"]) == (None, "chance")
    assert "No learner clearly beats guessing" in str(result)


def test_the_best_of_wrong_theories_is_no_winner():
    record = verdict(choices("always", people=60), learners=["tolerance", "chance"])
    assert (record["winner"], record["tied"], record["verdict"]) == (None, ["tolerance"], "misfit")
    assert record["learners"][0]["explained"] < 0.7


@pytest.mark.parametrize(("extra", "winner"), [(0, "match-types"), (1, None)])
def test_a_small_departure_in_every_condition_is_a_misfit(extra, winner):
    """People match the types exactly, or all give the rule once more in 16 trials."""
    (rule, foil), levels = PAIRS[0], (2, 4, 5, 6, 7, 9, 10)
    answers = [
        {"participant": f"{e}-{n}", "condition": f"e{e}", "rule": rule, "foil": foil}
        | {"answer": rule if trial < min(15, 16 - e + extra + (-3, 0, 0, 3)[n % 4]) else foil}
        for e in levels
        for n in range(12)
        for trial in range(16)
    ]
    record = verdict(answers, training(levels), ["chance", "match-types"])
    assert (record["winner"], record["verdict"]) == (winner, "winner" if winner else "misfit")


def test_learners_that_predict_alike_tie_and_it_says_why():
    result = wuglab.compare(choices("tolerance", levels=(2, 5)), training(), RIVALS)
    assert result.records[0]["tied"] == ["majority", "tolerance"]
    assert "majority and tolerance predict the same for every answer" in str(result)
    assert "has 2 lists with no answers: e6, e10" in result.notes[0]


@pytest.mark.parametrize("people", [1, 5])
def test_a_few_participants_give_no_verdict_however_alike(people):
    rule, foil = PAIRS[0]
    answers = [
        {"participant": n, "condition": "e5", "rule": rule, "foil": foil, "answer": rule}
        for n in range(people)
    ] * 100
    assert verdict(answers, learners=["match-types", "majority"])["verdict"] == "too few"


def test_each_group_has_its_own_verdict_though_their_numbers_recur():
    answers = choices("tolerance", 30, group="child") + choices("majority", group="adult")
    answers[0]["group"] = "Child"
    records = wuglab.compare(answers, training(), RIVALS).records
    assert [(each["group"], each["winner"]) for each in records] == [
        ("adult", "majority"),
        ("child", "tolerance"),
    ]


def test_neither_the_order_of_rows_nor_the_layout_of_lists_matters():
    answers, heard = choices("tolerance", people=5), training()
    own = [
        row | {"participant": who}
        for who, condition in {(a["participant"], a["condition"]) for a in answers}
        for row in heard
        if row["condition"] == condition
    ]
    shuffled = random.Random(0).sample(answers, len(answers))
    plain = verdict(answers)
    assert verdict(shuffled, heard[::-1]) == plain
    assert verdict(without(shuffled, "condition"), own) == plain
    unlabelled = verdict(without(shuffled, "condition"), without(own, "condition"))
    assert scores(unlabelled) == pytest.approx(scores(plain))


def test_a_bias_to_the_first_item_is_fitted_and_the_rule_is_inferred():
    answers = []
    for who, pair, follows, rng in trials("tolerance", people=40):
        first, second = rng.sample(pair, 2)
        answer = first if rng.random() < 0.25 else pair[not follows]
        answers.append(who | {"first": first, "second": second, "answer": answer})
    result = wuglab.compare(answers, training(), RIVALS)
    assert result.records[0]["winner"] == "tolerance"
    assert 0.4 < result.records[0]["learners"][0]["parameters"]["bias"] < 0.9
    assert "the pattern A B A" in result.notes[0]


def test_a_rule_that_always_stands_first_is_not_taken_for_a_bias():
    answers = choices("always", people=5)
    placed = [row | {"first": row["rule"], "second": row["foil"]} for row in answers]
    result = wuglab.compare(without(placed, "rule", "foil"), training(), RIVALS)
    assert scores(result.records[0]) == pytest.approx(scores(verdict(answers)))
    assert "always stood in one place" in result.notes[-1]


def test_a_jspsych_file_goes_in_as_saved_unless_its_buttons_are_ambiguous():
    def exported(keys):
        start = {"trial_index": 0, "participant": "e2-0", "response": "space"}
        trials = (row | {"trial_index": 1, "response": keys[row["answer"]]} for row in answers)
        return pd.DataFrame([start, *without(trials, "answer")])

    answers = judgements("tolerance", people=3)
    assert verdict(exported({"yes": "y", "no": "n"})) == verdict(answers)
    with pytest.raises(wuglab.InputError, match="0 could be yes"):
        verdict(exported({"yes": 0, "no": 1}))


def test_looking_times_may_prefer_novelty_unless_the_direction_is_given():
    times = ratings("tolerance", people=40, slope=-2)
    result = wuglab.compare(times, training(), RIVALS)
    assert result.records[0]["winner"] == "tolerance"
    assert "Values are lower for the items that tolerance prefers" in str(result)
    assert verdict(times, direction="higher")["verdict"] == "chance"


def test_the_ceiling_shows_what_people_share_about_items():
    answers = [
        who | {"rule": pair[0], "foil": pair[1], "answer": pair[not follows or pair == PAIRS[0]]}
        for who, pair, follows, _ in trials("majority", levels=(2, 5))
    ]
    assert verdict(answers, learners=["majority"])["learners"][0]["explained"] < 0.4


def test_a_list_of_settings_enters_a_learner_for_each():
    record = verdict(choices("tolerance", 40), learners="tolerance", settings={"memory": [0.3, 1]})
    assert record["winner"] == "tolerance (memory = 1.0)"


def test_the_command_runs_a_users_learner_once_for_each_list(cli, tmp_path, monkeypatch):
    heard = training() + [row | {"condition": "twin"} for row in training([2])]
    answers = choices("tolerance", people=40)
    answers[:12] = [row | {"condition": "twin"} for row in answers[:12]]
    answers.append(answers[0] | {"answer": "NA"})
    saved(tmp_path, answers=answers, heard=heard)
    (tmp_path / "own.py").write_text(OWN_LEARNER)
    monkeypatch.setenv("FITS", str(log := tmp_path / "fits.txt"))
    learners = ["--learner", "own.py:Counter", "--learner", "majority", "--jobs", 1]
    (record,) = cli.json("compare", "answers.csv", "--heard", "heard.csv", *learners, "--out", "o")
    assert (record["group"], record["winner"], record["tied"]) == ("all", "own.py:Counter", [])
    best, rest = record["learners"]
    assert rest["difference"] == pytest.approx(rest["log_likelihood"] - best["log_likelihood"])
    assert (best["difference"], best["se"]) == (0, 0)
    assert len(log.read_text().split()) == 4

    page = BeautifulSoup((tmp_path / "o/report.html").read_text(), "html.parser")
    assert "own.py:Counter fits best" in page.get_text()
    assert "1 with no answer" in page.get_text()
    means = pd.read_csv(tmp_path / "o/tables/means.csv").query("learner == 'majority'")
    given = pd.DataFrame(answers[:-1]).eval("right = answer == rule").groupby("condition")["right"]
    assert dict(zip(means["condition"], means["people"], strict=True)) == pytest.approx(
        dict(given.mean())
    )
    assert list(means["predicted"]) == [1, 1, 1, 0, 1]
    assert (means["low"] < means["people"])[:4].all()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wuglab.api.compare.Comparison.save", lambda *_: None)
    again = wuglab.compare("answers.csv", "heard.csv", ["own.py:Counter", "majority"], "o")
    assert again.records == [record]
    assert len(log.read_text().split()) == 4


def test_predictions_are_the_learners_own():
    means = wuglab.compare(choices("guessing", people=2), training(), RIVALS, seeds=3).means
    predicted = means[means["condition"] == "e5"].set_index("learner")["predicted"]
    assert dict(predicted) == pytest.approx({"match-types": 11 / 16, "majority": 1, "tolerance": 1})


def edited(**cells):
    answers = choices("guessing", people=2)
    answers[3] |= cells
    return answers


@pytest.mark.parametrize(
    ("answers", "heard", "message"),
    [
        (edited(answer="ba ba ba"), training(), "'ba ba ba'"),
        (edited(condition="e7"), training(), "has no list for condition 'e7'"),
        (edited(foil=PAIRS[3][0], answer=PAIRS[3][0]), training(), "both items of the choice"),
        (without(edited(), "participant"), training(), "has no column participant"),
        (without(edited(), "condition"), training(), "4 lists, which differ in condition"),
        (without(edited(), "foil"), training(), "make no task"),
        (edited(), without(training(), "template"), "match-types must be told the rule"),
        (edited(), [row | {"template": "rules"} for row in training()], "Did you mean 'rule'"),
        (edited(), [row | {"tokens": -1} for row in training()], "tokens is -1"),
        (edited(), [r | {"item": r["item"].replace(" ", "")} for r in training()], "Put spaces"),
        ([row | {"answer": "3"} for row in judgements("guessing", 2)], training(), "'yes' or 'no'"),
        ([r | {"item": "a b c"} for r in judgements("guessing", 2)], training(), "column template"),
        ([row | {"value": 3} for row in ratings("guessing", 2)], training(), "every value is 3"),
    ],
)
def test_a_mistake_is_named(answers, heard, message):
    with pytest.raises(wuglab.InputError, match=message):
        wuglab.compare(answers, heard, RIVALS)


def test_lists_that_no_known_column_tells_apart_are_not_merged_in_silence():
    heard = [{"language": row.pop("condition")} | row for row in training()]
    with pytest.raises(wuglab.InputError, match="Head it condition"):
        wuglab.compare(edited(), heard, RIVALS)


def test_a_users_report_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(wuglab.InputError, match="would be lost"):
        wuglab.compare(edited(), training(), RIVALS, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
