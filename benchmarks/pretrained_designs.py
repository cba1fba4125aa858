"""Pretrained models on the infants' and children's designs, for docs/scoreboard.md.

python benchmarks/pretrained_designs.py OUT [--run MODEL:EXPOSURE]... [--design NAME]...

docs/results/pretrained-designs.csv has the results. Each is the mean of five fits: five orders of
one list for Marcus and Gerken, whose tests have at most four pairs, and five lists for the others.
"""

import argparse
import tomllib
from importlib.resources import files
from pathlib import Path

import pandas as pd
from scipy import stats

import wuglab

RUNS = [
    "HuggingFaceTB/SmolLM2-135M:context",
    "EleutherAI/pythia-70m:context",
    "EleutherAI/pythia-70m:training",
]
FITS = 5


def design(name, **changes):
    text = (files("wuglab.studies") / f"experiments/{name}.toml").read_text("utf-8")
    tables = tomllib.loads(text)
    return tables | {table: tables[table] | keys for table, keys in changes.items()}


DESIGNS = {
    "marcus": design("marcus"),
    # Controls: after the foil's pattern, learning should move the same choice the other way.
    "marcus-ABB": design("marcus", train={"rule": "A B B"}),
    "gerken": design("gerken"),
    "gerken-ABA": {key: design("gerken")[key] for key in ("words", "test")}
    | {"train": {"rule": ["le di le", "wi je wi", "ji li ji", "de we de"]}},
    "shi-emond": design("shi-emond", test={"pairs": 30}, sweep={"seeds": FITS}),
    "schuler": design("schuler", sweep={"seeds": FITS}),
    "schuler-spaced": design("schuler", sweep={"seeds": FITS}),
}


def results(out, names, model, exposure):
    for name, tables in ((name, DESIGNS[name]) for name in names):
        orders = 1 if "seeds" in tables.get("sweep", {}) else FITS
        learner = {"model": model, "exposure": exposure, "initialisations": orders}
        learner |= {"spaced": True} if name.endswith("spaced") else {}
        folder = out / f"{model.rpartition('/')[2]}-{exposure}" / name
        sweep = wuglab.run(tables | {"learners": {"pretrained": learner}}, folder, jobs=1)
        yield sweep.results.assign(design=name)


def summary(rows):
    gain = rows.luce - rows.unexposed_luce
    low, high = stats.ttest_1samp(gain, 0).confidence_interval()
    means = rows[["unexposed_luce", "luce", "accuracy", "seconds"]].mean()
    return pd.Series({**means, "gain_low": low, "gain_high": high, "fits": len(rows)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--run", action="append")
    parser.add_argument("--design", action="append", choices=DESIGNS)
    options = parser.parse_args()
    for run in options.run or RUNS:
        table = pd.concat(results(options.out, options.design or DESIGNS, *run.split(":")))
        table = table.assign(language=table.get("language"))
        groups = table.groupby(["design", "language", "test", "exceptions"], dropna=False)
        print(run, groups.apply(summary).round(3).to_string(), sep="\n", flush=True)
