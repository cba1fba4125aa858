"""Every command and its Python call, on small, usual and ten times the usual input.

    python benchmarks/commands.py [JOB ...]

A command is timed as a whole process. A call is timed in a process that has already made it once.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import wuglab

WUGLAB = Path(sys.executable).with_name("wuglab")
EXPERIMENT = """
words = {{ words = {{ invented = 300 }} }}
train = {{ slots = {{ A = "words", B = "words" }}, rule = "A B A", exception = "A B B" }}
test = {{ slots = {{ A = "words", B = "words" }}, rule = "A B A", foil = "A A B", pairs = 100 }}
learners = {{ tolerance = {{}}, ngram = {{}} }}
[sweep]
types = {types}
exception_rate = {{ from = 0, to = 0.45, by = 0.05 }}
seeds = {seeds}
"""
rng = random.Random(1)


def write(name, lines):
    Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return name


def new_folder():
    return Path(tempfile.mkdtemp(dir=".")) / "out"


def word():
    return "".join(rng.choice("ptkbdgmnls") + rng.choice("aeiou") for _ in range(2))


def sentences(count):
    return [" ".join(word() for _ in range(rng.randint(3, 9))) for _ in range(count)]


def verbs(count):
    """The shipped verbs in spelling, with invented prefixes once they run out."""
    text = (files("wuglab.studies") / "experiments/english-verbs.tsv").read_text("utf-8")
    listed = [line.split("\t")[3:5] for line in text.splitlines()[1:]]
    prefixed = ((word() * (n >= len(listed)), listed[n % len(listed)]) for n in range(count))
    return write("verbs.tsv", (f"{prefix}{a}\t{prefix}{b}" for prefix, (a, b) in prefixed))


def sweep(trials):
    return write("sweep.toml", [EXPERIMENT.format(types=40, seeds=trials // 20)])


def finished(trials):
    return wuglab.run(sweep(trials), new_folder()).folder


def accuracies(series):
    rows = (
        f"{100 + n},{e},{0.9 - e / 100 + rng.gauss(0, 0.03)}"
        for n in range(series)
        for e in range(40)
    )
    return write("accuracies.csv", ["types,exceptions,accuracy", *rows])


def model():
    return wuglab.train(sentences(50), new_folder(), epochs=1).folder


# Command → its function, its unit, its sizes, what makes its arguments, and its options.
JOBS = {
    "run": ("run", "trials", (20, 1000), lambda n: [sweep(n)], {"out": new_folder}),
    "status": ("load", "trials", (20, 1000), lambda n: [finished(n)], {}),
    "report": ("redraw", "trials", (20, 1000), lambda n: [finished(n)], {}),
    "stimuli": (
        *("stimuli", "types × 10 conditions", (20, 1000)),
        lambda n: [write("stimuli.toml", [EXPERIMENT.format(types=n, seeds=1)])],
        {"out": new_folder},
    ),
    "quantal": ("quantal", "series", (1, 100), lambda n: [accuracies(n)], {}),
    "rules": ("rules", "strings", (16, 1000), lambda n: [write("s.txt", sentences(n))], {}),
    "inflect": ("inflect", "verbs", (50, 2000), lambda n: [verbs(n)], {}),
    "tolerance": ("productivity", "verbs", (50, 2000), lambda n: [verbs(n)], {}),
    "train": (
        *("train", "sentences × 1 epoch", (20, 500)),
        lambda n: [write("corpus.txt", sentences(n))],
        {"out": new_folder, "epochs": lambda: 1},
    ),
    "score": ("score", "sentences", (2, 50), lambda n: [model(), write("s.txt", sentences(n))], {}),
}


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def row(command):
    name, unit, (small, usual), make, options = JOBS[command]
    function, sizes, cells = getattr(wuglab, name), (small, usual, 10 * usual), []

    def keywords():
        return {key: value() for key, value in options.items()}

    function(*make(small), **keywords())
    for size in sizes:
        arguments = make(size)
        line = [WUGLAB, command, *arguments, *(f"--{k}={v}" for k, v in keywords().items())]
        whole = seconds(subprocess.run, line, check=True, capture_output=True)
        cells.append(f"{whole:.1f} / {seconds(function, *arguments, **keywords()):.2f}")
    return f"| `{command}` | {', '.join(f'{n:,}' for n in sizes)} {unit} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Command | Sizes | Small | Usual | Ten times |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for job in sys.argv[1:] or JOBS:
            print(row(job), flush=True)
