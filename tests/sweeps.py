"""Running sweeps in tests, and comparing what they store."""

import time
from pathlib import Path

import wuglab

MODELS = Path(__file__).with_name("sweep") / "models.py"


def model(name, **settings):
    """A `[learners]` table with one of the classes in `sweep/models.py`."""
    return {"mine": {"class": f"{MODELS}:{name}", **settings}}


def contents(folder):
    """Every result and every score in a folder, without the timings."""
    sweep = wuglab.load(folder)
    scores = [sweep.scores(trial).to_dict("list") for trial in sweep.results["trial"]]
    return sweep.results.drop(columns="seconds").to_csv(), scores


def stored(folder):
    return sorted(Path(folder).glob("store/trials/*/*.json.gz"))


def until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
