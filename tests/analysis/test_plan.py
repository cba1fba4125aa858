"""Plans: what they choose, what they promise, and the files that they write."""

import math
import tomllib
from functools import partial

import numpy as np
import pytest
from experiments import ABA, PLURALS, write_toml
from scipy.special import expit, logit

import wuglab
from wuglab.analysis.allocation import Allocator, choose
from wuglab.analysis.power import Assumptions, SimulatedStudy
from wuglab.analysis.ranking import rank_choices
from wuglab.analysis.sizing import Simulator
from wuglab.analysis.theories import Items, Theories, Theory
from wuglab.api.forecasts import Forecaster
from wuglab.core.progress import quiet
from wuglab.design.experiment import load_experiment
from wuglab.sweep.engines.spreading import on_cores

PEOPLE = Assumptions(trials=12, lapse=0.3, spread=0.6)
THREE = {"learners": {"tolerance": {}, "match-types": {}, "majority": {}}}
TWO = {"learners": {"tolerance": {}, "majority": {}}}
QUICK = {"participants": 24, "trials": 8, "simulations": 5}


def theories(graded=(), options=2, **chances):
    learners = [Theory(name, name in graded, True) for name in chances]
    columns = np.array(list(chances.values()), float).T[..., None]
    return Theories.of(learners, [Items(np.ones(1), logit(q), 0 * q, options) for q in columns])


def test_a_gap_that_a_lapse_can_close_is_not_chosen_alone():
    # The learners differ most in the first condition, but alone it fits either with some lapse.
    rivals = theories(a=[1, 1, 0.8], b=[0.7, 1, 0.8])
    shares = choose(rivals, np.zeros(3, int), PEOPLE, 60, None)
    assert min(shares[:2]) >= 0.25
    assert shares.sum() == pytest.approx(1)


def test_a_temperature_lets_a_graded_learner_pass_for_a_sure_one():
    chances = {"sure": [1, 1], "rival": [0.99, 0.7]}
    sizes = [
        Allocator(theories(graded, **chances), PEOPLE).size(np.array([0.5, 0.5]), 0.8)
        for graded in ((), ["rival"])
    ]
    assert sizes[0] < 200
    assert sizes[1] > 4000


def test_one_size_is_kept_to_only_when_people_are_plenty():
    rivals, series = theories(a=[1, 1, 1], b=[1, 0.8, 0.55]), np.array([0, 0, 1])
    assert choose(rivals, series, PEOPLE, 1000, None)[2] == 0
    assert choose(rivals, series, PEOPLE, 30, None)[2] > 0


def test_simulated_and_approximate_power_agree_with_a_plain_simulation():
    chances = {"step": [1, 1, 0.5], "slope": [1, 0.7, 0.65]}
    rivals, rng, cell = theories(**chances), np.random.default_rng(1), np.repeat([0, 1, 2], 16)
    log_odds = 1.06 * logit(0.15 + 0.7 * np.array(chances["slope"]))[cell]

    def plain():
        chosen = rng.binomial(12, expit(rng.normal(log_odds, 0.6)))
        return rank_choices(chances, range(48), cell, chosen, [12] * 48).winner

    study = SimulatedStudy(rivals, [16] * 3, PEOPLE)
    ours = np.mean([study.judge.ranking(study.drawn(1, rng)).winner == "slope" for _ in range(80)])
    theirs = np.mean([plain() == "slope" for _ in range(80)])
    assert 0.3 < theirs < 0.9
    assert ours == pytest.approx(theirs, abs=3 * math.sqrt(0.5 / 80))
    assert Allocator(rivals, PEOPLE).size(np.ones(3) / 3, theirs) == pytest.approx(48, rel=0.3)


def test_a_lapse_among_four_markers_gives_the_rule_a_quarter():
    rivals = theories(options=4, a=[1, 0.4], b=[1, 1])
    assert rivals.chances(0.4)[0] == pytest.approx([0.7, 0.34])
    study = SimulatedStudy(rivals, [300, 300], PEOPLE)
    best = study.judge.ranking(study.drawn(0, np.random.default_rng(1))).learners[0]
    assert best.learner == "a"
    assert best.parameters["lapse"] == pytest.approx(0.3, abs=0.04)
    assert best.parameters["spread"] == pytest.approx(0.6, abs=0.12)


def test_the_promise_rests_on_lists_that_had_no_part_in_the_choice(monkeypatch):
    heard, examined = [], Forecaster._examined

    def watched(self, people):
        heard.append({item.symbols for each in people for item in each.stimuli.training.items})
        return examined(self, people)

    monkeypatch.setattr(Forecaster, "_examined", watched)
    wuglab.plan(ABA | TWO, **QUICK)
    assert len(heard) == 2
    assert heard[0].isdisjoint(heard[1])


def test_the_command_plans_a_study_whose_file_runs_from_its_new_folder(cli, tmp_path):
    (tmp_path / "words.txt").write_text("ba di fo gu ke li mo nu")
    sweep = {"types": 16, "exceptions": {"from": 0, "to": 8, "by": 1}}
    words = ABA["words"] | {"heard": {"file": "words.txt"}}
    path = write_toml(tmp_path / "e.toml", ABA | THREE | {"words": words, "sweep": sweep})
    path.write_text(f"# My comment.\n{path.read_text()}")
    sizes = ["--participants", 121, "--trials", 12, "--simulations", 10]
    printed = cli.json("plan", "e.toml", *sizes, "--out", "a/plan")
    chosen = {each["exceptions"]: each["participants"] for each in printed["conditions"]}
    assert sum(chosen.values()) == 121
    assert 5 in chosen  # The last count below 16 / ln 16 parts tolerance from matching the most.
    for truth, outcomes in printed["recovery"].items():
        assert list(outcomes) == [*THREE["learners"], "tie"]
        assert sum(outcomes.values()) == pytest.approx(1)
        assert outcomes[truth] + outcomes["tie"] == pytest.approx(1)
    assert "At 2, which adults have shown" in printed["notes"][0]
    file = tmp_path / "a/plan/experiment.toml"
    assert file.read_text().startswith("# My comment.")
    planned = load_experiment(file)
    assert planned.design == load_experiment(path).design
    assert {data.exceptions for data in planned.data_sets} == set(chosen)
    lists = wuglab.stimuli(file)
    assert lists.participants["exceptions"].value_counts().to_dict() == chosen
    assert len(lists.test) == 121 * 12
    assert printed["paragraph"] in (tmp_path / "a/plan/preregistration.md").read_text("utf-8")


def test_a_wanted_power_is_reached_without_many_more_people_than_it_needs():
    planned = wuglab.plan(ABA | TWO, power=0.8, trials=12, simulations=40)
    assert 0.8 <= np.diag(planned.recovery).min() < 1
    assert planned.participants == planned.conditions["participants"].sum() < 100


def test_a_plan_over_pool_sizes_names_them_in_its_lists(tmp_path):
    design = PLURALS | TWO | {"words": PLURALS["words"] | {"novel": {"invented": [6, 8]}}}
    planned = wuglab.plan(design, tmp_path, **QUICK)
    shares = tomllib.loads((tmp_path / "experiment.toml").read_text())["lists"]["conditions"]
    assert shares == planned.conditions.to_dict("records")
    again = wuglab.plan(tmp_path / "experiment.toml", as_is=True, simulations=5)
    assert again.record["conditions"] == shares
    assert again.recovery.equals(planned.recovery)


def test_learners_that_cannot_be_told_apart_always_tie_and_have_no_sample_size():
    design = ABA | {"learners": {"match-types": {}, "match-tokens": {}, "chance": {}}}
    planned = wuglab.plan(design, **QUICK)
    assert planned.recovery["tie"].tolist() == [1, 1, 1]
    assert "match-types and match-tokens predict the same" in planned.notes[0]
    assert "chance is at chance" in planned.notes[1]
    with pytest.raises(wuglab.InputError, match="no number of people"):
        wuglab.plan(design, power=0.8, trials=8)


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        (ABA | TWO, {"power": 0.8}, "either the number of participants or the power"),
        (ABA | TWO, {"trials": None}, "trials is missing"),
        (ABA | TWO, {"participants": 3}, "a plan needs 6"),
        (ABA | TWO, {"lapse": 30}, "lapse is 30, but must be from 0 to 0.99"),
        (ABA | TWO, {"spread": math.nan}, "spread is nan"),
        (ABA, {}, "learners is missing"),
        (ABA | {"learners": {"tolerance": {}}}, {}, "2 to 16 learners"),
    ],
)
def test_mistakes_are_named(design, options, message):
    with pytest.raises(wuglab.InputError, match=message):
        wuglab.plan(design, **QUICK | options)


def test_a_users_own_experiment_file_is_never_replaced(tmp_path):
    path = write_toml(tmp_path / "experiment.toml", ABA | TWO)
    with pytest.raises(wuglab.InputError, match="is an input of this command"):
        wuglab.plan(path, tmp_path, **QUICK)
    assert [each.name for each in tmp_path.iterdir()] == ["experiment.toml"]


def test_simulating_on_two_cores_gives_what_one_core_does(monkeypatch):
    monkeypatch.setattr("wuglab.analysis.sizing._WORTH_SPREADING", 1)
    monkeypatch.setattr("wuglab.analysis.sizing._STUDIES_AT_ONCE", 2)
    rivals = theories(step=[1, 0.5], slope=[0.9, 0.7])
    one, two = (
        Simulator(rivals, np.ones(2), PEOPLE, 15, 1, quiet, partial(on_cores, jobs)).recovery(30)
        for jobs in (1, 2)
    )
    assert one == two
    assert 0 < one["step"]["step"] < 1
