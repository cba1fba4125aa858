"""The scoreboard, on studies and learners of a user's own whose answers are known beforehand."""

import pandas as pd
import pytest

import wuglab
from wuglab import InputError
from wuglab.studies.contrasts import load_studies, matching
from wuglab.studies.lineup import line_up

STUDY = """
title = "Simulated people"
[words]
known = {{ invented = 20 }}
novel = {{ invented = 4 }}
[train]
slots = {{ A = "known", B = "known" }}
rule = "A B A"
[test]
slots = {{ A = "novel", B = "novel" }}
rule = "A B A"
foil = "A B B"
pairs = 3
[sweep]
types = [2, 4, 8]
[[people]]
group = "simulated"
where = {{ types = {high} }}
accuracy = 0.9
[[people]]
group = "simulated"
where = {{ types = 2 }}
accuracy = 0.5
[[contrasts]]
name = "More types help"
higher = {{ types = {high} }}
lower = {{ types = 2 }}
[[contrasts]]
name = "Two teach nothing"
alike = [{{ types = 2 }}, 0.5]
unlike = "More types help"
"""
MODELS = """
import wuglab

class Peak:
    "Prefers A B A at odds of e^3 if it has heard just so many types."
    log_probabilities = True
    def __init__(self, at: int = 8):
        self.at = at
    def fit(self, training):
        self.on = len(training.items) == self.at
    def score(self, items):
        return [-3.0 * (self.on and i.symbols[0] != i.symbols[2]) for i in items]

class Picky(Peak):
    def check(self, training, test_items):
        raise wuglab.InputError("Too few words.")

class Knowing(Peak):
    def unexposed(self):
        prior = Peak()
        prior.on = True
        return prior

class Broken(Peak):
    def fit(self, training):
        if len(training.items) == 8:
            raise RuntimeError("out of ideas")
        self.on = False
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models.py").write_text(MODELS)
    for name, high in (("eight", 8), ("four", 4)):
        (tmp_path / f"{name}.toml").write_text(STUDY.format(high=high))


def test_a_users_learners_on_a_users_study(cli, tmp_path):
    learners = ["chance", "majority", "frank2008", *(f"models.py:{n}" for n in ("Peak", "Picky"))]
    options = [f"--learner={name}" for name in learners]
    rows = cli.json("scoreboard", "eight.toml", *options, "--seeds", 2, "--jobs", 1, "--out", "o")
    keys = "learner", "study", "contrasts", "matched", "status", "told_the_rule"
    assert [tuple(row[key] for key in keys) for row in rows] == [
        ("chance", "eight", 2, 0, "scored", False),
        ("majority", "eight", 2, 0, "scored", True),
        ("frank2008", "eight", 2, 0, "cannot take", False),
        ("models.py:Peak", "eight", 2, 2, "scored", False),
        ("models.py:Picky", "eight", 2, 0, "cannot take", False),
    ]
    found = pd.read_csv(tmp_path / "o/contrasts.csv").query("learner == 'models.py:Peak'")
    assert list(found["difference"]) == pytest.approx([0.9526 - 0.5, 0], abs=1e-4)
    assert list(found["people"]) == pytest.approx([0.4, 0])
    page = (tmp_path / "o/report.html").read_text("utf-8")
    assert all(text in page for text in ("majority (told)", "Too few words.", "simulated"))

    broken = ["--learner", "models.py:Broken", "--seeds", 2, "--jobs", 1, "--out", "o"]
    assert "out of ideas" in cli("scoreboard", "eight.toml", *broken, status=1).stderr


def test_a_learner_with_a_prior_stands_beside_its_prior_alone(tmp_path):
    learners = ["models.py:Knowing", "models.py:Peak"]
    board = wuglab.scoreboard(learners, "o", studies="eight.toml", seeds=2, jobs=1)
    prior = "models.py:Knowing (unexposed)"
    matched = board.table.set_index("learner")["matched"].to_dict()
    assert matched == {"models.py:Knowing": 2, prior: 0, "models.py:Peak": 2}
    means = board.means.loc[board.means["learner"] == prior, "mean"]
    assert list(means) == pytest.approx([0.9526] * 3, abs=1e-4)
    assert "having heard none of the list" in (tmp_path / "o/report.html").read_text("utf-8")


def test_calibrated_settings_are_chosen_without_the_study_that_they_are_scored_on(monkeypatch):
    monkeypatch.setattr("wuglab.api.result.Reported.save", lambda *_: None)
    tuned = {"class": "models.py:Peak", "at": [4, 8]}
    learners = {"tuned": tuned, "shaped": tuned | {"at": 8, "calibrated": ["eight"]}}
    run = {"studies": ["eight.toml", "four.toml"], "seeds": 2, "jobs": 1}
    board = wuglab.scoreboard(learners, "o", **run)
    assert board.table[["settings", "matched", "status", "calibrated"]].values.tolist() == [
        [{"at": 4}, 0, "scored", True],
        [{"at": 8}, 0, "scored", True],
        [{"at": 8}, 2, "in sample", True],
        [{"at": 8}, 0, "scored", False],
    ]
    assert board.totals[["matched", "contrasts"]].values.tolist() == [[0, 4], [0, 2]]
    # In each study and seed: one setting on all three conditions, the other on the two contrasted.
    assert board.ran == 2 * 2 * (3 + 2)
    alone = wuglab.scoreboard("models.py:Peak", "o", settings={"at": 8}, **run)
    assert (alone.ran, list(alone.table["matched"])) == (0, [2, 0])


def test_a_setting_goes_to_the_kinds_of_a_learner_that_have_it():
    (bayes,) = line_up("bayes", {"bayes.prior": "table2", "alpha": 0.5}, 2)
    assert {"prior", "alpha"} <= bayes.table("bayes", "scorer").keys()
    assert {"prior", "alpha"} & bayes.table("bayes", "inflector").keys() == {"alpha"}


def test_a_file_of_learners_finds_its_classes_beside_it(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "models.py").rename(tmp_path / "lab/models.py")
    (tmp_path / "lab/all.toml").write_text(
        '[learners.my-peak]\nclass = "models.py:Peak"\nseeds = 3'
    )
    mine, chance = line_up(["lab/all.toml", "chance"], {"my_peak.at": 4}, 5)
    assert (mine.variants, mine.seeds, chance.seeds) == ({"my-peak": {"at": 4}}, 3, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": "bayse"}, "Did you mean 'bayes'"),
        ({"learners": "ngram", "settings": {"ngram.m": 3}}, "ngram: m is not a known key"),
        ({"learners": "ngram", "settings": {"alpha": 3}}, "None of the learners has"),
        ({"learners": "ngram", "settings": {"n": [2, 3]}}, "two studies or more"),
        ({"learners": {"ngram": {"calibrated": ["gomes"]}}}, "Did you mean 'gomez'"),
        ({"learners": "ngram", "seeds": 1}, "seeds is 1"),
        ({"learners": "ngram", "studies": "gomes"}, "Did you mean 'gomez'"),
        ({"learners": "ngram", "studies": "gerken-aab"}, r"no \[\[contrasts\]\]"),
        ({"learners": "ngram", "data": "."}, "no trial-level answers"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        wuglab.scoreboard(out="o", **({"studies": "eight.toml"} | options))
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lower = { types = 2 }", "lower = { types = 3 }", "have only 2, 4, 8"),
        ("lower = { types = 2 }", "lower = { type = 2 }", "Did you mean 'types'"),
        ("lower = { types = 2 }", "lower = { exceptions = 0 }", "share a condition"),
        ("lower = { types = 2 }", "lower = 50", "a share from 0 to 1"),
        ("lower = { types = 2 }", "", "give higher and lower"),
        ("accuracy = 0.9", "accuracy = 0.4", "people have 0.4 in higher"),
        ('unlike = "More types help"', 'unlike = "Two teach nothing"', "not the name of a diff"),
        ('"Two teach nothing"', '"More types help"', "the same name"),
        ('"simulated"\nwhere = { types = 2', '"others"\nwhere = { types = 2', "group is missing"),
    ],
)
def test_a_contrast_that_cannot_be_scored_is_refused(old, new, message, tmp_path):
    (tmp_path / "bad.toml").write_text(STUDY.format(high=8).replace(old, new))
    with pytest.raises(InputError, match=message):
        load_studies("bad.toml")


def test_a_rate_of_tokens_does_not_take_in_the_condition_with_no_exceptions():
    counts = pd.DataFrame({"types": 4, "exceptions": [0, 4, 8], "repetitions": 1})
    conditions = counts.assign(exception_rate=counts["exceptions"] / 40)
    found = [matching(conditions, {"exception_rate": rate}) for rate in (0, 0.1, 0.2)]
    assert found == [{0}, {1}, {2}]
