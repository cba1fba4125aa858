"""A methods paragraph, written from the results and their settings."""

import json

import pandas as pd

from wuglab.core.errors import count, listed
from wuglab.core.schema import AFTER, RATES, TYPES, Schema
from wuglab.report.contents import SweepContents
from wuglab.report.page import Block, Listing, Table, Text, cell

_MAX_LISTED = 6
_SEARCHES = {
    RATES: "exception rates for each series, each from the earlier results: first to locate the "
    "fall, then to test for a step",
    TYPES: "numbers of types for each series, by bisection on a log scale",
}


def methods(contents: SweepContents) -> list[Block]:
    """The paragraph, every setting, and the experiment file."""
    blocks: list[Block] = []
    if len(contents.results):
        design = _design(contents.results, contents.schema)
        blocks.append(Text(" ".join([*design, *_searching(contents), *_computing(contents)])))
    settings = [
        (learner, name, json.dumps(value, ensure_ascii=False, default=str))
        for learner, own in contents.settings.items()
        for name, value in own.items()
    ]
    if settings:
        frame = pd.DataFrame(settings, columns=["learner", "setting", "value"])
        blocks.append(Table(frame, "Every setting, defaults included", limit=300, folded=True))
    if contents.experiment:
        blocks.append(Listing("The experiment file", contents.experiment))
    return blocks


def _values(column: "pd.Series[float]", word: str = "and") -> str:
    """A column's distinct values in words, or their range if they are many."""
    distinct = column.dropna().drop_duplicates()
    numeric = column.dtype.kind in "iuf"
    values = [cell(value) for value in (distinct.sort_values() if numeric else distinct)]
    if len(values) > _MAX_LISTED:
        extent = f"{values[0]} to {values[-1]}" if numeric else f"{values[0]}, {values[1]}, …"
        return f"{extent} ({len(values):,} values)"
    return listed(values, word)


def _design(results: pd.DataFrame, schema: Schema) -> list[str]:
    swept = [
        f"{name} ({_values(results[name])})"
        for name in (*schema.pools, *schema.settings)
        if name != AFTER and results[name].notna().any()
    ]
    rates, seeds = results["exception_rate"], results["seed"]
    exceptions = f"exception rates of {_values(rates)}" if rates.any() else "no exceptions"
    sentences = [
        f"We trained {_values(results['learner'])} on sets of {_values(results['types'])} "
        f"distinct types, with {exceptions}. The number of repetitions was "
        f"{_values(results['repetitions'], 'or')}.",
        f"Other settings were {'; '.join(swept)}." if swept else "",
        f"A condition had {count(seeds.nunique(), 'data set')} "
        f"(seed{'s' * (seeds.nunique() > 1)} {_values(seeds)}), the same for every learner.",
    ]
    if (starts := results["initialisation"].nunique()) > 1:
        sentences.append(f"Up to {starts} initialisations on one data set were averaged first.")
    if AFTER in schema.settings and results[AFTER].notna().any():
        sentences.append(f"A model was tested after {_values(results[AFTER])} repetitions.")
    if "pairs" in results and results["pairs"].notna().any():
        sentences.append(
            f"P(rule) is the mean probability, over {_values(results['pairs'])} test pairs, that "
            "the learner chooses the rule's member and not the foil, by Luce's choice rule. "
            "Accuracy is the share of pairs in which it prefers that member at all, a tie counting "
            "half. Chance is 0.5."
        )
    if "stems" in results and results["stems"].notna().any():
        sentences.append(
            f"P(rule) is the mean probability, over {_values(results['stems'])} test stems, that "
            "the learner gives the rule's form. Accuracy is the share for which that is its answer."
        )
    return [sentence for sentence in sentences if sentence]


def _searching(contents: SweepContents) -> list[str]:
    limits = {
        axis: [s["limit"] for s in contents.searches if s["axis"] == axis] for axis in _SEARCHES
    }
    return [
        f"A search chose at most {max(n)} {_SEARCHES[axis]}." for axis, n in limits.items() if n
    ]


def _computing(contents: SweepContents) -> list[str]:
    # A learner that has no choice of precision records "native".
    described = contents.results.filter(["device", "precision"]).replace("native", None)
    hardware = [
        f"{name} {_values(described[name])}"
        for name in ("device", "precision")
        if name in described and described[name].notna().any()
    ]
    programs = [f"{name} {' and '.join(used)}" for name, used in contents.versions.items() if used]
    parts = [part for part in (", ".join(programs), ", ".join(hardware)) if part]
    return [f"The results were computed with {'; '.join(parts)}."] if parts else []
