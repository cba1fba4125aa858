"""The transformers beside stock tools, each timed as a whole process in one run.

    python benchmarks/babyberta.py trial    one Experiment 1 trial on one core, against Trainer
    python benchmarks/babyberta.py sweep    an Experiment 2 sweep on all cores, against Trainer
    python benchmarks/babyberta.py once     one fit measured twelve ways, against a plain fit
    python benchmarks/babyberta.py gpu      the Experiment 1 grid on one GPU, against Trainer
    python benchmarks/babyberta.py train    `wuglab train` on all cores, against Trainer
    python benchmarks/babyberta.py score    `wuglab score` on all cores, against minicons

Each takes --help, and options that make it smaller. Linux only. `trial`, `sweep`, `gpu` and
`train` time the causal model with --learner causal.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

WUGLAB = [Path(sys.executable).with_name("wuglab")]
STOCK = [sys.executable, Path(__file__).resolve().with_name("stock.py")]
EXPERIMENTS = files("wuglab.studies") / "experiments"
FIRST = 'tokenizer = "subword"'
SECOND = f"{FIRST}\nvocabulary_size = 8192\nmin_frequency = 2"
TABLES = {"babyberta": '[learners.babyberta]\nscoring = "holistic"', "causal": "[learners.causal]"}
PRECISIONS = ("fp32", "bf16")
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
}


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: str

    @property
    def value(self):
        return json.loads(self.output.splitlines()[-1])


def timed(*command):
    """Run a command. Its CPU time includes its workers', and its memory is the largest one's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if status:
            sys.exit(messages.read())
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def show(name, timing, peer=None, remark=""):
    line = f"{name:<14}{timing.wall:8.1f} s{timing.cpu:8.1f} CPU s{timing.megabytes:7.0f} MB"
    if peer:
        line += f"  {peer.wall / timing.wall:5.2f} × (CPU time {peer.cpu / timing.cpu:.2f} ×)"
    print(f"{line}  {remark}", flush=True)


def experiment_file(number, sweep, settings, pairs):
    """A built-in experiment's stimuli, with another sweep and one learner's table."""
    text = (EXPERIMENTS / f"friedman-{number}.toml").read_text()
    stimuli = re.split(r"(?m)^\[+sweep\]", text)[0]
    stimuli = re.sub(r"(?m)^pairs = \d+", f"pairs = {pairs}", stimuli)
    grid = "\n".join(f"{key} = {values}" for key, values in sweep.items())
    path = Path("experiment.toml")
    path.write_text(f"{stimuli}\n[sweep]\n{grid}\n{settings}\n")
    return path


def compare_runs(number, sweep, settings, pairs, precisions=PRECISIONS):
    """wuglab's first use compiles its loops. That is timed apart, on the least of jobs."""
    peers = {}
    for precision in precisions:
        path = experiment_file(number, sweep, f'{settings}\nprecision = "{precision}"', pairs)
        peers[precision] = peer = timed(*STOCK, "run", path, "cpu")
        accuracy = pd.DataFrame(peer.value).trainer.mean()
        show(f"Trainer {precision}", peer, remark=f"accuracy {accuracy:.3f}")
    for precision in precisions:
        table = f'{settings}\nprecision = "{precision}"'
        os.environ["NUMBA_CACHE_DIR"] = str(Path(f"compiled-{precision}").resolve())
        least = [*WUGLAB, "run", experiment_file(number, {"types": [16]}, table, 1), "--jobs", 1]
        cold, warm = (timed(*least, "--device", "cpu", "--out", f"{precision}-{n}") for n in "12")
        path = experiment_file(number, sweep, table, pairs)
        ours = timed(*WUGLAB, "run", path, "--out", precision, "--device", "cpu")
        accuracy = pd.read_csv(f"{precision}/results.csv").accuracy.mean()
        remark = f"accuracy {accuracy:.3f}; first use adds {cold.wall - warm.wall:.1f} s"
        if precision != "fp32":
            remark = f"{peers[precision].wall / ours.wall:.2f} × Trainer {precision}; {remark}"
        show(f"wuglab {precision}", ours, peers["fp32"], remark)


def use_one_core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"


def trial(sentences=4000, epochs=4, pairs=1000, learner="babyberta", instructions="all"):
    """With `--instructions avx2`, both sides are held to those, and so to fp32."""
    use_one_core()
    precisions = {"all": PRECISIONS, "avx2": ["fp32"]}[instructions]
    if instructions == "avx2":
        os.environ.update(AVX2)
    grid = {"types": [sentences], "repetitions": [epochs]}
    compare_runs(1, grid, f"{TABLES[learner]}\n{FIRST}", pairs, precisions)


def sweep(largest=500, epochs=10, pairs=1000, learner="babyberta"):
    sizes = [largest * fifths // 5 for fifths in (1, 3, 5)]
    grid = {"types": sizes, "exception_rate": [0, 0.3], "repetitions": [epochs]}
    compare_runs(2, grid, f"{TABLES[learner]}\n{SECOND}\ninitialisations = 2", pairs)


def once(sentences=10_000, pairs=1000, tokenizer="word", precision="auto"):
    """Three ways of scoring after 0, 1, 2 and 4 epochs, against `pll` after the fourth alone."""
    use_one_core()
    plain = f'[learners.babyberta]\ntokenizer = "{tokenizer}"\nprecision = "{precision}"'
    many = f'{plain}\nscoring = ["pll", "pll-word", "holistic"]\ntest_after = [0, 1, 2, 4]'
    first = None
    for name, settings in {"plain": plain, "twelve": many}.items():
        path = experiment_file(1, {"types": [sentences], "repetitions": [4]}, settings, pairs)
        timing = timed(*WUGLAB, "run", path, "--out", name, "--device", "cpu")
        first = first or timing
        rows = len(pd.read_csv(f"{name}/results.csv"))
        ratios = f"{timing.wall / first.wall:.2f} × the time ({timing.cpu / first.cpu:.2f} × CPU)"
        show(name, timing, remark=f"{ratios}, {rows} row(s) of results")


def gpu(largest=10000, rates=31, pairs=1000, device="cuda:0", learner="babyberta"):
    """Trainer's time does not depend on the exceptions, so it runs one rate, and wuglab all."""
    sizes = [largest * tenths // 10 for tenths in (1, 2, 4, 6, 8, 10)]
    grid = {"types": sizes, "exception_rate": [0], "repetitions": [4, 10]}
    table = f"{TABLES[learner]}\n{FIRST}"
    # Given several cards, Trainer would multiply its batch size by their number.
    if device != "cpu":
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    peer = timed(*STOCK, "run", experiment_file(1, grid, table, pairs), device)
    peer_speed = 3600 * len(peer.value) / peer.wall
    show("Trainer fp32", peer, remark=f"{peer_speed:,.0f} models an hour")
    grid["exception_rate"] = [rate / 100 for rate in range(rates)]
    ours = timed(
        *WUGLAB, "run", experiment_file(1, grid, table, pairs), "--out", "out", "--device", device
    )
    results = pd.read_csv("out/results.csv")
    speed = 3600 * len(results) / ours.wall
    show("wuglab", ours, remark=f"{speed:,.0f} models an hour, {speed / peer_speed:.1f} ×")
    shown = results.loc[results.exceptions == 0, ["types", "repetitions", "accuracy"]]
    print(shown.merge(pd.DataFrame(peer.value)).to_string(index=False))


def invented_text(sentences, seed=0):
    """Zipfian words, in sentences of log-normal length: 11 words on average, and up to 50."""
    rng = np.random.default_rng(0)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    ranks = np.arange(1, 30_001)
    words = np.array(["".join(rng.choice(syllables, 1 + int(np.log10(r) / 1.7))) for r in ranks])
    rng = np.random.default_rng(seed + 1)
    lengths = rng.lognormal(2.3, 0.55, sentences).astype(int).clip(2, 50)
    tokens = rng.choice(words, lengths.sum(), p=ranks**-1.1 / (ranks**-1.1).sum())
    return [" ".join(each) + " ." for each in np.split(tokens, lengths.cumsum()[:-1])]


def text_file(name, source, sentences, seed=0):
    lines = Path(source).read_text().splitlines() if source else invented_text(sentences, seed)
    Path(name).write_text("\n".join([line for line in lines if line.strip()][:sentences]) + "\n")
    return name


def train(sentences=100_000, epochs=1, corpus="", learner="babyberta"):
    path = text_file("corpus.txt", corpus, sentences)
    peer = timed(*STOCK, "train", path, epochs, "stock", learner)
    show("Trainer fp32", peer)
    for precision in PRECISIONS:
        options = ["--epochs", epochs, "--device", "cpu", "--set", f"precision={precision}"]
        ours = timed(*WUGLAB, "train", path, "--out", precision, "--learner", learner, *options)
        show(f"wuglab {precision}", ours, peer)


def score(pairs=1000, model="", corpus="", methods="pll,pll-word"):
    if not model:
        model = "model"
        timed(*WUGLAB, "train", text_file("corpus.txt", "", 5000), "--out", model, "--epochs", 1)
    path = text_file("sentences.txt", corpus, 2 * pairs, seed=1)
    for method in methods.split(","):
        peer = timed(*STOCK, "score", model, path, method)
        show("minicons", peer, remark=method)
        ours = timed(*WUGLAB, "score", model, path, "--method", method, "--device", "cpu", "--json")
        gap = np.abs(np.array([row["surprisal"] for row in ours.value]) - peer.value).max()
        show("wuglab", ours, peer, f"{method}, largest difference {gap:.1e} nats")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = parser.add_subparsers(required=True)
    for job in (trial, sweep, once, gpu, train, score):
        options = jobs.add_parser(job.__name__)
        options.set_defaults(job=job)
        for name, default in zip(job.__code__.co_varnames, job.__defaults__, strict=False):
            kind = (lambda p: p and Path(p).resolve()) if default == "" else type(default)
            note = f"default: {default or 'made on the spot'}"
            options.add_argument(f"--{name}", type=kind, default=default, help=note)
    arguments = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        arguments.pop("job")(**arguments)


if __name__ == "__main__":
    main()
