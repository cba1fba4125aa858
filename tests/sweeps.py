"""Running sweeps in tests, and comparing what they store."""

import time
from pathlib import Path

from bs4 import BeautifulSoup

import wuglab
from wuglab.design.experiment import load_experiment
from wuglab.sweep.runner import Runner

MODELS = Path(__file__).with_name("sweep") / "models.py"


def model(name, **settings):
    """A `[learners]` table with one of the classes in `sweep/models.py`."""
    return {"mine": {"class": f"{MODELS}:{name}", **settings}}


def planted(**settings):
    """Likewise, the learner of `sweep/planted.py`."""
    return {"mine": {"class": f"{MODELS.with_name('planted.py')}:Planted", **settings}}


def planned(source):
    """An experiment's trials."""
    return Runner(load_experiment(source), None, "cpu").trials


def findings(folder):
    """The text of a report's first section."""
    page = BeautifulSoup((Path(folder) / "report.html").read_text("utf-8"), "html.parser")
    return " ".join(page.section.get_text(" ").split())


def contents(folder):
    """Every result and every score in a folder, without the timings."""
    sweep = wuglab.load(folder)
    return sweep.results.drop(columns="seconds").to_csv(), sweep.items().to_csv()


def stored(folder):
    return sorted(Path(folder).glob("store/trials/*/*.json.gz"))


def until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
