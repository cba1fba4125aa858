"""Running a line-up of learners on one study, as a sweep that is stored like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wuglab.analysis.estimates import values_of
from wuglab.core.errors import InputError
from wuglab.core.progress import Progress
from wuglab.design.experiment import Experiment
from wuglab.learners.registry import Kind
from wuglab.studies.contrasts import ContrastStudy
from wuglab.studies.lineup import Entrant
from wuglab.sweep.engines.local import Machine, Workers, local_engine
from wuglab.sweep.fits import Trial
from wuglab.sweep.planners import grid
from wuglab.sweep.results import read_results
from wuglab.sweep.runner import Runner
from wuglab.sweep.store import Store
from wuglab.sweep.variants import Variant, variants_of

SCORED, CANNOT_TAKE, FAILED = "scored", "cannot take", "failed"
_NOUNS = {"scorer": "strings", "inflector": "stems"}
_MEASURES = ["accuracy", "luce", "luce_sd"]


class Place(NamedTuple):
    """Where some fits are kept, what they run on, and who is told of their progress."""

    folder: Path
    jobs: int | None
    device: str
    show: Progress


class Entry(NamedTuple):
    """How one variant of a learner fared on one study."""

    status: str
    note: str
    rows: pd.DataFrame
    """Each result's `condition`, `seed`, `initialisation` and `values_of`."""
    prior: pd.DataFrame | None = None
    """The same with no exposure, which only a learner with a prior has."""

    def unexposed(self) -> "Entry":
        """How it fared on its prior alone."""
        return self if self.prior is None else Entry(self.status, self.note, self.prior)

    def by_seed(self, seeds: int) -> pd.DataFrame:
        """A row for each seed and a column for each condition, empty where a trial is lacking."""
        means = self.rows.groupby(["seed", "condition"])["value"].mean().astype(float)
        return means.unstack().reindex(range(1, seeds + 1))


def kind_of(study: ContrastStudy) -> Kind:
    return "inflector" if study.experiment.design.inflects else "scorer"


def enter(
    study: ContrastStudy, entrants: Sequence[Entrant], place: Place, workers: Workers
) -> tuple[dict[str, Entry], int]:
    """The entry of each variant by its label, and how many trials the folder still lacked."""
    folder, jobs, device, show = place
    kind, entries, tables, owners = kind_of(study), {}, {}, {}
    nothing = pd.DataFrame(columns=["condition", "seed", "initialisation", "value"])
    for entrant in entrants:
        for label in entrant.variants:
            if refusal := _refusal(study, entrant, label):
                entries[label] = Entry(CANNOT_TAKE, refusal, nothing)
            else:
                tables[label], owners[label] = entrant.table(label, kind), entrant
    if not tables:
        return entries, 0

    def is_wanted(trial: Trial) -> bool:
        """Calibration multiplies the fits, so it keeps to the conditions of the contrasts."""
        entrant = owners[trial.variant.name]
        needed = (trial.data._replace(seed=1), trial.repetitions) in study.contrasted
        return trial.data.seed <= entrant.seeds and (needed or len(entrant.variants) == 1)

    def planner(
        experiment: Experiment, variants: Sequence[Variant], _: Any
    ) -> Iterator[list[Trial]]:
        return (list(filter(is_wanted, trials)) for trials in grid(experiment, variants))

    seeds = max(entrant.seeds for entrant in owners.values())
    experiment, store = _with(study.experiment, tables, seeds), Store(folder)
    design, runner = experiment.design, Runner(experiment, store, device, planner)
    machine = Machine.for_sweep(design, runner.trials, jobs, device)
    with runner.holding(show), local_engine(design, store, machine, workers) as engine:
        ran = runner.run(engine, show)
        stored = read_results(store)
    results = stored.table
    keys = results[["seed", "initialisation"]].assign(condition=study.numbers(results))
    before = results.reindex(columns=[f"unexposed_{name}" for name in _MEASURES])
    rows, priors = (
        values_of(table, results["learner"]).join(keys)
        for table in (results, results.assign(**before.set_axis(_MEASURES, axis=1)))
    )
    unfinished = stored.trials[stored.trials["state"] != "done"]
    for label in tables:
        causes = unfinished.loc[unfinished["learner"] == label, "cause"]
        note = f"{len(causes):,} trial(s) did not finish. {causes.iloc[0]}" if len(causes) else ""
        own = results["learner"] == label
        entries[label] = Entry(
            FAILED if note else SCORED, note, rows[own], priors[own].dropna(subset="value")
        )
    return entries, ran


def _refusal(study: ContrastStudy, entrant: Entrant, label: str) -> str:
    """Why a learner cannot take a study; empty if it can."""
    kind = kind_of(study)
    if kind not in entrant.classes:
        return f"Not for {_NOUNS[kind]}."
    experiment = _with(study.experiment, {label: entrant.table(label, kind)}, 1)
    try:
        variants_of(experiment)
    except InputError as error:
        return str(error).removeprefix(f"{experiment.name}: learners.{label}: ")
    return ""


def _with(experiment: Experiment, learners: dict[str, Any], seeds: int) -> Experiment:
    """The experiment with these learners and this many seeds."""
    conditions = [
        (data._replace(seed=seed), repetitions)
        for data, repetitions in experiment.conditions
        if data.seed == 1
        for seed in range(1, seeds + 1)
    ]
    return replace(
        experiment,
        folder=Path(),
        learners=learners,
        swept_settings=[],
        conditions=conditions,
        data_sets=list(dict.fromkeys(data for data, _ in conditions)),
    )
