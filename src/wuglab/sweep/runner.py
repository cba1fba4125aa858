"""Running a planner's rounds into a store, on any engine, and doing nothing twice."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.progress import Progress
from wuglab.design.experiment import Experiment
from wuglab.sweep import format1
from wuglab.sweep.engines import slurm
from wuglab.sweep.engines.worker import provenance
from wuglab.sweep.files import SweepFiles
from wuglab.sweep.fits import Fit, Trial, fits_of
from wuglab.sweep.manifest import make_manifest, with_trials
from wuglab.sweep.planners import Planner, grid
from wuglab.sweep.searches import Measured
from wuglab.sweep.store import Outcome, Store, encode
from wuglab.sweep.variants import variants_of

Engine = Callable[[Sequence[Fit], Sequence[Trial]], Generator[Sequence[Fit], None, None]]
"""Runs some fits into the store and yields them as they end. It is told all planned trials too."""


class Round(NamedTuple):
    """What a round still has to run."""

    fits: list[Fit]
    active_jobs: int
    """The folder's jobs in Slurm's queue, whose trials are left to them."""


class Runner:
    """An experiment's sweep in one store. Every mistake is found before anything is written."""

    def __init__(
        self, experiment: Experiment, store: Store | None, device: str, planner: Planner = grid
    ) -> None:
        self.experiment, self._store = experiment, store
        self._earlier = (store and store.earlier_manifest()) or {}
        self._kept = self._earlier.get("resolved", {})
        if store and self._earlier.get("format") == 1:
            self._kept = format1.precision_used(store, self._earlier)
        variants = variants_of(experiment, device, self._kept)
        self._rounds = planner(experiment, variants, measured_in(store))
        self.trials = next(self._rounds)
        """Those of all rounds so far."""
        self._manifest = make_manifest(experiment, self.trials, self._kept)
        fits_of(experiment, {t.variant: t for t in self.trials}.values())  # Tries each `cost`.

    @property
    def store(self) -> Store:
        if self._store is None:
            raise InputError("The results need a folder.")
        return self._store

    def remaining(self) -> list[Fit]:
        """The fits that the first round would run. Nothing is written."""
        todo = self.trials if self._store is None else self._unfinished(self.trials)
        reused = self._reusable(todo)
        return fits_of(self.experiment, (trial for trial in todo if trial not in reused))

    @contextmanager
    def holding(self, show: Progress) -> Iterator[None]:
        """Keep other runs out of the folder, unless it holds a file that would be lost."""
        SweepFiles(self.store, self.experiment.files).check(bool(self.experiment.people))
        self.store.create()
        with self.store.locked("run", partial(show, 0)):
            yield

    def begin(self, trials: Sequence[Trial]) -> Round:
        """Record the plan so far, and withdraw the tables and the report of another."""
        store, active = self.store, slurm.active_jobs(self.store)
        claimed = {trial for _, queued in active.values() for trial in queued}
        todo = [trial for trial in self._unfinished(trials) if trial.id not in claimed]
        stale = [trial for trial in todo if trial.variant.data_files.names and store.has(trial.id)]
        if stale or (store.earlier_manifest() or {}).get("trials") != self._manifest["trials"]:
            SweepFiles(store, self.experiment.files).withdraw()
        for trial in stale:
            store.forget_result(trial.id)
        reused = self._reusable(todo)
        for trial, old in sorted(reused.items(), key=lambda entry: entry[0].data):
            result = format1.with_texts(store.result(old) or {}, self.experiment.design, trial.data)
            result |= provenance(trial) | {"data_files": trial.variant.data_files.digests()}
            store.keep(Outcome(trial.id, encode(result)))
        store.begin(self._manifest | {"holds_format_1": self._holds_format_1})
        for failed in store.failures().keys() & {trial.id for trial in todo}:
            store.forget_failure(failed)
        return Round(fits_of(self.experiment, (t for t in todo if t not in reused)), len(active))

    def run(self, engine: Engine, show: Progress) -> int:
        """Run every round, and return the number of trials that had to be run."""
        ran, trials = 0, self.trials
        while True:
            fits = self.begin(trials).fits
            ran += shown(engine(fits, self.trials), fits, show)
            trials = next(self._rounds, [])
            if not (trials or self.experiment.searches):
                return ran
            self.trials = [*self.trials, *trials]
            self._manifest = with_trials(
                self._manifest | {"trials": []}, self.experiment, self.trials
            )
            if not trials:
                self.begin([])
                return ran

    def _unfinished(self, trials: Sequence[Trial]) -> list[Trial]:
        return [t for t in trials if not is_current(t, self.store.result(t.id, items=False))]

    @property
    def _holds_format_1(self) -> bool:
        """A store with no readable manifest may."""
        return bool(self._store and self._earlier.get("holds_format_1", self._store.has_results()))

    def _reusable(self, trials: Sequence[Trial]) -> dict[Trial, str]:
        if not self._holds_format_1:
            return {}
        return format1.reusable(self.store, self.experiment.design, trials)


def measured_in(store: Store | None) -> Measured:
    """Each result is read once."""
    known: dict[str, Any] = {}

    def measured(trial: Trial) -> Any:
        if store and trial.id not in known:
            stored = store.result(trial.id, items=False)
            if stored and is_current(trial, stored):
                known[trial.id] = stored["tests"]
        return known.get(trial.id)

    return measured


def is_current(trial: Trial, stored: Mapping[str, Any] | None) -> bool:
    """Whether a trial has a result, and no file that its learner read has changed since."""
    return bool(stored and not trial.variant.data_files.have_changed(stored["data_files"]))


def shown(engine: Generator[Sequence[Fit], None, None], fits: list[Fit], show: Progress) -> int:
    """Run an engine to its end with its progress shown, and return the number of trials."""
    total, trials = sum(fit.cost for fit in fits), sum(len(fit.trials) for fit in fits)
    cost, count = 0.0, 0
    show(0, f"0 of {trials:,} trials")
    with closing(engine):
        for ended in engine:
            cost += sum(fit.cost for fit in ended)
            count += sum(len(fit.trials) for fit in ended)
            show(1 if count == trials else cost / total, f"{count:,} of {trials:,} trials")
    return trials
