"""Running an experiment: here, on an executor or on Slurm; or only estimating its time."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wuglab.api.sweeps import Sweep, publish
from wuglab.core.errors import InputError
from wuglab.core.progress import Progress, quiet
from wuglab.design.experiment import ExperimentSource, load_experiment
from wuglab.design.search_ranges import SearchRange
from wuglab.learners.protocols import check_device
from wuglab.sweep.calibrate import calibrated, duration
from wuglab.sweep.cluster_jobs import Job, as_units
from wuglab.sweep.engines import slurm
from wuglab.sweep.engines.executor import run_on_executor
from wuglab.sweep.engines.local import Machine, local_engine
from wuglab.sweep.fits import Fit
from wuglab.sweep.planners import searching
from wuglab.sweep.runner import Runner, later_rounds
from wuglab.sweep.store import Store

if TYPE_CHECKING:
    import pandas as pd


class Estimate(NamedTuple):
    """A sweep's size, and the time on this machine of the trials that are not yet done."""

    trials: int
    remaining: int
    seconds: float
    workers: int
    gpus: int


class UpperEstimate(Estimate):
    """That of a sweep with searches, which may need less."""


class Submission(NamedTuple):
    """The Slurm jobs that a call submitted, and the trials in them. Searches will add more."""

    jobs: list[str]
    submitted: int
    held_back: int
    """Trials that wait for a later call, because the cap on jobs is reached."""


def run(
    experiment: ExperimentSource,
    out: str | Path,
    *,
    jobs: int | None = None,
    device: str = "auto",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run the trials that the folder `out` lacks, and write its `results.csv` and `report.html`.

    `jobs` is the number of workers, by default one a core. `device` is `auto`, `cpu`, `cuda` or
    `cuda:N`. An `executor` takes the place of this machine's workers. A trial that fails does not
    raise: see the result's `counts` and `trials`.
    """
    check_device(device)
    loaded = load_experiment(experiment, may_search=True)
    store, show = Store(out), progress or quiet
    runner = Runner(loaded, store, "cpu" if executor and device == "auto" else device, _PLANNER)
    # Refuses a wrong `jobs` or `device` before anything is written.
    machine = Machine.for_sweep(loaded.design, runner.trials, jobs, "cpu" if executor else device)
    with runner.holding(show):
        if executor:
            on = partial(
                run_on_executor, loaded.design, store=store, executor=executor, device=device
            )
            ran = runner.run(on, show)
        else:
            with local_engine(loaded.design, store, machine) as engine:
                ran = runner.run(engine, show)
        return publish(store, ran, loaded.files)


def submit(
    experiment: ExperimentSource, out: str | Path, *, device: str = "auto", **cluster: Any
) -> Submission:
    """Hand Slurm the trials that are neither done nor queued, and return at once.

    `cluster` takes `partition`, `account`, `qos`, `constraint`, `time`, `memory`, `cpus` and `gpus`
    for each job; `sbatch`, a list of any other options, such as `["--exclude=node7"]`; and
    `max_jobs`, which counts this folder's earlier jobs too. Each job ends by updating the report.
    A job is given whole searches, and runs all their rounds itself.
    """
    check_device(device)
    site, store = slurm.Cluster(**cluster), Store(out)
    loaded = load_experiment(experiment, may_search=True)
    if device.startswith("cuda") and not site.has_gpu:
        raise InputError(f"device is {device}, but the jobs ask for no GPU. Set gpus too.")
    device = device if site.has_gpu else "cpu"
    runner = Runner(loaded, store, "cuda" if device == "auto" else device, _PLANNER)
    slurm.check_present()
    with runner.holding(quiet):
        fits, searches, active = runner.begin_all()
        units = as_units(loaded, fits, searches)
        room, count = site.max_jobs - active, sum(len(fit.trials) for fit in fits)
        if not units and not active:
            publish(store, inputs=loaded.files)
        if not units or room < 1:
            return Submission([], 0, count)
        job = partial(_in_job, Job.of(loaded, store, site.cores, device, _choose))
        return Submission(
            slurm.submit_array(job, loaded.design, units, store, site, room), count, 0
        )


def estimate(
    experiment: ExperimentSource,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    device: str = "auto",
) -> Estimate:
    """Count the trials, and time a few seconds of each learner. Nothing is written.

    A search is taken to use all the models that it may, so its figures are upper limits.
    """
    check_device(device)
    loaded = load_experiment(experiment, may_search=True)
    runner = Runner(loaded, None if out is None else Store(out), device, _PLANNER)
    machine = Machine.for_sweep(loaded.design, runner.trials, jobs, device)
    rounds = [runner.remaining(), *later_rounds(loaded, runner.searches)]
    timed = iter(calibrated(loaded.design, list(chain(*rounds)), machine))
    seconds = sum(duration(loaded.design, list(islice(timed, len(r))), machine) for r in rounds)
    first = sum(len(fit.trials) for fit in rounds[0])
    later = sum(search.trials_left(loaded.design) for search in runner.searches)
    kind = UpperEstimate if later else Estimate
    return kind(runner.planned + later, first + later, seconds, machine.cores, len(machine.gpus))


def _choose(rows: "pd.DataFrame", ranges: Sequence[SearchRange]) -> list[list[int]]:
    from wuglab.analysis.next_points import next_points

    return next_points(rows, ranges)


_PLANNER = partial(searching, _choose)


def _in_job(job: Job, units: list[Fit]) -> None:
    job.run(units)
    publish(job.store)
