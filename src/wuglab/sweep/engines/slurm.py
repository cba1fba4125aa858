"""The engine for Slurm: one job array, whose jobs write to the store themselves."""

import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pydantic import Field, field_validator

from wuglab.core.errors import InputError
from wuglab.core.settings import Settings
from wuglab.design.model import Design
from wuglab.sweep.engines.packing import make_batches, share_out
from wuglab.sweep.fits import Fit
from wuglab.sweep.searches import searches_in
from wuglab.sweep.store import Store

_JOB_NAME = "wuglab"
_ONE_LINE = r"^[\w.,:+@-]+$"
_ENDING = {"COMPLETING", "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT"}
_CORES_A_GPU = 4
"""A stack's batches are masked and packed on the host, by several threads."""
_OPTION = re.compile(r"(?:--)?([a-z][a-z-]+)(?:[= ]((?:(?! --).)+))?")
_OURS = {
    **dict.fromkeys(["cpus-per-task", "cpus-per-gpu"], "Set the cores with --jobs (cpus)."),
    "array": "Set the number of jobs with --max-jobs.",
    **dict.fromkeys(
        ["job-name", "clusters", "wrap", "parsable", "quiet", "test-only"],
        "wuglab could not follow such jobs.",
    ),
}


class Cluster(Settings):
    """What to ask of Slurm for each job. What is left out takes the site's default."""

    partition: str | None = Field(default=None, pattern=_ONE_LINE)
    account: str | None = Field(default=None, pattern=_ONE_LINE)
    qos: str | None = Field(default=None, pattern=_ONE_LINE)
    constraint: str | None = Field(default=None, pattern=r"^[\w.,:+@&|*()\[\]-]+$")
    time: str | int | None = None
    memory: str | None = Field(default=None, pattern=_ONE_LINE)
    cpus: int | None = Field(default=None, ge=1)
    gpus: int = Field(default=0, ge=0)
    max_jobs: int = Field(default=10, ge=1)
    sbatch: list[str] = Field(default=[])

    @field_validator("sbatch")
    @classmethod
    def _are_options(cls, options: list[str]) -> list[str]:
        _parsed(options)
        return options

    @property
    def has_gpu(self) -> bool:
        options = _parsed(self.sbatch)
        asked = f"{options.get('gres')} {options.get('tres_per_task')}"
        return bool(self.gpus) or "gpu" in asked or any(key.startswith("gpus") for key in options)

    @property
    def cores(self) -> int:
        return self.cpus or (_CORES_A_GPU * max(1, self.gpus) if self.has_gpu else 1)

    def parameters(self) -> dict[str, Any]:
        return {
            "job_name": _JOB_NAME,
            "partition": self.partition,
            "account": self.account,
            "qos": self.qos,
            "constraint": self.constraint,
            "time": self.time,
            "mem": self.memory,
            "cpus_per_task": self.cores,
            "gres": f"gpu:{self.gpus}" if self.gpus else None,
            "array_parallelism": self.max_jobs,
            "stderr_to_stdout": True,
            "use_srun": False,
            "wckey": None,  # Some sites refuse submitit's own.
            "additional_parameters": _parsed(self.sbatch),
        }


def _parsed(options: Sequence[str]) -> dict[str, str | bool]:
    """Options of `sbatch`, under submitit's names, so that each replaces ours of that name."""
    parsed: dict[str, str | bool] = {}
    for option in options:
        if not (match := _OPTION.fullmatch(option)):
            raise ValueError(f"{option!r} should be one long option, such as --exclude=node7.")
        if match[1] in _OURS:
            raise ValueError(f"--{match[1]} cannot be given. {_OURS[match[1]]}")
        parsed[match[1].replace("-", "_")] = match[2] or True
    return parsed


def active_jobs(store: Store) -> dict[str, tuple[str, list[str]]]:
    """Job → `running` or `queued`, and its claims. Only `squeue` is asked: sites lack `sacct`."""
    claims = store.claims()
    if not claims or not shutil.which("squeue"):
        return {}
    command = ["squeue", "--all", "--array", "--noheader", f"--name={_JOB_NAME}", "--format=%i %T"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"Cannot tell which trials are queued. squeue says: {done.stderr.strip()}")
    states = dict(line.split() for line in done.stdout.splitlines() if len(line.split()) == 2)
    return {
        job: ("queued" if states[job] == "PENDING" else "running", trials)
        for job, trials in claims.items()
        if job in states and states[job] not in _ENDING
    }


def check_present() -> None:
    if not shutil.which("sbatch"):
        raise InputError("Slurm's sbatch is not on the PATH. Submit from a cluster's login node.")


def submit_array(
    job: Callable[[list[Fit]], None],
    design: Design,
    fits: Sequence[Fit],
    store: Store,
    cluster: Cluster,
    count: int,
) -> list[str]:
    """Pack fits into at most `count` jobs of equal estimated cost, and return the jobs' ids."""
    import submitit
    from submitit.core.utils import FailedJobError

    batches = make_batches(design, fits, "cuda" if cluster.has_gpu else "cpu", count)
    packs = [[f for batch in share for f in batch.fits] for share in share_out(batches, count)]
    executor = submitit.SlurmExecutor(store.root / "slurm")
    executor.update_parameters(**cluster.parameters())
    try:
        jobs = executor.map_array(partial(_in_job, job), packs)
    except FailedJobError as error:
        raise InputError(f"Slurm refused the jobs. {str(error).strip()}") from None
    for submitted, pack in zip(jobs, packs, strict=True):
        trials = [trial for fit in pack for trial in fit.trials]
        store.claim(submitted.job_id, [t.id for t in trials] + [s.id for s in searches_in(trials)])
    return [submitted.job_id for submitted in jobs]


def _in_job(job: Callable[[list[Fit]], None], fits: list[Fit]) -> None:
    """Work until Slurm ends the job. submitit would ignore `scancel`, and quit before the limit."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    job(fits)
