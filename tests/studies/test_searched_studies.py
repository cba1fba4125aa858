"""The studies whose exception rates are searched, with a quick learner in BabyBERTa's place."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import wuglab
from wuglab.studies import friedman_search
from wuglab.studies.reproduce import find_studies


def test_they_run_only_when_they_are_named():
    assert [study.name for study in find_studies("friedman-1-search")] == ["friedman-1-search"]
    assert not [study for study in find_studies(["all", "friedman"]) if "search" in study.name]


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("learner", "verdict"), [("match-types", "reproduced"), ("tolerance", "differs")]
)
def test_a_slope_meets_the_claim_and_a_step_does_not(tmp_path, monkeypatch, learner, verdict):
    class Workspace:
        def run(self, tables):
            assert list(tables["learners"]) == ["babyberta"]
            tables |= {"learners": {learner: {}}, "test": tables["test"] | {"pairs": 4}}
            with ThreadPoolExecutor(1) as pool:
                return wuglab.run(tables, tmp_path, executor=pool).results

    monkeypatch.setitem(friedman_search.SIZES, "friedman-2", [60])
    study = friedman_search.STUDIES["friedman-2-search"]
    assert study.claims[0].judge(study.gather(Workspace()))["verdict"] == verdict
