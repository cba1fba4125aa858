"""One fit serves many measurements, and no result outlives what it depends on."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from experiments import TINY_BERTA, changed, experiment, write_toml
from sweeps import model, planned

import wuglab
from wuglab.core.progress import quiet
from wuglab.design.experiment import load_experiment
from wuglab.learners import registry
from wuglab.learners.neural.learner import BabyBERTa
from wuglab.studies.catalogue import experiment_path
from wuglab.sweep.engines.executor import run_on_executor
from wuglab.sweep.fits import trials_of
from wuglab.sweep.runner import Runner
from wuglab.sweep.store import Store

pytestmark = pytest.mark.usefixtures("no_figures")

QUICK_BERTA = TINY_BERTA | {"learning_rate": 0.01}
STEMS = {
    "train": {"slots": {"N": "known"}, "rule": "N -> N ka", "exception": "N -> N po"},
    "test": {"slots": {"N": "novel"}, "rule": "N -> N ka"},
}


def run(source, out):
    with ThreadPoolExecutor(1) as thread:
        return wuglab.run(source, out, executor=thread)


def every_learner(kind):
    """All but `pretrained`, which has opinions before it hears anything."""
    quick = dict.fromkeys(("babyberta", "causal"), QUICK_BERTA)
    quick |= {"lstm": {"hidden": 16}, "seq2seq": {"hidden": 16, "epochs": 5}}
    return {name: quick.get(name, {}) for name in registry.BUILT_IN[kind] if name != "pretrained"}


def test_scorings_test_sets_and_epochs_share_one_fit(tmp_path):
    log, tests = tmp_path / "log", {"a": experiment()["test"], "b": {"rule": "x", "foil": "y"}}
    learners = model("Staged", log=str(log), scale=[1, 2, 3], test_after=[0, 1, 2, 4])
    tables = experiment(test=tests, sweep={"types": 8, "repetitions": [2, 4]}, learners=learners)
    sweep = run(tables, tmp_path / "o")
    assert (len(log.read_text().split()), sweep.results["fit"].nunique()) == (2, 2)
    assert (sweep.ran, len(sweep.results)) == (3 * (3 + 4), 2 * 3 * (3 + 4))
    items = sweep.items()
    assert list(items["rule_score"]) == list(items["after"] * items["scale"])
    tables["learners"]["mine"]["scale"].append(4)
    assert (run(tables, tmp_path / "o").ran, len(log.read_text().split())) == (3 + 4, 4)


def test_sharing_a_fit_changes_no_score_of_babybertas(tmp_path):
    def scores(folder, **settings):
        learners = {"babyberta": QUICK_BERTA | settings}
        return run(
            changed("sweep", repetitions=3) | {"learners": learners}, tmp_path / folder
        ).items()

    shared = scores("shared", scoring=["pll", "holistic"], test_after=[0, 1, 3])
    for scoring in ("pll", "holistic"):
        last = shared.query("after == 3 and scoring == @scoring")
        assert list(last["rule_score"]) == list(scores(scoring, scoring=scoring)["rule_score"])
    assert shared.groupby(["fit", "scoring", "number"])["rule_score"].nunique().min() == 3


def test_a_learner_that_skips_a_test_fails_its_trials(tmp_path):
    learners = model("Staged", forgetful=True, test_after=[0, 1])
    trials = run(experiment(learners=learners), tmp_path).trials
    assert trials["cause"].str.contains("never called test_after[0]", regex=False).all()


@pytest.mark.parametrize("kind", ["scorer", "inflector"])
def test_every_built_in_learner_gives_a_probability_also_when_it_has_heard_nothing(tmp_path, kind):
    tables = experiment(**STEMS if kind == "inflector" else {}, learners=every_learner(kind))
    tables["sweep"] = {"types": 16, "exceptions": [0, 6], "repetitions": [0, 1]}
    sweep = run(tables, tmp_path)
    results, items = sweep.results.set_index("trial"), sweep.items()
    assert len(results) == 4 * len(tables["learners"])
    assert items["luce"].between(0, 1).all()
    means = items.groupby("trial")[["luce", "correct"]].mean().loc[results.index]
    np.testing.assert_allclose(means, results[["luce", "accuracy"]])
    for learner, luce in results.query("repetitions == 0")[["learner", "luce"]].values:
        random_start = 0.05 * (learner in ("babyberta", "causal", "lstm", "seq2seq"))
        assert luce == pytest.approx(0.5 * (kind == "scorer"), abs=random_start + 1e-9)


def test_a_productive_rule_is_certain_whatever_its_exceptions(tmp_path):
    results = run(experiment(**STEMS, sweep={"types": 9, "exceptions": 4}), tmp_path).results
    assert list(results["luce"]) == [1]


def test_items_hold_the_exported_stimuli_and_go_into_a_mixed_model(cli, tmp_path):
    tables = changed("sweep", seeds=4) | {"learners": model("Noisy")}
    run(tables, tmp_path / "o")
    assert cli.json("report", "o", "--items")["items"].endswith("items.csv")
    items = pd.read_csv(tmp_path / "o/items.csv")
    lists = wuglab.stimuli(tables)
    listed = lists.test.merge(lists.conditions)
    keys = ["exceptions", "seed", "test", "number", "rule", "foil"]
    assert len(items) == len(items.merge(listed, on=keys)) == 2 * 4 * 10
    assert list(items["correct"]) == list(items["rule_score"] > items["foil_score"])
    fitted = smf.ols("rule_score ~ exceptions + C(seed)", items).fit()
    assert fitted.nobs == 80
    run(changed("sweep", seeds=4) | {"learners": model("Noisy"), "title": "New"}, tmp_path / "o")
    assert (tmp_path / "o/items.csv").exists()
    run(changed("sweep", seeds=5) | {"learners": model("Noisy")}, tmp_path / "o")
    assert not (tmp_path / "o/items.csv").exists()


def test_a_network_is_tested_on_heard_words_only_where_the_tests_are_novel(tmp_path):
    known = experiment()["test"] | {"slots": dict.fromkeys("ABC", "known")}
    tables = experiment(
        test={"novel": experiment()["test"], "known": known},
        sweep={"types": 200},
        learners={"babyberta": QUICK_BERTA, "ngram": {}},
    )
    results = run(tables, tmp_path).results
    controlled = results.dropna(subset="heard_luce")
    assert controlled[["learner", "test", "heard_pairs"]].values.tolist() == [
        ["babyberta", "novel", 10]
    ]


def test_a_folder_keeps_its_precision_on_another_processor(tmp_path, monkeypatch):
    def on(precision, folder, seeds):
        here = {"auto": {"precision": precision}}
        monkeypatch.setattr(BabyBERTa, "resolve", lambda self, _: here.get(self.precision, {}))
        learners = {"babyberta": TINY_BERTA | {"precision": "auto"}}
        return run(
            experiment(sweep={"types": 8, "seeds": seeds}, learners=learners), tmp_path / folder
        )

    first, resumed, other = on("bf16", "a", 1), on("fp32", "a", 2), on("fp32", "b", 1)
    assert (resumed.ran, list(resumed.results["precision"])) == (1, ["bf16"] * 2)
    assert any("bf16" in warning for warning in resumed.warnings)
    assert list(other.results["precision"]) == ["fp32"]
    assert other.results["fit"][0] != first.results["fit"][0]


READER = """
from pathlib import Path
class Mine:
    def __init__(self, data, log=""):
        self.data, self.log = Path(__file__).parent / data, log
    def fit(self, training):
        self.value = int((self.data / "n.txt" if self.data.is_dir() else self.data).read_text())
        with open(self.log, "a") as file: file.write("fit\\n")
    def score(self, items): return [0] * len(items)
    def describe(self): return {"value": self.value}
"""


@pytest.mark.parametrize("named", ["data/n.txt", "data"])
def test_a_changed_data_file_runs_its_fits_again_and_a_log_does_not(tmp_path, named):
    (tmp_path / "mine.py").write_text(READER)
    (tmp_path / "data").mkdir()
    (log := tmp_path / "log").touch()
    learners = {"mine": {"class": "mine.py:Mine", "data": named, "log": str(log)}, "ngram": {}}
    path, seen = write_toml(tmp_path / "e.toml", experiment(learners=learners)), []
    for value in (1, 1, 22, 22):
        (tmp_path / "data/n.txt").write_text(str(value))
        sweep = run(path, tmp_path / "o")
        seen.append((sweep.ran, *sweep.results["value"].dropna().unique()))
    assert seen == [(4, 1), (0, 1), (2, 22), (0, 22)]


def test_a_fit_keeps_its_id_whatever_it_is_asked():
    def ids(**settings):
        tables = changed("sweep", repetitions=2) | {"learners": {"babyberta": settings}}
        return {trial.fit for trial in planned(tables)}

    assert ids() == ids(scoring="holistic", average=True, test_after=[0, 1])
    assert not ids(precision="fp32") & ids(precision="bf16")
    assert ids() in (ids(precision="fp32"), ids(precision="bf16"))


def test_a_seed_is_what_it_was_in_the_first_release():
    assert planned(experiment_path("shi-emond"))[-1].learner_seed == 1353681945


def bisect(experiment, variants, measured):
    """Find the fewest exceptions at which the rule is lost."""
    (data, repetitions), low, high = experiment.conditions[0], 0, 64
    while high - low > 1:
        middle = (low + high) // 2
        conditions = [(data._replace(exceptions=middle), repetitions)]
        yield (trials := list(trials_of(experiment.design, variants[0], conditions)))
        low, high = (middle, high) if measured(trials[0])["test"]["luce"] == 1 else (low, middle)


def test_a_planner_proposes_each_round_from_the_last_and_resumes(tmp_path):
    loaded, store = load_experiment(experiment(sweep={"types": 100})), Store(tmp_path)

    def ran():
        runner = Runner(loaded, store, "cpu", bisect)
        with ThreadPoolExecutor(1) as pool, runner.holding(quiet):
            return runner.run(
                lambda fits: run_on_executor(loaded.design, fits, store, pool, "cpu"), quiet
            )

    assert (ran(), ran()) == (6, 0)
    assert list(wuglab.load(tmp_path).results["exceptions"]) == [32, 16, 24, 20, 22, 21]
