"""The tables and the figure of docs/findings.md, from the sweeps of this folder's two files.

Usage: python summarise.py SUBWORD_RESULTS DIGITS_RESULTS OUT
"""

import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import wuglab
from wuglab.report import style

LEARNERS = ["babyberta", "causal", "lstm", "counts"]
MEASURES = {"luce": "P(rule)", "accuracy": "Share of pairs won"}


def cells(results):
    """The mean over data sets in each condition."""
    groups = results.groupby(["pieces", "learner", "types", "exceptions"], sort=False)
    means = groups[list(MEASURES)].mean().assign(models=groups.size())
    return means.reset_index()


def series(results):
    """The verdict on each series, by each measure."""
    tables = [
        wuglab.quantal(results, by=["pieces", "learner"], measure=name).table for name in MEASURES
    ]
    shown = ["pieces", "learner", "types", "measure", "verdict", "shape"]
    return pd.concat(tables)[[*shown, "jump", "ci_low", "ci_high", "p_holm", "detectable_jump"]]


def by_counts(items):
    """With no exceptions, each network on the pairs that the pieces' counts favour, tie or lose."""
    pair = ["types", "seed", "number"]
    items = items[items.exceptions == 0]
    counts = items[items.learner == "counts"].set_index(pair)
    lead = np.sign((counts.rule_score - counts.foil_score).round(9))
    favoured = lead.map({1: "rule", 0: "neither", -1: "foil"}).rename("counts_favour")
    networks = items[items.learner != "counts"].join(favoured, on=pair)
    groups = networks.groupby(["types", "counts_favour", "learner"])
    table = groups.agg(pairs=("luce", "size"), luce=("luce", "mean"), accuracy=("correct", "mean"))
    return table.reset_index()


@style.styled()
def figure(results):
    panels = results.groupby(["pieces", "types"], sort=False)
    chart, axes = style.grid(
        2 * len(panels), columns=len(panels), size=(1.1, 1.6), title_lines=2, legend_lines=1
    )
    for row, (measure, label) in enumerate(MEASURES.items()):
        own = axes[row * len(panels) : (row + 1) * len(panels)]
        for panel, ((pieces, types), rows) in zip(own, panels, strict=True):
            panel.axhline(0.5, color=style.FAINT, linewidth=0.6)
            panel.axvline(1 / math.log(types), color=style.INK, linewidth=0.6, linestyle="--")
            for learner, points in rows.groupby("learner", sort=False):
                means, at = (
                    points.groupby("exception_rate")[measure].mean(),
                    LEARNERS.index(learner),
                )
                look = {"color": style.COLOURS[at], "marker": style.MARKERS[at], "markersize": 2.5}
                panel.plot(means.index, means, label=learner, linewidth=0.9, **look)
            panel.set(title=f"{pieces}\n{types} strings", ylim=(-0.03, 1.03), xticks=[0, 0.25, 0.5])
        style.label_axes(own, "Exception rate", label)
    chart.legend(*axes[0].get_legend_handles_labels(), loc="upper center", ncols=len(LEARNERS))
    return chart


def main(subword, digits, out):
    sweeps = {"BPE": wuglab.load(subword), "digits": wuglab.load(digits)}
    if any(len(sweep.results) < len(sweep.trials) for sweep in sweeps.values()):
        sys.exit("A sweep is unfinished. Run it again first.")
    results = pd.concat(sweep.results.assign(pieces=name) for name, sweep in sweeps.items())
    results = results[
        ["pieces", "learner", "types", "exceptions", "exception_rate", "seed", *MEASURES]
    ]
    tables = {
        "cells": cells(results),
        "series": series(results),
        "counts": by_counts(sweeps["BPE"].items()),
    }
    Path(out).mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.round(4).to_csv(Path(out, f"architectures-{name}.csv"), index=False)
    Path(out, "architectures.svg").write_bytes(style.render(figure(results), "svg"))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
