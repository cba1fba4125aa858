"""Searches, run on learners whose steps and slopes are planted."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from experiments import PLURALS, WORD_ORDER, experiment, write_toml
from sweeps import contents, findings, planted

import wuglab

TWELVE = {"search": 12}
TALLYING = """
from pathlib import Path

class Tallying:
    def __init__(self, tally: str):
        self.tally = tally

    def fit(self, training):
        Path(self.tally).write_text(str(int(Path(self.tally).read_text()) + 1))

    def score(self, items):
        return [0.0] * len(items)
"""


def run(tables, folder, **options):
    with ThreadPoolExecutor(1) as pool:
        return wuglab.run(tables, folder, executor=pool, **options)


def searched(learners, types=400, **sweep):
    return experiment(sweep={"types": types, "exception_rate": TWELVE} | sweep, learners=learners)


def fits(log):
    return Path(log).read_text().splitlines()


def test_steps_and_slopes_are_located_and_told_apart_with_twelve_models(tmp_path):
    log = tmp_path / "log"
    learners = planted(log=str(log), together=[{}, {"at": 0.272}, {"at": 0.33, "scale": 0.03}])
    learners["chance"] = {}
    said = []
    sweep = run(searched(learners), tmp_path / "o", progress=lambda *each: said.append(each))
    shares, done = zip(*((share, int(remark.split()[0])) for share, remark in said), strict=True)
    assert (list(done), done[-1]) == (sorted(done), 40)
    table = wuglab.quantal(tmp_path / "o" / "results.csv").table
    assert list(table.verdict) == ["quantal", "step elsewhere", "gradual", "no learning"]
    assert list(table.points) == [12, 12, 12, 4]
    assert len(fits(log)) == 36
    assert table.searched.all()
    assert set(sweep.results.searched) == {"exception_rate"}
    for row, place in zip(table.itertuples(), [1 / math.log(400), 0.272, 0.33], strict=False):
        assert row.fall_low <= place <= row.fall_high < row.fall_low + 0.011
    assert (shares.count(0), shares[-1]) == (1, 1)
    assert "searched: P(rule) drops from 0.90 to 0.50 between 66 and 67" in findings(tmp_path / "o")


@pytest.mark.usefixtures("no_figures")
def test_a_search_resumes_after_an_interruption_or_a_failure_and_trains_nothing_twice(tmp_path):
    log, broken, out = tmp_path / "log", tmp_path / "broken", tmp_path / "o"
    tables = searched(planted(at=0.2, log=str(log), broken=str(broken)), types=[200, 300])
    run(tables, tmp_path / "whole")
    expected = sorted(fits(log))
    log.unlink()

    broken.touch()
    sweep = run(tables, out)
    assert (sweep.counts["failed"], sweep.searches["unfinished"]) == (2, 2)
    assert any("Searches unfinished" in note for note in wuglab.quantal(out).notes)
    assert set(wuglab.quantal(out).table.verdict) == {"inconclusive"}
    broken.unlink()

    def interrupt(share, remark):
        if share > 0.4 and remark.startswith("8 of 8"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tables, out, progress=interrupt)
    stopped = wuglab.load(out)
    assert stopped.counts["done"] + stopped.searches["trials_left"] == 24 > stopped.counts["done"]
    assert run(tables, out).searches == {"total": 2, "unfinished": 0, "trials_left": 0}
    assert sorted(fits(log)) == expected
    assert contents(out) == contents(tmp_path / "whole")
    assert run(tables, out).ran == wuglab.estimate(tables, out).remaining == 0


@pytest.mark.usefixtures("no_figures")
def test_replicates_tests_and_stages_share_a_series_rates_and_a_grid_is_reused(tmp_path):
    log = tmp_path / "log"
    learners = planted(at=0.15, log=str(log), initialisations=2, test_after=[0, 1])
    grid = {"types": 100, "exception_rate": [0, 0.3], "seeds": 2}
    search = grid | {"exception_rate": {"search": 7, "to": 0.3}}
    tests = {"a": WORD_ORDER["test"], "b": WORD_ORDER["test"] | {"pairs": 5}}
    run(experiment(sweep=grid, learners=learners, test=tests), tmp_path / "o")
    tables = experiment(sweep=[search, {"types": 50}], learners=learners, test=tests)
    estimate = wuglab.estimate(tables, tmp_path / "o")
    log.unlink()
    sweep = run(tables, tmp_path / "o")
    assert (estimate.trials, estimate.remaining) == (len(sweep.trials), sweep.ran) == (60, 44)
    assert len(fits(log)) == 5 * 4 + 2
    rows = sweep.results[sweep.results.types == 100]
    assert list(rows.groupby(["test", "after", "seed", "initialisation"]).size()) == [7] * 16
    assert rows.exception_rate.max() == 0.3
    assert sweep.results.searched.isna().equals(sweep.results.types == 50)


@pytest.mark.usefixtures("no_figures")
def test_a_search_goes_on_when_its_learner_rewrites_a_file_that_it_read(tmp_path):
    (tally := tmp_path / "tally").write_text("0")
    (tmp_path / "mine.py").write_text(TALLYING)
    learners = {"mine": {"class": f"{tmp_path / 'mine.py'}:Tallying", "tally": str(tally)}}
    assert run(searched(learners), tmp_path / "o").searches["unfinished"] == 0
    assert tally.read_text() == "4"


@pytest.mark.usefixtures("no_figures")
def test_stems_are_searched_in_each_language(tmp_path):
    sweep = {"types": 16, "exception_rate": TWELVE}
    languages = {"many": {}, "few": {"sweep": {"types": 12}}}
    run(PLURALS | {"sweep": sweep, "languages": languages, "learners": {"tolerance": {}}}, tmp_path)
    table = wuglab.quantal(tmp_path).table
    assert dict(zip(table.language, table.points, strict=True)) == {"few": 7, "many": 9}
    assert table.verdict.iloc[-1] == "quantal"


@pytest.mark.usefixtures("no_figures")
def test_a_range_of_few_counts_has_each_once(tmp_path):
    sweep = run(searched({"tolerance": {}}, types=[1, 4, 16]), tmp_path)
    counts = sweep.results.groupby("types").exceptions.agg(list).to_dict()
    assert counts == {1: [0, 1], 4: [0, 1, 2], 16: list(range(9))}
    assert wuglab.quantal(tmp_path).table.verdict.iloc[-1] == "quantal"


def test_the_report_of_a_waiting_search_does_not_promise_only_the_missing_trials(tmp_path):
    (broken := tmp_path / "broken").touch()
    run(searched(planted(broken=str(broken)), exception_rate=TWELVE | {"to": 0.35}), tmp_path / "o")
    assert "goes on from here" in findings(tmp_path / "o")
    assert "only those" not in findings(tmp_path / "o")


@pytest.mark.usefixtures("no_figures")
def test_a_range_that_misses_the_threshold_says_so(tmp_path):
    ranges = {200: {"to": 0.1}, 300: {"from": 0.25}, 400: {}}
    sweep = [{"types": n, "exception_rate": {"search": 6} | ends} for n, ends in ranges.items()]
    run(experiment(sweep=sweep, learners={"match-types": {}}), tmp_path)
    within, beyond, across = wuglab.quantal(tmp_path).table.reason
    assert "tried is within the threshold, so a step there was not tested" in within
    assert "tried is beyond the threshold" in beyond
    assert "not tested" not in across


def test_the_fewest_types_and_a_fall_among_tokens_are_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("wuglab.report.page.Report.files", lambda _: {})
    sweep = {"types": {"search": 12, "from": 4, "to": 300}, "exception_rate": 0.1}
    result = run(experiment(sweep=sweep, learners=planted(at=1, least=[0, 37, 999])), tmp_path)
    table = result.fewest_types().fillna(0)
    assert table[["fewest", "not_at"]].to_numpy().tolist() == [[4, 0], [37, 36], [0, 300]]
    assert list(table.sizes)[::2] == [2, 3]
    assert "at 37 types, and does not at 36" in str(result._report().sections[0])

    train = WORD_ORDER["train"] | {"exceptions_in": "tokens", "frequencies": 40}
    result = run(searched(planted(at=0.222), types=10) | {"train": train}, tmp_path / "tokens")
    (row,) = result._report().tables["tables/falls_in_tokens.csv"].itertuples()
    assert row.fall_low <= 0.222 <= row.fall_high < row.fall_low + 0.011


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"exception_rate": {"search": 1}}, "from 2 to 200"),
        ({"exception_rate": {"search": 12, "by": 0.1}}, "no key by"),
        ({"exception_rate": {"search": 12, "from": 0.6}}, "from 0.6 to 0.5"),
        ({"exception_rate": {"search": 12, "to": 2}}, "exception_rate is 2"),
        ({"exceptions": TWELVE}, "only sweep.exception_rate and sweep.types"),
        ({"types": TWELVE}, "how far to search"),
        ({"types": {"search": 5, "to": 9}, "exception_rate": TWELVE}, "give the other its values"),
        ({"types": {"search": 5, "to": 9}, "exceptions": 3}, "only 1. Give the search a higher"),
        ({"exception_rate": {"serach": 12}}, "no key serach.*search"),
    ],
)
def test_a_wrong_search_is_refused(tmp_path, sweep, message):
    with pytest.raises(wuglab.InputError, match=message):
        wuglab.run(experiment(sweep={"types": 20} | sweep), tmp_path / "o")
    assert not (tmp_path / "o").exists()


def test_stimuli_cannot_be_made_for_rates_that_are_not_yet_chosen(tmp_path):
    with pytest.raises(wuglab.InputError, match="exception_rate is searched"):
        wuglab.stimuli(write_toml(tmp_path / "e.toml", searched({"tolerance": {}})))
