"""The inflectors' accuracy beside other systems', their fit to ratings, and their speed.

python benchmarks/inflection.py DATA [frank] [english] [wugs] [ratings] [2022] [2017] [ablation] ...

DATA holds the folders that docs/benchmarks.md lists. The other systems are not run:
their figures on these files are quoted.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import pandas as pd

import wuglab
from wuglab.learners.morphology import experts, ranker

MINIMAL_GENERALIZATION = {"hayes2181": (93.13, 94.83), "celex4253": (96.03, 97.51)}
ALWAYS_REGULAR = {"hayes2181": (93.69, 95.00), "celex4253": (96.23, 97.60)}
MINIMAL_GENERALIZATION_SECONDS = 37
PEERS_2022 = {
    "eng_100": (68.2, 70.5, 80.3),
    "eng_1000": (86.5, 82.0, 88.7),
    "deu_100": (63.7, 67.0, 72.7),
    "deu_600": (80.2, 69.2, 80.2),
    "ara_100": (28.3, 11.2, 45.7),
    "ara_1000": (38.3, 17.8, 65.8),
}
BASELINE_2017 = {
    "finnish": (9.5, 43.7),
    "german": (54.3, 72.1),
    "spanish": (57.1, 84.7),
    "turkish": (14.1, 32.9),
}


def show(rows):
    print(pd.DataFrame(rows).round(2).to_string(index=False, na_rep=""), flush=True)


def percent(train, test, **options):
    return 100 * wuglab.inflect(train, test, **options).accuracy


def split(path, lines):
    """The first lines of a list, and the rest."""
    rows = [line.split("\t")[:3] for line in path.read_text("utf-8").splitlines()]
    return rows[:lines], rows[lines:]


def frank(data):
    train, test = split(data / "english" / "hayes2181.tsv", 200)
    result = wuglab.inflect(train, test, learner="frank2008")
    print(result.summary(), "The paper has 1,753.")
    show(result.rules.head(12))
    costs = (3, 5, 6, 7, 10, 15)
    options = ({"learner": "frank2008", "rule_cost": cost} for cost in costs)
    show({"rule_cost": costs, "accuracy": [percent(train, test, **o) for o in options]})


def english(data):
    chart = data / "english" / "features_ah2003.tsv"
    rows = []
    for name, sounds in (("hayes2181", {"segments": "ipa"}), ("celex4253", {"features": chart})):
        for n, lines in enumerate((200, 1000)):
            train, test = split(data / "english" / f"{name}.tsv", lines)
            rows.append(
                {"list": name, "train": lines, "hybrid": percent(train, test, **sounds)}
                | {"as spelling": percent(train, test), "MGL": MINIMAL_GENERALIZATION[name][n]}
                | {"always regular": ALWAYS_REGULAR[name][n]}
            )
    show(rows)


def wugs(data):
    """Albright & Hayes's 41 core verbs, each with its regular and its first irregular past."""
    table = pd.read_csv(data / "english" / "wugs58.tsv", sep="\t")
    core = table[table["group"] != "Peripheral"].drop_duplicates(["orth", "type"])
    result = wuglab.inflect(
        data / "english" / "celex4253.tsv",
        core[["stem", "past", "type", "rating_adj"]],
        features=data / "english" / "features_ah2003.tsv",
        rating="rating_adj",
        classes="type",
    )
    groups = {"all": core} | dict(iter(core.groupby("type")))
    theirs = {name: rows["ah_rule_model"].corr(rows["rating_adj"]) for name, rows in groups.items()}
    ours = result.correlations.drop(columns="p")
    print(ours.assign(albright_hayes=ours["class"].map(theirs)).round(3).to_string(index=False))


def ratings(data):
    """The 2021 task's rated verbs, and the share of people who gave Hungarian nouns -nak."""
    rows = []
    for language in ("eng", "deu"):
        lists = [data / "ratings" / f"{language}_{part}.tsv" for part in ("train", "wugs")]
        table = pd.read_csv(lists[1], sep="\t")
        theirs = table["mgl"].fillna(0).corr(table["rating"])
        ours = wuglab.inflect(*lists, rating="rating").correlation
        rows.append({"data": language, "hybrid": ours, "MGL": theirs})
    table = pd.read_csv(data / "hungarian" / "wugs.tsv", sep="\t")
    result = wuglab.inflect(data / "hungarian" / "train.tsv", table[["stem", "form"]])
    shares = table["count"] / table.groupby("stem")["count"].transform("sum")
    back, chances = table["form"].str.endswith("nak"), result.predictions["luce"]
    rows.append({"data": "hungarian", "hybrid": shares[back].corr(chances[back])})
    print(pd.DataFrame(rows).round(3).to_string(index=False, na_rep=""))
    print(f"Mean of -nak: {chances[back].mean():.2f}, and for people {shares[back].mean():.2f}")


def marks(train, test, **options):
    """Accuracy, the answers' mean probability, and the calibration error over ten equal bins."""
    result = wuglab.inflect(train, test, **options)
    rows = result.predictions.assign(p=[r["forms"][0]["score"] for r in result.prediction_records])
    gaps = (rows["p"] - rows["correct"]).groupby((10 * rows["p"]).astype(int).clip(upper=9)).sum()
    underived = rows["rule"].str.contains(r"\((?:composed|like a|exception)")
    return {
        "accuracy": 100 * result.accuracy,
        "stated": 100 * rows["p"].mean(),
        "error": gaps.abs().sum() / len(rows),
        "rules": len(result.rules),
        "from none": 100 * underived.mean(),
    }


def with_mean(rows):
    first, *others = rows[0]
    return [*rows, {first: "mean"} | {name: mean(row[name] for row in rows) for name in others}]


def lists_2022(data):
    folder = data / "sigmorphon2022"
    return {cell: (folder / f"{cell}.train", folder / f"{cell[:3]}.gold") for cell in PEERS_2022}


def task_2022(data):
    rows = [
        {"cell": cell}
        | {name: percent(*paths, learner=name) for name in ("hybrid", "bayes", "tolerance")}
        | dict(zip(("baseline", "ATP", "CLUZH"), PEERS_2022[cell], strict=True))
        for cell, paths in lists_2022(data).items()
    ]
    show(with_mean(rows))


def task_2017(data):
    """Every language in the folder."""
    tests = sorted((data / "sigmorphon2017").glob("*-uncovered-test"))
    for n, size in enumerate(("low", "medium")):
        rows = []
        for test in tests:
            language = test.name.removesuffix("-uncovered-test")
            rows.append({size: language} | marks(test.with_name(f"{language}-train-{size}"), test))
        show(with_mean(rows))
        print("Baseline:", {language: both[n] for language, both in BASELINE_2017.items()})


def ablation(data):
    """The 2022 mean of `hybrid` without each part. The other weights are not fitted again."""
    grammar = dict.fromkeys(("derived", "omitted", "steps", "productivity"), 0)
    without = {
        "the grammar": patch.object(ranker, "WEIGHTS", ranker.WEIGHTS._replace(**grammar)),
        "the Bayesian rules": patch.object(experts, "applications", lambda *_: ()),
    }
    for part, lacking in without.items():
        with lacking:
            print(f"Without {part}: {mean(percent(*p) for p in lists_2022(data).values()):.1f}")


def run_command(*arguments):
    """Wall seconds, CPU seconds and peak MB of one `wuglab inflect`."""
    command = [Path(sys.executable).with_name("wuglab"), "inflect", *arguments, "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def speed(data):
    folder = data / "english"
    fit = [folder / "celex4253.tsv", "--features", folder / "features_ah2003.tsv"]
    rows = []
    for job, arguments in (
        ("rules", fit),
        ("rules and wugs", [*fit, "--test", folder / "wugs58.tsv"]),
    ):
        wall, cpu, _ = min(run_command(*arguments) for _ in range(3))
        rows.append({"job": job, "wall s": wall, "CPU s": cpu})
        rows[-1]["MGL / wall"] = MINIMAL_GENERALIZATION_SECONDS / wall
    finnish = data / "sigmorphon2017"
    for size in ("low", "medium"):
        lists = finnish / f"finnish-train-{size}", "--test", finnish / "finnish-uncovered-test"
        wall, cpu, _ = run_command(*lists)
        rows.append({"job": f"Finnish, {size}, 1,000 tests", "wall s": wall, "CPU s": cpu})
    show(rows)


def scale(data):
    """Finnish words, and the shipped English verbs, made distinct by invented beginnings."""
    rng, rows = random.Random(0), []
    english_verbs = Path(str(files("wuglab.studies"))) / "experiments" / "english-verbs.tsv"
    sources = {
        "English": [[*row[:2], "PST"] for row in split(english_verbs, 1)[1]],
        "Finnish": split(data / "sigmorphon2017" / "finnish-train-medium", 0)[1],
    }
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder) / "train.tsv", Path(folder) / "test.tsv"
        for language, words in sources.items():
            for size in (500, 5_000, 50_000):
                lines = []
                for stem, form, tag in rng.choices(words, k=size + 100):
                    start = "".join(rng.choice("ptkmnsl") + rng.choice("aeiou") for _ in range(2))
                    auxiliary, space, verb = form.rpartition(" ")
                    lines.append(f"{start}{stem}\t{auxiliary}{space}{start}{verb}\t{tag}\n")
                train.write_text("".join(lines[:size]), "utf-8")
                test.write_text("".join(lines[size:]), "utf-8")
                _, cpu, megabytes = run_command(train, "--test", test)
                rows.append({"list": language, "pairs": size, "CPU s": cpu, "peak MB": megabytes})
    show(rows)


PARTS = {"frank": frank, "english": english, "wugs": wugs, "2022": task_2022, "2017": task_2017}
PARTS |= {"ratings": ratings, "ablation": ablation, "speed": speed, "scale": scale}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[2:] or PARTS:
        print(f"\n{part}")
        PARTS[part](Path(sys.argv[1]))
