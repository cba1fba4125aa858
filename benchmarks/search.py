"""A search of at most 12 rates beside a grid of 31, on simulated series with one model a rate.

Usage: python benchmarks/search.py [SERIES [CSV]]. A row without noise gets a quarter of SERIES.
Rates run from 0 to .5. Each series falls by .3 to .45, at a random place unless its name gives one.
The planner's and the verdict's cut-offs were chosen with other seeds and numbers of types.
"""

import sys
import time
import zlib

import numpy as np
import pandas as pd
from scipy.special import expit

from wuglab import quantal
from wuglab.analysis.next_points import next_points
from wuglab.design.search_ranges import SearchRange

FINE = np.linspace(0, 0.5, 20001)
SPACING = 0.5 / 30
NOISES = (0, 0.02, 0.05, 0.1)
VERDICTS = ("quantal", "step elsewhere", "gradual")


# A shape maps the threshold's rate, a random place and a generator to a curve from 1 down to 0.
def logistic(scale=None, centred=False):
    def shape(limit, place, rng):
        own = scale or np.exp(rng.uniform(np.log(SPACING), np.log(0.15)))
        return lambda rate: expit(((limit if centred else place) - rate) / own)

    return shape


def step_away(limit, place, rng):
    while abs(place - limit) < SPACING:
        place = rng.uniform(0.02, 0.48)
    return lambda rate: 1.0 * (rate <= place)


def line(*_):
    return lambda rate: 1 - 2 * rate


def step_at_threshold(limit, *_):
    return lambda rate: 1.0 * (rate <= limit)


def step_on_a_line(limit, *_):
    return lambda rate: 0.4 * (rate <= limit) + 0.6 * (1 - 2 * rate)


def exponential(limit, place, rng):
    return lambda rate: np.exp(-rate / (0.03 + place / 3))


# A kind of noise maps a curve's heights to what models give, before the normal noise.
def plain(heights, rng):
    return heights


def all_or_none(heights, rng):
    return 1.0 * (rng.random(len(heights)) < heights)


def noisier_midway(heights, rng):
    return heights + rng.normal(0, heights * (1 - heights))


ROWS = [
    ("step at the threshold", step_at_threshold, NOISES, {}),
    ("step elsewhere", step_away, NOISES, {}),
    ("step at the threshold, on a line", step_on_a_line, NOISES[:3], {}),
    ("line", line, NOISES, {}),
    ("logistic, scale 1/60 to .15", logistic(), NOISES, {}),
    ("logistic, scale 1/60, at the threshold", logistic(SPACING, True), NOISES, {}),
    ("logistic, scale .01, at the threshold", logistic(0.01, True), NOISES[1:3], {}),
    ("exponential", exponential, NOISES[:3], {}),
    (
        "logistic .03 at the threshold, noisier midway",
        logistic(0.03, True),
        [0.02],
        {"kind": noisier_midway},
    ),
    (
        "logistic .03 at the threshold, models all or none",
        logistic(0.03, True),
        [0.02],
        {"kind": all_or_none},
    ),
    ("logistic .03, models all or none", logistic(0.03), [0.02], {"kind": all_or_none}),
    ("60 types: step at the threshold", step_at_threshold, [0.05], {"types": 60}),
    (
        "60 types: logistic of one exception, at the threshold",
        logistic(SPACING, True),
        [0.05],
        {"types": 60},
    ),
]


def searched(results, count, types):
    """The table of `count` searches, whose models give `results(number, exceptions)`."""
    tolerated = int(types / np.log(types))
    wanted = SearchRange("exception_rate", 12, 0, types // 2, (), 1, 1, types, tolerated)
    rows, chosen = [], dict.fromkeys(range(count), (wanted.low, wanted.high))
    while chosen:
        rows += [
            (n, *point)
            for n, own in chosen.items()
            for point in zip(own, results(n, own), strict=True)
        ]
        table = pd.DataFrame(rows, columns=["learner", "point", "accuracy"])
        going = table[table["learner"].isin(chosen)]
        going = going.assign(search=going["learner"].map(list(chosen).index), series="", seed=1)
        points = next_points(going, [wanted] * len(chosen))
        chosen = {n: own for n, own in zip(chosen, points, strict=True) if own}
    return table.rename(columns={"point": "exceptions"}).sort_values("learner")


def simulate(shape, noise, count, rng, types=2000, kind=plain):
    """Each method's figures. `unmarked` is the grid's rule on the search's points."""
    curves = [shape(1 / np.log(types), rng.uniform(0.02, 0.48), rng) for _ in range(count)]
    falls = rng.uniform(0.3, 0.45, count)
    heights = [curve(FINE) for curve in curves]
    halfway = np.array([FINE[np.argmax(h <= (h[0] + h[-1]) / 2)] for h in heights])

    def results(n, exceptions):
        heights = kind(curves[n](np.array(exceptions) / types), rng)
        return 0.5 + falls[n] * heights + rng.normal(0, noise, len(heights))

    even = np.linspace(0, types // 2, 31).round().astype(int)
    grid = pd.concat(
        pd.DataFrame({"learner": n, "exceptions": even, "accuracy": results(n, even)})
        for n in range(count)
    )
    search = searched(results, count, types)
    tables = {"search": search.assign(searched="exception_rate"), "grid": grid, "unmarked": search}
    for method, rows in tables.items():
        table = quantal(rows.assign(types=types), by="learner").table
        error = (table["fall_rate"] - halfway).abs().fillna(np.inf)
        covered = (table["fall_low"] - FINE[1] <= halfway) & (
            halfway <= table["fall_high"] + FINE[1]
        )
        yield {
            "method": method,
            "series": count,
            "most models": table["points"].max(),
            **{name: round(100 * (table["verdict"] == name).mean(), 1) for name in VERDICTS},
            "median error": round(error.quantile(0.5, "higher"), 4),
            "90% error": round(error.quantile(0.9, "higher"), 4),
            "covered": round(100 * covered.mean(), 1),
        }


def main(count=200, file=None, rows=ROWS):
    start, found = time.process_time(), []
    for name, shape, noises, options in rows:
        for noise in noises:
            rng = np.random.default_rng(zlib.crc32(f"{name} {noise} {count}".encode()))
            each = simulate(shape, noise, int(count) // (1 if noise else 4), rng, **options)
            found += [{"shape": name, "noise": noise} | figures for figures in each]
    table = pd.DataFrame(found)
    print(table.to_string(index=False), f"{time.process_time() - start:.0f} s of CPU", sep="\n")
    if file:
        table.to_csv(file, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
