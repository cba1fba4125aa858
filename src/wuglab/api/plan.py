"""Choosing a study's conditions and size, and what it is then likely to find."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wuglab.analysis.allocation import MOST_SIZED, Allocator, choose
from wuglab.analysis.arrays import Floats, Ints
from wuglab.analysis.power import Assumptions
from wuglab.analysis.ranking import LEAST_PARTICIPANTS
from wuglab.analysis.sizing import Simulator, condition_sizes
from wuglab.analysis.theories import Theories
from wuglab.api.forecasts import Forecaster
from wuglab.api.result import Result
from wuglab.core.errors import InputError, listed
from wuglab.core.progress import Progress, quiet
from wuglab.design.experiment import Experiment, ExperimentSource, load_experiment
from wuglab.design.lists_section import check_sizes
from wuglab.design.participants import Condition, conditions_of, shares_of
from wuglab.design.rewrite import planned_text
from wuglab.io.output import Output
from wuglab.learners.protocols import check_device
from wuglab.report.page import Block, as_text
from wuglab.report.plan import PlanContents, paragraph, plan_report, preregistration, view
from wuglab.sweep.engines.spreading import on_cores

MAX_CONDITIONS = 1_000
MAX_SIMULATIONS = 100_000
_LISTS_TO_CHOOSE, _LISTS_TO_SIMULATE = 2, 8
_WEAK, _USUAL_POWER = 0.5, 0.8
_WIDE_SPREAD = 2
"""About what `compare` finds in the adults of Schuler, Yang & Newport (2021)."""
_EXPERIMENT, _PREREGISTRATION = "experiment.toml", "preregistration.md"


class Plan(Result):
    """The result of `wuglab.plan`."""

    def __init__(
        self, contents: PlanContents, experiment: Experiment, chosen: Sequence[Condition]
    ) -> None:
        self._contents, self._experiment = contents, experiment
        self._shares = list(zip(chosen, contents.conditions["participants"].tolist(), strict=True))
        self.conditions: pd.DataFrame = contents.conditions
        """A row for each chosen condition, with its `participants`."""
        self.participants: int = contents.participants
        self.recovery: pd.DataFrame = pd.DataFrame(contents.recovery).T
        """A row for each true learner: the chance that each learner wins, and of a `tie`."""
        self.paragraph: str = paragraph(contents)
        """The design, the analysis and the power, for a preregistration."""
        self.notes: Sequence[str] = contents.notes

    @property
    def record(self) -> dict[str, Any]:
        """What `--json` prints."""
        contents = self._contents
        return {
            "conditions": [each.columns | {"participants": n} for each, n in self._shares],
            "recovery": contents.recovery,
            "participants": self.participants,
            **contents.people._asdict(),
            "simulations": contents.simulations,
            "paragraph": self.paragraph,
            "notes": self.notes,
        }

    def summary(self) -> str:
        return as_text(view(self._contents))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `experiment.toml`, `preregistration.md`, and a page, whose path is returned."""
        trials = self._contents.people.trials
        text = planned_text(self._experiment, self._shares, trials, Path(folder))
        report = plan_report(self._contents, text)
        files = {_EXPERIMENT: text, _PREREGISTRATION: preregistration(self._contents)}
        Output(folder, "plan", self._experiment.files).write({**files, **report.files()})
        return Path(folder) / report.page

    def _view(self) -> list[Block]:
        return view(self._contents)


def plan(
    experiment: ExperimentSource,
    out: str | Path | None = None,
    *,
    participants: int | None = None,
    power: float | None = None,
    trials: int | None = None,
    lapse: float = 0.3,
    spread: float = 0.7,
    as_is: bool = False,
    simulations: int = 300,
    seed: int = 1,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Plan:
    """Choose the conditions that best tell an experiment's learners apart, and simulate the study.

    Give `participants`, or the `power` with which each learner should win if it is true. Each
    participant is in one condition, and has `trials` test trials. People guess on a share `lapse`
    of them, and differ from one another by `spread` in log odds; `wuglab.compare` estimates both
    from a pilot. With `as_is` nothing is chosen: the conditions keep the shares of `[lists]`, or
    equal ones.

    The choice maximises Σ log(P + 0.05) over the learners, where P is a normal approximation of
    the chance that the learner wins if it is true. The chances that are reported come from
    `simulations` studies under each learner, judged as `wuglab.compare` judges, on lists that had
    no part in the choice. `out` gets the files of `Plan.save`, and keeps the fitted learners.

    >>> design = {
    ...     "words": {"heard": {"invented": 8}, "new": {"invented": 6}},
    ...     "train": {"slots": {"A": "heard", "B": "heard"}, "rule": "A B A", "exception": "A B B"},
    ...     "test": {"slots": {"A": "new", "B": "new"}, "rule": "A B A", "foil": "A A B"},
    ...     "sweep": {"types": 16, "exceptions": [2, 7]},
    ...     "learners": {"tolerance": {}, "majority": {}},
    ... }
    >>> plan(design, participants=40, trials=12, simulations=20).conditions["exceptions"].tolist()
    [2, 7]
    """
    check_device(device)
    loaded, show = load_experiment(experiment), progress or quiet
    if as_is and participants is None and power is None and loaded.lists.conditions:
        participants = sum(each.participants for each in loaded.lists.conditions)
    people = _people(
        participants, power, loaded.lists.trials if trials is None else trials, lapse, spread
    )
    if not 1 <= simulations <= MAX_SIMULATIONS:
        raise InputError(
            f"simulations is {simulations}, but must be from 1 to {MAX_SIMULATIONS:,}."
        )
    candidates = shares_of(loaded) if as_is else [(each, 1) for each in conditions_of(loaded)]
    if len(candidates) > MAX_CONDITIONS:
        raise InputError(
            f"The sweep has {len(candidates):,} conditions; a plan takes {MAX_CONDITIONS:,}."
        )
    if out is not None:
        Output(out, "plan", loaded.files).check([_EXPERIMENT, _PREREGISTRATION, "plan.html"])
    chosen, shares = [each for each, _ in candidates], np.array([n for _, n in candidates], float)
    forecaster = Forecaster(loaded, people.trials, out, jobs, device, show)
    if not as_is:
        theories = forecaster.forecast(chosen, _LISTS_TO_CHOOSE, seed=0).theories
        _check_separable(theories, power)
        shares = choose(theories, _series(chosen), people, participants, power)
        chosen, shares = [chosen[at] for at in np.flatnonzero(shares)], shares[shares > 0]
    # A condition may have been chosen for the luck of its lists, so the promise rests on others.
    theories, rule, counterbalanced, notes = forecaster.forecast(chosen, _LISTS_TO_SIMULATE, seed=1)
    _check_separable(theories, power)
    simulator = Simulator(
        theories, shares, people, simulations, seed, show, partial(on_cores, jobs)
    )
    if participants is None:
        participants, recovery = simulator.sized(power or 0)
    else:
        recovery = simulator.recovery(participants)
    if _series(chosen).any():
        notes.append(
            "The conditions differ in more than their exceptions, and compare takes people to "
            "lapse as often in each. If a longer list is simply harder, that can pass for a theory."
        )
    notes += _if_people_differ_more(theories, shares, people, participants)
    sizes = condition_sizes(shares, participants)
    contents = PlanContents(
        title=loaded.title,
        conditions=pd.DataFrame([each.columns for each in chosen]).assign(participants=sizes),
        expected=pd.DataFrame(rule, columns=theories.names),
        recovery=recovery,
        people=people,
        candidates=None if as_is else len(candidates),
        power=power,
        simulations=simulations,
        seed=seed,
        inflects=loaded.design.inflects,
        counterbalanced=counterbalanced,
        notes=[*loaded.notes, *notes, *_warnings(theories, recovery)],
    )
    planned = Plan(contents, loaded, chosen)
    if out is not None:
        planned.save(out)
    return planned


def _people(
    participants: int | None, power: float | None, trials: int | None, lapse: float, spread: float
) -> Assumptions:
    if (participants is None) == (power is None):
        raise InputError("Give either the number of participants or the power that you want.")
    if trials is None:
        raise InputError("trials is missing. Give the number of test trials for each participant.")
    check_sizes(participants, trials)
    if participants is not None and participants < LEAST_PARTICIPANTS:
        raise InputError(f"participants is {participants}, but a plan needs {LEAST_PARTICIPANTS}.")
    ranges = {"power": (power, 0.5, 0.99), "lapse": (lapse, 0, 0.99), "spread": (spread, 0, 10)}
    for name, (value, least, most) in ranges.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"{name} is {value:g}, but must be from {least} to {most}.")
    return Assumptions(int(trials), lapse, spread)


def _series(conditions: Sequence[Condition]) -> Ints:
    """A number for each condition, which those that differ only in their exceptions share."""
    numbers: dict[object, int] = {}
    keys = ((each.data._replace(exceptions=0), each.repetitions) for each in conditions)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _if_people_differ_more(
    theories: Theories, shares: Floats, people: Assumptions, participants: int
) -> list[str]:
    if people.spread >= _WIDE_SPREAD or _alike(theories):
        return []
    wide = Allocator(theories, people._replace(spread=_WIDE_SPREAD))
    needed = wide.size(shares / shares.sum(), _USUAL_POWER)
    return (participants < needed < MOST_SIZED) * [
        f"People may differ more than a spread of {people.spread:g}. At {_WIDE_SPREAD}, which "
        f"adults have shown, this design needs about {round(needed, -1):,} participants for a "
        f"power of {_USUAL_POWER:.0%}."
    ]


def _alike(theories: Theories) -> list[str]:
    groups = ([theories.names[at] for at in group] for group in theories.alike if group[1:])
    return [
        f"{listed(names)} predict the same in every condition, so no number of people can tell "
        "them apart, and they always tie. Remove one, or add conditions in which they differ."
        for names in groups
    ]


def _check_separable(theories: Theories, power: float | None) -> None:
    if not theories.alike:
        raise InputError("Every learner is at chance in every condition, so none could ever win.")
    if power and (alike := _alike(theories)):
        raise InputError(alike[0])


def _warnings(theories: Theories, recovery: dict[str, dict[str, float]]) -> list[str]:
    notes = _alike(theories)
    for name in (theories.names[at] for at in theories.guessers):
        notes.append(f"{name} is at chance on average, so if it is true there is no winner.")
    for name in (theories.names[group[0]] for group in theories.alike if not group[1:]):
        if recovery[name][name] < _WEAK:
            notes.append(
                f"If {name} is true, this study will probably not show it. It needs more people "
                "or trials, or conditions in which no other learner can pass for it."
            )
    return notes
