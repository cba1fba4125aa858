"""Every command and its Python call, on a small input and a large one.

    python benchmarks/commands.py [JOB ...] [--seed N] [--out FILE.csv]

Times are CPU seconds, workers included, with the compiled code already on disk. A command is timed
as a whole, and its peak memory is that of its largest process. A call is timed in a process that
has made it before. The job `compile` times each learner's first use against its second. The inputs
are invented from the seed, and people's answers are simulated. It runs on Linux.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path

import wuglab

WUGLAB = Path(sys.executable).with_name("wuglab")
EXPERIMENT = """
words = {{ words = {{ invented = 300 }} }}
train = {{ slots = {{ A = "words", B = "words" }}, rule = "A B A", exception = "A B B" }}
test = {{ slots = {{ A = "words", B = "words" }}, rule = "A B A", foil = "A A B", pairs = 100 }}
[sweep]
types = {types}
exception_rate = {rates}
seeds = {seeds}
"""
TEN_RATES = "{ from = 0, to = 0.45, by = 0.05 }"
GRAMMAR = """
words = {{ noun = {{ invented = 20 }}, verb = {{ invented = 10 }} }}
grammar = {{ S = ["N verb", "N verb N"], N = {{ "the noun" = 0.8, "the noun that S" = 0.2 }} }}
train = {{ rule = "S", length = {{ from = 3, to = 15 }} }}
test = {{ rule = "S", foil = {{ edits = 1 }}, length = [17, 19], pairs = 100 }}
sweep = {{ types = {types} }}
"""
OWN_LEARNER = """
class Lengths:
    def fit(self, training): self.seen = {len(item.symbols) for item in training.items}
    def score(self, items): return [float(len(item.symbols) in self.seen) for item in items]
"""
RIVALS = ("tolerance", "match-types", "majority", "chance")
NEW = "a new folder for each run"
rng = random.Random()


def write(name, lines):
    Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return name


def new_folder():
    return str(Path(tempfile.mkdtemp(dir=".")) / "out")


def word():
    return "".join(rng.choice("ptkbdgmnls") + rng.choice("aeiou") for _ in range(2))


def sentences(count):
    lines = (" ".join(word() for _ in range(rng.randint(3, 9))) for _ in range(count))
    return write(f"sentences-{count}.txt", lines)


def verbs(count):
    """The shipped verbs in spelling, with invented prefixes once they run out."""
    text = (files("wuglab.studies") / "experiments/english-verbs.tsv").read_text("utf-8")
    listed = [line.split("\t")[3:5] for line in text.splitlines()[1:]]
    prefixed = ((word() * (n >= len(listed)), listed[n % len(listed)]) for n in range(count))
    return write("verbs.tsv", (f"{prefix}{a}\t{prefix}{b}" for prefix, (a, b) in prefixed))


def experiment(types=40, seeds=1, learners=("tolerance", "ngram"), rates=TEN_RATES, of=EXPERIMENT):
    design = of.format(types=types, seeds=seeds, rates=rates)
    return write("experiment.toml", [design, *(f"[learners.{name}]" for name in learners)])


def finished(trials):
    return str(wuglab.run(experiment(seeds=trials // 20), new_folder()).folder)


def accuracies(series):
    rows = (
        f"{100 + n},{e},{0.9 - e / 100 + rng.gauss(0, 0.03)}"
        for n in range(series)
        for e in range(40)
    )
    return write("accuracies.csv", ["types,exceptions,accuracy", *rows])


def study(people):
    """Each participant hears 16 strings of their own, and makes 20 choices."""
    heard = ["participant,item,template"]
    answers = ["participant,types,exceptions,rule,foil,answer,correct"]
    for person in range(people):
        exceptions, words = 1 + person % 8, iter(dict.fromkeys(word() for _ in range(100)))
        pairs = [(next(words), next(words)) for _ in range(36)]
        heard += [f"{person},{a} {b} {b},exception" for a, b in pairs[:exceptions]]
        heard += [f"{person},{a} {b} {a},rule" for a, b in pairs[exceptions:16]]
        for a, b in pairs[16:]:
            members = f"{a} {b} {a}", f"{a} {a} {b}"
            right = int(rng.random() < (0.85 if exceptions <= 5 else 0.5))
            row = person, 16, exceptions, *members, members[1 - right], right
            answers.append(",".join(map(str, row)))
    return write("answers.csv", answers), write("heard.csv", heard)


def comparison(people):
    answers, heard = study(people)
    return [answers], {"heard": heard, "out": NEW}


def model():
    return str(wuglab.train(sentences(50), new_folder(), epochs=1).folder)


def plan(conditions):
    file = experiment(list(range(20, 20 + conditions // 10)), learners=RIVALS)
    return [file], {"participants": 4 * conditions, "trials": 12, "out": NEW}


OUT = {"out": NEW}
# Job, whose first word is its command → its function, its unit, its sizes, and what makes its
# arguments and options.
JOBS = {
    "new": ("new", "file", [1], lambda _: (["demo"], {"out": "new.toml"})),
    "run": ("run", "trials", [20, 4000], lambda n: ([experiment(seeds=n // 20)], OUT)),
    "run babyberta": (
        *("run", "sentences, once", [40, 2000]),
        lambda n: ([experiment(n, learners=["babyberta"], rates=0.1)], OUT),
    ),
    "status": ("load", "trials", [20, 4000], lambda n: ([finished(n)], {})),
    "report": ("redraw", "trials", [20, 4000], lambda n: ([finished(n)], {})),
    "plan": ("plan", "conditions", [10, 100], plan),
    "stimuli": (
        "stimuli",
        "types in 10 conditions",
        [20, 10_000],
        lambda n: ([experiment(n)], OUT),
    ),
    "stimuli of a grammar": (
        *("stimuli", "types", [20, 10_000]),
        lambda n: ([experiment(n, of=GRAMMAR)], OUT),
    ),
    "stimuli by participant": (
        *("stimuli", "participants", [20, 500]),
        lambda n: ([experiment(20)], OUT | {"participants": n, "trials": 20}),
    ),
    "compare": ("compare", "participants", [16, 1000], comparison),
    "quantal": ("quantal", "series", [2, 1000], lambda n: ([accuracies(n)], {})),
    "quantal of people": ("quantal", "participants", [32, 1000], lambda n: ([study(n)[0]], {})),
    "rules": ("rules", "strings", [16, 10_000], lambda n: ([sentences(n)], {})),
    "inflect": ("inflect", "verbs", [50, 20_000], lambda n: ([verbs(n)], {})),
    "tolerance": ("productivity", "verbs", [50, 20_000], lambda n: ([verbs(n)], {})),
    "train": (
        "train",
        "sentences, once",
        [20, 2000],
        lambda n: ([sentences(n)], OUT | {"epochs": 1}),
    ),
    "score": ("score", "sentences", [2, 200], lambda n: ([model(), sentences(n)], {})),
    "reproduce": ("reproduce", "study (frank-1)", [1], lambda _: (["frank-1"], OUT)),
    "scoreboard": (
        *("scoreboard", "seeds of two learners", [2, 10]),
        lambda n: ([], OUT | {"learners": ["tolerance", "ngram"], "seeds": n}),
    ),
    "check": (
        *("check_learner", "learner", [1]),
        lambda _: ([write("own.py", [OWN_LEARNER]) + ":Lengths"], {}),
    ),
}
FIRST_USES = {
    "rules, exact": lambda: ["rules", sentences(10)],
    "rules, sampled": lambda: ["rules", sentences(200)],
    "rules --memory": lambda: ["rules", sentences(30), "--memory=0.9"],
    "rules --anchored": lambda: ["rules", sentences(30), "--anchored", "--sweeps=20"],
    "inflect --test": lambda: ["inflect", verbs(1000), "--test", write("wugs.txt", [word()])],
    "train": lambda: ["train", sentences(20), "--epochs=1", "--overwrite", "--out=trained"],
}


def with_new_folder(options):
    return {key: new_folder() if value == NEW else value for key, value in options.items()}


def time_call(job, size, seed):
    """Make a job's input and call its function. Returns the seconds, and the same as a command."""
    name, _, _, make = JOBS[job]
    rng.seed(f"{seed} {size}")
    arguments, options = make(size)
    function, before = getattr(wuglab, name), os.times()
    function(*arguments, **with_new_folder(options))
    seconds = sum(os.times()[:4]) - sum(before[:4])
    return seconds, command_line(job, arguments, with_new_folder(options))


def command_line(job, arguments, options):
    line = [job.split()[0], *arguments]
    for key, value in options.items():
        line += [f"--learner={n}" for n in value] if key == "learners" else [f"--{key}={value}"]
    return line


def time_command(line, **environment):
    """Seconds, and megabytes at the peak."""
    with tempfile.TemporaryFile() as said:
        streams = {"stdout": subprocess.DEVNULL, "stderr": said}
        process = subprocess.Popen([WUGLAB, *line], env=os.environ | environment, **streams)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"wuglab {' '.join(line)} failed: {said.read().decode()}")
    return round(used.ru_utime + used.ru_stime, 2), round(used.ru_maxrss / 1024)


def rows(job, seed):
    if job == "help":
        yield "--help", "", *time_command(["--help"]), ""
        commands = {name.split()[0] for name in JOBS}
        yield "COMMAND --help", "slowest", *max(time_command([c, "--help"]) for c in commands), ""
    elif job == "compile":
        for name, make in FIRST_USES.items():
            line, cache = make(), Path(new_folder()).resolve()
            for use in ("first use", "second use"):
                yield name, use, *time_command(line, NUMBA_CACHE_DIR=cache), ""
    else:
        _, unit, sizes, _ = JOBS[job]
        # A command starts with its parent's peak memory, so this process has to stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as caller:
            caller.submit(time_call, job, sizes[0], seed).result()
            for size in sizes:
                seconds, line = caller.submit(time_call, job, size, seed).result()
                yield job, f"{size:,} {unit}", *time_command(line), round(seconds, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["help", *JOBS, "compile"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=argparse.FileType("w", 1, "utf-8"), default=sys.stdout)
    asked = parser.parse_args()
    rng.seed(asked.seed)
    table = csv.writer(asked.out, lineterminator="\n")
    table.writerow(["command", "input", "command_seconds", "peak_megabytes", "call_seconds"])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for job in asked.jobs:
            table.writerows(rows(job, asked.seed))


if __name__ == "__main__":
    main()
