"""Compiled code is announced once, and never outlives its source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wuglab
from wuglab.learners.first_use import NOTICE

LOOPS = """
from wuglab.learners.compiling import cached_njit
from wuglab.learners.factor import FACTOR

@cached_njit()
def scaled(x):
    return FACTOR * x

@cached_njit()
def same(x):
    return x
"""
LEARNER = """
from wuglab.learners.loops import scaled

class Scaled:
    def fit(self, training): pass
    def score(self, items): return [scaled(len(item.symbols)) for item in items]
"""
SWEEP = """
import wuglab, wuglab.report.sweep
from wuglab.report.page import Report
wuglab.report.sweep.sweep_report = lambda _: Report("", "", [], {})
items = {"slots": {"A": "words", "B": "words"}, "rule": "A B A"}
experiment = {
    "words": {"words": {"invented": 20}},
    "train": items,
    "test": items | {"foil": "A B B", "pairs": 2},
    "sweep": {"types": 4, "seeds": 4},
    "learners": {"scaled": {"class": "wuglab.learners.scaled:Scaled"}},
}
print(wuglab.run(experiment, "out", jobs=2).counts["done"])
"""


@pytest.fixture
def learners(tmp_path):
    """The folder of learners in a copy of the package, with a few more modules."""
    ignored = shutil.ignore_patterns("*.nb?")
    folder = shutil.copytree(Path(wuglab.__file__).parent, tmp_path / "wuglab", ignore=ignored)
    for name, code in {"loops": LOOPS, "factor": "FACTOR = 2", "scaled": LEARNER}.items():
        (folder / "learners" / f"{name}.py").write_text(code)
    return folder / "learners"


def run(program, folder):
    env = os.environ | {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return done.stdout.strip(), done.stderr.splitlines()


@pytest.mark.usefixtures("learners")
def test_workers_that_all_compile_give_one_notice(tmp_path):
    assert run(SWEEP, tmp_path) == ("4", [NOTICE])


def test_code_is_compiled_once_and_again_when_another_file_changes(learners, tmp_path):
    program = "import gc, wuglab.learners.loops as m; print(m.scaled(m.same(3)), gc.isenabled())"
    assert run(program, tmp_path) == ("6 True", [NOTICE])
    assert run(program, tmp_path) == ("6 True", [])
    (learners / "factor.py").write_text("FACTOR = 10")
    assert run(program, tmp_path) == ("30 True", [NOTICE])


def test_a_users_own_compiling_is_not_announced(tmp_path):
    program = "import numba, wuglab.learners.compiling; print(numba.njit(lambda: 1)())"
    assert run(program, tmp_path) == ("1", [])
