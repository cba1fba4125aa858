"""What a user's own learner prints never gets into the JSON."""

import json

import pytest
from typer.testing import CliRunner

from wuglab.cli.app import app

LEARNER = """
from wuglab import Guess

print("loading")

class Loud:
    def __init__(self):
        print("building")

    def fit(self, lexicon):
        print("fitting")

    def inflect(self, words):
        return [[Guess((*word.stem, "s"), 1.0, "+s")] for word in words]
"""


@pytest.mark.parametrize(
    "command",
    [
        "inflect words.csv --test words.csv",
        "compare answers.csv --heard words.csv --jobs 1",
        "scoreboard marcus --out board",
    ],
)
def test_a_learners_printing_stays_out_of_the_json(tmp_path, monkeypatch, command):
    (tmp_path / "loud.py").write_text(LEARNER)
    (tmp_path / "words.csv").write_text("stem,form\ncat,cats\ndog,dogs\nox,oxen\n")
    (tmp_path / "answers.csv").write_text("participant,stem,answer\n1,wug,wugs\n2,wug,wugs\n")
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, f"{command} --learner loud.py:Loud --json")
    assert "loading" in done.stderr
    assert json.loads(done.stdout)
