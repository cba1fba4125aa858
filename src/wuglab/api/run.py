"""Running an experiment: here, on an executor or on Slurm; or only estimating its time."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wuglab.api.sweeps import Sweep, publish
from wuglab.core.errors import InputError
from wuglab.core.progress import Progress, quiet
from wuglab.design.experiment import ExperimentSource, load_experiment
from wuglab.design.model import Design
from wuglab.design.search_ranges import SearchRange
from wuglab.learners.protocols import check_device
from wuglab.sweep.calibrate import calibrated, duration
from wuglab.sweep.engines import slurm
from wuglab.sweep.engines.executor import run_on_executor
from wuglab.sweep.engines.local import Machine, run_locally
from wuglab.sweep.fits import Fit, Trial
from wuglab.sweep.planners import searching
from wuglab.sweep.runner import Runner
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


class Submission(NamedTuple):
    """The Slurm jobs that a call submitted, and the trials in them."""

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
    loaded, store, show = (
        load_experiment(experiment, may_search=True),
        Store(out),
        progress or quiet,
    )
    runner = Runner(loaded, store, "cpu" if executor and device == "auto" else device, _PLANNER)
    here = "cpu" if executor else device
    machine = partial(Machine.for_sweep, loaded.design, jobs=jobs, device=here)
    machine(runner.trials)  # Refuses a wrong `jobs` or `device` before anything is written.

    def engine(fits: Sequence[Fit], plan: Sequence[Trial]) -> Generator[Sequence[Fit], None, None]:
        if executor:
            return run_on_executor(loaded.design, fits, store, executor, device)
        return run_locally(loaded.design, fits, store, machine(plan))

    with runner.holding(show):
        ran = runner.run(engine, show)
        return publish(store, ran, loaded.files)


def submit(
    experiment: ExperimentSource, out: str | Path, *, device: str = "auto", **cluster: Any
) -> Submission:
    """Hand Slurm the trials that are neither done nor queued, and return at once.

    `cluster` takes `partition`, `account`, `qos`, `constraint`, `time`, `memory`, `cpus` and `gpus`
    for each job; `sbatch`, a list of any other options, such as `["--exclude=node7"]`; and
    `max_jobs`, which counts this folder's earlier jobs too. Each job ends by updating the report.
    """
    check_device(device)
    site, loaded, store = slurm.Cluster(**cluster), load_experiment(experiment), Store(out)
    if device.startswith("cuda") and not site.has_gpu:
        raise InputError(f"device is {device}, but the jobs ask for no GPU. Set gpus too.")
    device = device if site.has_gpu else "cpu"
    runner = Runner(loaded, store, "cuda" if device == "auto" else device)
    slurm.check_present()
    with runner.holding(quiet):
        fits, active = runner.begin(runner.trials)
        room, count = site.max_jobs - active, sum(len(fit.trials) for fit in fits)
        if not fits and not active:
            publish(store, inputs=loaded.files)
        if not fits or room < 1:
            return Submission([], 0, count)
        job = partial(_cluster_job, loaded.design, store, site.cores, device)
        return Submission(slurm.submit_array(job, loaded.design, fits, store, site, room), count, 0)


def estimate(
    experiment: ExperimentSource,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    device: str = "auto",
) -> Estimate:
    """Count the trials, and time a few seconds of each learner. Nothing is written."""
    check_device(device)
    loaded = load_experiment(experiment)
    runner = Runner(loaded, None if out is None else Store(out), device)
    machine = Machine.for_sweep(loaded.design, runner.trials, jobs, device)
    fits = runner.remaining()
    seconds = duration(loaded.design, calibrated(loaded.design, fits, machine), machine)
    remaining = sum(len(fit.trials) for fit in fits)
    return Estimate(len(runner.trials), remaining, seconds, machine.cores, len(machine.gpus))


def _choose(rows: "pd.DataFrame", ranges: Sequence[SearchRange]) -> list[list[int]]:
    from wuglab.analysis.next_points import next_points

    return next_points(rows, ranges)


_PLANNER = partial(searching, _choose)


def _cluster_job(design: Design, store: Store, cpus: int, device: str, fits: list[Fit]) -> None:
    trials = [fit.first for fit in fits]
    machine = Machine.for_sweep(design, trials, cpus, device)._replace(threads=1)
    left = [fit for fit in fits if not all(store.has(trial.id) for trial in fit.trials)]
    for _ in run_locally(design, left, store, machine):
        pass
    publish(store)
