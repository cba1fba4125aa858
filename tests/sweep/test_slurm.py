"""Against a real Slurm: a private cluster of one node, on loopback, with no accounting."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from experiments import experiment, write_toml
from sweeps import contents, model, planted, stored, until

import wuglab

SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin"
DAEMONS = {name: shutil.which(name, path=SYSTEM_PATH) for name in ("munged", "slurmctld", "slurmd")}

pytestmark = [
    pytest.mark.skipif(
        not all(DAEMONS.values()) or not shutil.which("sbatch") or os.geteuid() != 0,
        reason="needs root, and Debian's slurmctld, slurmd, slurm-client and munge",
    ),
    pytest.mark.usefixtures("no_figures"),
]

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.1 CPUs=4 Features=fast
PartitionName=short Nodes=node Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def queue():
    return ask("squeue", "--array", "--noheader", "--format=%i")


@pytest.fixture
def cluster(monkeypatch):
    # pytest's own folders have paths too long for a socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        settings = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser()}
        ports = free_port(), free_port()
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=name, ports=ports, **settings)
        )
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        munged = [DAEMONS["munged"], "-F", "--force", f"--socket={folder}/munge.socket", *files]
        daemons = [subprocess.Popen(munged)]
        try:
            until((folder / "munge.socket").exists)
            daemons.append(subprocess.Popen([DAEMONS["slurmctld"], "-D"]))
            daemons.append(subprocess.Popen([DAEMONS["slurmd"], "-D", "-N", "node"]))
            until(lambda: ask("sinfo", "--noheader", "--format=%T") == ["idle"], patience=60)
            yield
            ask("scancel", "--name=wuglab")
            until(lambda: not queue())
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.mark.usefixtures("cluster")
def test_a_sweep_survives_a_cancelled_job_and_equals_a_local_one(cli, tmp_path):
    gate, log, out = tmp_path / "gate", tmp_path / "log", tmp_path / "o"
    # Four jobs fit on the node. Each finishes a long trial, and the gate holds it in a short one.
    tables = experiment(
        sweep=[{"types": 20, "seeds": 5}, {"types": 10, "seeds": 7}],
        learners=model("Noisy", gate=str(gate), held=10, log=str(log)),
    )
    write_toml(tmp_path / "e.toml", tables)
    submit = ("run", "e.toml", "--out", "o", "--slurm", "--max-jobs", 5, "--time", "0:10:00")
    assert "Invalid partition" in cli.refuses(*submit, "--partition", "long")
    assert "Invalid feature" in cli.refuses(*submit, "--constraint", "slow")

    gate.touch()
    options = ("--constraint", "fast", "--sbatch=--comment=two words", "--sbatch", "no-requeue")
    first = cli.json(*submit, "--partition", "short", *options)
    job = " ".join(ask("scontrol", "show", "job", first["jobs"][0]))
    assert all(part in job for part in ("Features=fast", "Comment=two words", "Requeue=0"))
    assert (len(first["jobs"]), first["submitted"]) == (5, 12)
    assert sorted(queue()) == first["jobs"]
    until(lambda: len(stored(out)) == 4)
    status = cli.json("status", "o")
    assert (status["done"], status["running"] + status["queued"]) == (4, 8)
    assert status["queued"] > 0
    assert cli.json(*submit) == {"jobs": [], "submitted": 0, "held_back": 0}

    ask("scancel", first["jobs"][0])
    until(lambda: first["jobs"][0] not in queue())
    gate.unlink()
    until(lambda: not queue())
    missing = wuglab.load(out).counts["missing"]
    assert 1 <= missing <= 2
    assert len((out / "results.csv").read_text().splitlines()) == 1 + 12 - missing
    assert "missing" in (out / "report.html").read_text("utf-8")

    assert cli.json(*submit)["submitted"] == missing
    until(lambda: not queue())
    assert len(log.read_text().split()) in (12, 13)
    assert len((out / "results.csv").read_text().splitlines()) == 1 + 12
    wuglab.run(tables, tmp_path / "local")
    assert contents(out) == contents(tmp_path / "local")


@pytest.mark.usefixtures("cluster")
def test_jobs_carry_their_searches_to_the_end_and_equal_a_local_run(tmp_path):
    gate, log, out = tmp_path / "gate", tmp_path / "log", tmp_path / "o"
    sweep = {"types": [200, 300], "exception_rate": {"search": 7}}
    tables = experiment(sweep=sweep, learners=planted(gate=str(gate), log=str(log)))
    gate.touch()
    first = wuglab.submit(tables, out)
    assert (len(first.jobs), first.submitted) == (2, 4)
    # The gate holds each job in its second round: six trials are done, and two are running.
    until(lambda: list(wuglab.load(out).counts.values()) == [6, 2, 0, 0, 0])
    assert wuglab.submit(tables, out) == ([], 0, 0)
    gate.unlink()
    until(lambda: not queue())
    assert wuglab.load(out).searches["unfinished"] == 0
    assert len(log.read_text().splitlines()) == 14
    assert len((out / "results.csv").read_text().splitlines()) == 1 + 14
    wuglab.run(tables, tmp_path / "local", jobs=1)
    assert contents(out) == contents(tmp_path / "local")
