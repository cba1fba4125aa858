"""`wuglab run`."""

import sys
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import wuglab
from wuglab.cli.options import Device
from wuglab.cli.output import JsonFlag, note, print_json, progress_bar
from wuglab.cli.sweeps import STOPPED, print_outputs
from wuglab.core.errors import InputError


def command(
    file: Annotated[Path, Argument(help="An experiment file.")],
    out: Annotated[Path | None, Option(help="The folder of the results.", metavar="DIR")] = None,
    jobs: Annotated[
        int | None,
        Option(help="Workers: by default one a core. A Slurm job's cores: 1, or 4 for each GPU."),
    ] = None,
    device: Device = "auto",
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only count the trials and estimate their time here.")
    ] = False,
    slurm: Annotated[bool, Option("--slurm", help="Submit the trials to Slurm.")] = False,
    partition: Annotated[str | None, Option(help="Slurm partition.")] = None,
    account: Annotated[str | None, Option(help="Slurm account.")] = None,
    qos: Annotated[str | None, Option(help="Slurm quality of service.")] = None,
    constraint: Annotated[str | None, Option(help="Slurm node features, such as a100.")] = None,
    time: Annotated[str | None, Option(help="Slurm time limit: minutes, or H:MM:SS.")] = None,
    memory: Annotated[str | None, Option(help="Slurm memory for each job, such as 4G.")] = None,
    gpus: Annotated[int | None, Option(help="GPUs for each Slurm job.")] = None,
    max_jobs: Annotated[int | None, Option(help="The most Slurm jobs; 10 by default.")] = None,
    sbatch: Annotated[
        list[str] | None,
        Option(
            help="Any other option of sbatch, such as --sbatch=--exclude=node7. May recur.",
            metavar="OPTION",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run an experiment, and write its results and report.

    Running again does only the trials that are missing. The exit status is 1 if a trial failed.
    """
    site = {"partition": partition, "account": account, "qos": qos, "constraint": constraint}
    each = {"time": time, "memory": memory, "gpus": gpus, "max_jobs": max_jobs}
    given = {**site, **each, "sbatch": sbatch or None}
    cluster = {key: value for key, value in given.items() if value is not None}
    if cluster and not slurm:
        raise InputError(f"--{next(iter(cluster)).replace('_', '-')} applies only with --slurm.")
    if dry_run:
        _estimate(file, out, jobs, device, as_json)
    elif out is None:
        raise InputError("--out is missing. Name a folder for the results.")
    elif slurm:
        _submit(file, out, device, cluster | ({} if jobs is None else {"cpus": jobs}), as_json)
    else:
        try:
            with redirect_stdout(sys.stderr), progress_bar(file.name) as show:
                sweep = wuglab.run(file, out, jobs=jobs, device=device, progress=show)
        except (KeyboardInterrupt, OSError):
            note(STOPPED)
            raise
        print_outputs(sweep, as_json)
        if sweep.counts["failed"]:
            raise Exit(1)


def _estimate(file: Path, out: Path | None, jobs: int | None, device: str, as_json: bool) -> None:
    with redirect_stdout(sys.stderr):
        estimate = wuglab.estimate(file, out, jobs=jobs, device=device)
    if as_json:
        print_json(estimate._asdict())
        return
    from wuglab.api.run import UpperEstimate

    most = "At most " * isinstance(estimate, UpperEstimate)
    time = timedelta(seconds=round(estimate.seconds))
    gpus = f" and {estimate.gpus} GPU(s)" if estimate.gpus else ""
    print(
        f"{most}{estimate.trials:,} trials, {estimate.remaining:,} of them still to run: about "
        f"{time} (h:mm:ss) on {estimate.workers} core(s){gpus}."
    )


def _submit(file: Path, out: Path, device: str, cluster: dict[str, Any], as_json: bool) -> None:
    from wuglab.sweep.store import Store

    with redirect_stdout(sys.stderr):
        submission = wuglab.submit(file, out, device=device, **cluster)
    if as_json:
        print_json(submission._asdict())
    elif submission.jobs:
        print(f"Submitted {submission.submitted:,} trials in {len(submission.jobs)} job(s).")
        if "searches" in Store(out).manifest():
            note(
                "Each job goes on to the later rounds of its searches, so allow it time for those."
            )
        note(f"You can log out. `wuglab status {out}` shows their progress.")
    elif submission.held_back:
        print(f"The cap on jobs is reached. Run again later for {submission.held_back:,} trials.")
    else:
        print("Nothing to submit: every trial is done or queued.")
