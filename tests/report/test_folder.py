import pytest
from made_up_results import simulate, step

import wuglab
from wuglab.api.score import Scored, Scores

NOUNS = [("gentif", "gentifka"), ("mawg", "mawgka"), ("tomber", "tomberpo")]
RESULTS = {
    "productivity": lambda: wuglab.productivity(NOUNS),
    "quantal": lambda: wuglab.quantal(simulate(step)),
}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("productivity", name) for name in ("rules.csv", "trace.csv", "report.html")),
        *(("quantal", name) for name in ("tables/quantal.csv", "figures/step_or_slope.pdf")),
    ],
)
def test_a_file_of_something_else_is_never_replaced(tmp_path, kind, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(wuglab.InputError, match=name):
        RESULTS[kind]().save(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


@pytest.mark.parametrize(
    ("kind", "stale"), [("productivity", "trace.csv"), ("quantal", "tables/types_or_tokens.csv")]
)
def test_an_earlier_report_is_replaced_whole(tmp_path, kind, stale):
    (tmp_path / "notes.txt").write_text("mine")
    result = RESULTS[kind]()
    result.save(tmp_path)
    (tmp_path / stale).write_text("old")
    result.save(tmp_path)
    assert b"old" not in [path.read_bytes() for path in tmp_path.glob("*.csv")]
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("groups", "words"), [([], False), ([], True), (["a"], False)])
def test_scores_replace_only_scores(tmp_path, groups, words):
    scores = Scores("pll", [Scored("é", 1.0, [1.0], [1]), Scored("b", 2.0, [2.0], [1])], groups, [])
    first = scores.save(tmp_path / "scores.csv", words).read_bytes()
    assert scores.save(tmp_path / "scores.csv", words).read_bytes() == first
    (tmp_path / "mine.csv").write_text("good,bad\na,b\n")
    with pytest.raises(wuglab.InputError, match="other than scores"):
        scores.save(tmp_path / "mine.csv")
    with pytest.raises(wuglab.InputError, match=r"ending \.csv"):
        scores.save(tmp_path / "scores.xlsx")
