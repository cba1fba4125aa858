"""Run theories of rule learning on the same stimuli.

Each function is imported on first use, so that `import wuglab` loads no heavy library.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "InputError": "core.errors",
    "Guess": "core.records",
    "Item": "core.records",
    "Lexicon": "core.records",
    "Training": "core.records",
    "Word": "core.records",
    "run": "api.run",
    "estimate": "api.run",
    "submit": "api.run",
    "load": "api.sweeps",
    "redraw": "api.sweeps",
    "new": "studies.catalogue",
    "stimuli": "api.stimuli",
    "rules": "api.rules",
    "log_joint": "api.rules",
    "inflect": "api.inflect",
    "tolerance": "api.tolerance",
    "productivity": "api.productivity",
    "quantal": "api.quantal",
    "compare": "api.compare",
    "plan": "api.plan",
    "train": "api.train",
    "score": "api.score",
    "reproduce": "studies.reproduce",
    "scoreboard": "studies.scoreboard",
    "check_learner": "learners.contract",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
    return getattr(import_module(f"wuglab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
