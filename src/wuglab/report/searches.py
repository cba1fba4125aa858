"""What searches found: where learning falls, and the fewest types at which a rule is learned."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from wuglab.analysis.estimates import criterion, name_of
from wuglab.analysis.search_answers import FewestTypes
from wuglab.analysis.searched import SURE
from wuglab.analysis.series import describe, records, varying
from wuglab.analysis.sweep import Shapes
from wuglab.core.errors import count
from wuglab.core.schema import Schema

MAX_LISTED = 12
METHOD = (
    "In a searched series each rate was chosen from the earlier results, so the rates crowd where "
    "the measure falls, and the paper's t-test is not used. Steps at every place and logistic "
    "curves of every place and steepness are weighed by their posterior probability. A step needs "
    f"a probability of {SURE}, and must be seen between two close rates, with no result near it "
    "at the wrong level. Halfway down is midway between the heights at the two ends of the range."
)


def fall_findings(shapes: Shapes) -> list[tuple[str, str]]:
    """Where each searched series falls, or why it has no such place."""
    steps = shapes.steps[shapes.steps["searched"]]
    steps = steps.assign(rates=steps["left_rates"] + steps["right_rates"])
    keys = shapes.series.keys
    names = keys[varying(keys, ["types"])].loc[steps.index]
    return _listed(names, [_fall(s) for s in steps.itertuples()], "tables/quantal.csv")


def token_findings(falls: pd.DataFrame, schema: Schema) -> list[tuple[str, str]]:
    if falls.empty:
        return []
    names = falls[varying(falls.filter(schema.series), ["types", "exceptions_in"])]
    return _listed(names, [_fall(s) for s in falls.itertuples()], "tables/falls_in_tokens.csv")


def fewest_findings(found: FewestTypes) -> list[tuple[str, str]]:
    names = found.keys[varying(found.keys)]
    return _listed(names, [_fewest(s) for s in found.table.itertuples()], "tables/fewest_types.csv")


def _listed(keys: pd.DataFrame, texts: Sequence[str], file: str) -> list[tuple[str, str]]:
    names = (describe(key) or "The series" for key in records(keys.head(MAX_LISTED)))
    findings = [(f"{name}, searched:", text) for name, text in zip(names, texts, strict=False)]
    if (more := len(texts) - MAX_LISTED) > 0:
        findings.append((f"{more:,} more searched series", f"are in {file}."))
    return findings


def _fall(s: Any) -> str:
    text = s.reason
    if s.shape in ("step", "step elsewhere"):
        text += f" The step lies at a rate of {s.fall_low:.3f} to {s.fall_high:.3f}."
    elif pd.notna(s.fall_rate) and s.shape not in ("chance", "ceiling"):
        text += (
            f" Halfway down at a rate of {s.fall_rate:.3f} [{s.fall_low:.3f}, {s.fall_high:.3f}]"
        )
        text += f"; the threshold is {s.threshold_rate:.3f}." if "threshold" in s._fields else "."
    return f"{text} ({count(s.rates, 'rate')} tried.)"


def _fewest(s: Any) -> str:
    goal = f"{name_of(s.measure)} of {criterion():g}"
    so_far = "" if s.finished else " The search is unfinished."
    if pd.isna(s.fewest):
        tried = f"{count(s.sizes, 'size')} tried, up to {count(s.not_at, 'type')}"
        return f"stays below a {goal} at the {tried}.{so_far}"
    if pd.isna(s.not_at):
        text = f"already reaches a {goal} at {count(s.fewest, 'type')}, the fewest tried."
    else:
        text = f"first reaches a {goal} at {s.fewest:,} types, and does not at {s.not_at:,}."
        if pd.isna(s.low) or pd.isna(s.high):
            text += " The intervals are too wide to bound that on both sides."
        elif (s.low, s.high) != (s.not_at, s.fewest):
            text += f" Allowing for noise, the fewest lies between {s.low:,} and {s.high:,}."
    text += f" It falls short again at {s.lost_at:,}." if pd.notna(s.lost_at) else ""
    return text + " Each size had one model." * bool(s.models == 1) + so_far
