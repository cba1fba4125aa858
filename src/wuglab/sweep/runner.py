"""Running a planner's rounds into a store, on any engine, and doing nothing twice."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from wuglab.core.errors import InputError, count
from wuglab.core.progress import Progress
from wuglab.design.experiment import Experiment
from wuglab.sweep import format1
from wuglab.sweep.engines import slurm
from wuglab.sweep.engines.worker import provenance
from wuglab.sweep.files import SweepFiles
from wuglab.sweep.fits import Fit, Trial, fits_of
from wuglab.sweep.manifest import make_manifest, with_trials
from wuglab.sweep.planners import Planner, grid
from wuglab.sweep.searches import Search, searches_in
from wuglab.sweep.store import Outcome, Store, encode
from wuglab.sweep.variants import variants_of

Engine = Callable[[Sequence[Fit]], Generator[Sequence[Fit], None, None]]
"""Runs some fits into the store and yields them as they end."""


class Round(NamedTuple):
    """What a round still has to run."""

    fits: list[Fit]
    searches: list[Search]
    """Those that are unfinished."""
    active_jobs: int
    """The folder's jobs in Slurm's queue, whose trials and searches are left to them."""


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
        self._measured = StoredMeasures(store)
        self._rounds = planner(experiment, variants, self._measured)
        self.trials = next(self._rounds)
        """Those of all rounds so far. A search may repeat one of the grid, or of another search."""
        self.searches = searches_in(self.trials)
        self._manifest = make_manifest(experiment, self.trials, self._kept)
        fits_of(experiment, {t.variant: t for t in self.trials}.values())  # Tries each `cost`.

    @property
    def store(self) -> Store:
        if self._store is None:
            raise InputError("The results need a folder.")
        return self._store

    @property
    def planned(self) -> int:
        """The number of trials so far."""
        return len(self._manifest["trials"])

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
        left = [search for search in self.searches if search.id not in claimed]
        for search in set(self.searches).difference(left):
            claimed.update(t.id for t in search.trials(self.experiment.design, search.points))
        todo = [trial for trial in self._unfinished(trials) if trial.id not in claimed]
        stale = [trial for trial in todo if trial.variant.data_files.names and store.has(trial.id)]
        if stale or (store.earlier_manifest() or {}).get("trials") != self._manifest["trials"]:
            SweepFiles(store, self.experiment.files).withdraw()
        for trial in stale:
            store.forget_result(trial.id)
        self._measured.fresh.update(trial.id for trial in todo)
        reused = self._reusable(todo)
        for trial, old in sorted(reused.items(), key=lambda entry: entry[0].data):
            result = format1.with_texts(store.result(old) or {}, self.experiment.design, trial.data)
            result |= provenance(trial) | {"data_files": trial.variant.data_files.digests()}
            store.keep(Outcome(trial.id, encode(result)))
        store.begin(self._manifest | {"holds_format_1": self._holds_format_1})
        for failed in store.failures().keys() & {trial.id for trial in todo}:
            store.forget_failure(failed)
        fits = fits_of(self.experiment, (trial for trial in todo if trial not in reused))
        return Round(fits, [search for search in left if not search.finished], len(active))

    def begin_all(self) -> Round:
        """Begin with everything that can be planned now, for jobs that outlive this process."""
        with self.store.locked("plan"):
            self._plan_next()
            return self.begin(self.trials)

    def run(self, engine: Engine, show: Progress) -> int:
        """Run every round, and return the number of trials that had to be run."""
        ran, spent = 0, 0.0
        fits = self.begin(self.trials).fits
        while True:
            cost = sum(fit.cost for fit in fits)
            later = later_cost(self.experiment, self.searches)
            part = partial(_show_part, show, spent, cost, later, self._searches_left())
            ran += shown(engine(fits), fits, part, ran)
            spent += cost
            with self.store.locked("plan"):
                trials = self._plan_next()
                fits = self.begin(trials).fits if trials or self.searches else []
            if not trials:
                if later:
                    show(1, f"{ran:,} trials")
                return ran

    def _plan_next(self) -> list[Trial]:
        """Slurm's jobs add to the plan too, so it is recorded under the same lock."""
        trials = next(self._rounds, [])
        self.trials = [*self.trials, *trials]
        if trials:
            emptied: dict[str, Any] = self._manifest | {"trials": []}
            self._manifest = with_trials(emptied, self.experiment, self.trials)
        elif self.searches:
            self._manifest = make_manifest(self.experiment, self.trials, self._kept)
        return trials

    def _searches_left(self) -> str:
        rounds = max((search.points_left for search in self.searches), default=0)
        return f", then up to {count(rounds, 'round')}" if rounds else ""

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


def later_rounds(experiment: Experiment, searches: Sequence[Search]) -> list[list[Fit]]:
    """Fits that cost as much as the most that some searches may yet choose, round by round."""
    dearest = {s: s.trials(experiment.design, [s.range.high]) for s in searches if s.points_left}
    return [
        fits_of(experiment, (t for s, own in dearest.items() if s.points_left > n for t in own))
        for n in range(max((search.points_left for search in dearest), default=0))
    ]


def later_cost(experiment: Experiment, searches: Sequence[Search]) -> float:
    return sum(fit.cost for fits in later_rounds(experiment, searches) for fit in fits)


def _show_part(
    show: Progress, spent: float, cost: float, later: float, note: str, share: float, remark: str
) -> None:
    """A round's progress as that of the whole run."""
    if spent or later:
        share = (spent + share * cost) / (spent + cost + later)
    show(share, remark + note)


class StoredMeasures:
    """The `Measured` of a store, which reads each result once."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._known: dict[str, Any] = {}
        self.fresh: set[str] = set()
        """The trials that this process runs. They count even if a file changes after them."""

    def __call__(self, trial: Trial) -> Any:
        if self._store and trial.id not in self._known:
            stored = self._store.result(trial.id, items=False)
            if stored and (trial.id in self.fresh or is_current(trial, stored)):
                self._known[trial.id] = stored["tests"]
        return self._known.get(trial.id)


def is_current(trial: Trial, stored: Mapping[str, Any] | None) -> bool:
    """Whether a trial has a result, and no file that its learner read has changed since."""
    return bool(stored and not trial.variant.data_files.have_changed(stored["data_files"]))


def shown(
    engine: Generator[Sequence[Fit], None, None], fits: list[Fit], show: Progress, earlier: int = 0
) -> int:
    """Run an engine to its end with its progress shown, and return the number of trials.

    The count that is shown goes on from the trials of `earlier` rounds.
    """
    total, trials = sum(fit.cost for fit in fits), sum(len(fit.trials) for fit in fits)
    cost, done = 0.0, 0
    remark = f"{{:,}} of {earlier + trials:,} trials".format
    show(0, remark(earlier))
    with closing(engine):
        for ended in engine:
            cost += sum(fit.cost for fit in ended)
            done += sum(len(fit.trials) for fit in ended)
            show(1 if done == trials else cost / total, remark(earlier + done))
    return trials
