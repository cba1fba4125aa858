"""What a cluster's job does with its share of a sweep.

Searches do not depend on one another, so a job is given whole searches and runs all their rounds.
It then waits in the queue once, submits nothing, and needs no process on the login node.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from wuglab.design.experiment import Experiment
from wuglab.sweep.engines.local import Machine, local_engine
from wuglab.sweep.fits import Fit, fits_of
from wuglab.sweep.manifest import with_trials
from wuglab.sweep.runner import StoredMeasures, later_cost
from wuglab.sweep.searches import Chooser, Search, advance, searches_in
from wuglab.sweep.store import Store


def as_units(experiment: Experiment, fits: Sequence[Fit], searches: Sequence[Search]) -> list[Fit]:
    """What is shared out: each search with all that it may cost, and the fits of none."""
    units = []
    for search in searches:
        cost = later_cost(experiment, [search])
        trials = search.trials(experiment.design, search.points)
        newest = search.trials(experiment.design, search.points[-1:])
        units.append(Fit(trials, cost + sum(fit.cost for fit in fits_of(experiment, newest))))
    taken = {trial.id for unit in units for trial in unit.trials}
    return units + [fit for fit in fits if not taken.issuperset(t.id for t in fit.trials)]


class Job(NamedTuple):
    """What every job of an array is sent, beside its share."""

    experiment: Experiment
    store: Store
    columns: Sequence[str]
    """Of the plan that was submitted."""
    cpus: int
    device: str
    choose: Chooser

    @classmethod
    def of(
        cls, experiment: Experiment, store: Store, cpus: int, device: str, choose: Chooser
    ) -> "Job":
        """The grid is left behind, since it may be long."""
        bare = replace(experiment, data_sets=experiment.data_sets[:1], conditions=[], learners={})
        return cls(bare, store, store.manifest()["columns"], cpus, device, choose)

    def run(self, units: Sequence[Fit]) -> None:
        design, store = self.experiment.design, self.store
        trials = [trial for unit in units for trial in unit.trials]
        searches, measured = searches_in(trials), StoredMeasures(store)
        machine = Machine.for_sweep(design, trials, self.cpus, self.device)._replace(threads=1)
        with local_engine(design, store, machine) as engine:
            while trials:
                todo = [trial for trial in trials if measured(trial) is None]
                measured.fresh.update(trial.id for trial in todo)
                for _ in engine(fits_of(self.experiment, todo)):
                    pass
                trials = advance(design, searches, measured, self.choose)
                self._record(searches)

    def _record(self, searches: Sequence[Search]) -> None:
        """Add the searches' trials to the folder's plan, unless that has become another."""
        if not searches:
            return
        with self.store.locked("plan"):
            manifest = self.store.manifest()
            planned = manifest.get("searches", {}) if manifest["columns"] == self.columns else {}
            own = [search for search in searches if search.id in planned]
            if trials := [t for s in own for t in s.trials(self.experiment.design, s.points)]:
                self.store.begin(with_trials(manifest, self.experiment, trials))
