"""What the analyses found, in plain words."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wuglab.analysis.comparison import in_tokens
from wuglab.analysis.estimates import LEARNED, NOT_LEARNED, UNCLEAR, criterion, name_of
from wuglab.analysis.published import Published
from wuglab.analysis.sweep import Shapes, SweepAnalysis
from wuglab.analysis.verdicts import LEAST_RATES, NEGLIGIBLE
from wuglab.core.errors import count
from wuglab.core.schema import AFTER, Schema
from wuglab.report.searches import fall_findings, fewest_findings, token_findings
from wuglab.report.verdict import verdict_sentences

Finding = tuple[str, str]

MAX_LEARNERS = 8
MAX_GROUPS = 4
MAX_NEAREST = 3
LEAST_GAIN = 0.005
"""In distance from people's means, which are given to two decimals."""
_STEPS = {
    "step": "drops in a step at the threshold",
    "slope": "falls gradually",
    "step elsewhere": "drops in a step away from the threshold",
    "unclear": "falls in a way that could be a step or a slope",
    "ceiling": "stays at ceiling",
    "no fall": "does not clearly fall",
    "chance": "shows no learning",
}
_LEARNING = {
    LEARNED: "learns the rule",
    NOT_LEARNED: "fails to learn the rule",
    UNCLEAR: "has too few or too noisy results to say whether it learns",
}
_TOLD = (
    "It was told which types are exceptions, and which member of each pair follows the rule. So "
    "this shows when it keeps a rule, and not that it could find one."
)
_IN_TOKENS = (
    "Exceptions in tokens",
    "are a share of every type's tokens. The Tolerance Principle's threshold counts types, so it "
    "predicts no step at any such rate, and none is tested.",
)
_TOKENS = {
    "types": "follows types and not repetitions",
    "tokens": "follows tokens (types × repetitions)",
    "both": "depends on types and on repetitions, unequally",
    "inconclusive": "may follow either types or tokens",
}


def verdict_words(steps: pd.DataFrame) -> "pd.Series[str]":
    """Each series' verdict as a page words it. Nothing is inconclusive about one at ceiling."""
    return steps["verdict"].mask(steps["shape"] == "ceiling", "at ceiling")


def sweep_findings(analysis: SweepAnalysis, schema: Schema) -> list[Finding]:
    """Each learner's behaviour, what searches found, the widest disagreement, and people."""
    learners = analysis.comparison.variants["learner"].unique()[:MAX_LEARNERS]
    findings = [(str(name), " ".join(_behaviour(analysis, name))) for name in learners]
    findings += fall_findings(analysis.shapes) if analysis.shapes else []
    findings += token_findings(analysis.token_falls, schema)
    findings += fewest_findings(analysis.fewest) if analysis.fewest else []
    findings += _disagreement(analysis) + _people(analysis)
    findings += [_IN_TOKENS] * bool(in_tokens(analysis.comparison.conditions).any())
    return findings + (_too_sparse(analysis.shapes) if analysis.shapes else [])


def _behaviour(analysis: SweepAnalysis, learner: str) -> list[str]:
    every = analysis.comparison.of(learner)
    keys = (
        every[["condition", "variant"]]
        .join(analysis.comparison.conditions.reindex(columns=["repetitions"]), "condition")
        .join(analysis.comparison.variants.reindex(columns=[AFTER, "exposure"]), "variant")
    )
    if (untrained := _untrained(keys)).all():
        return [
            f"was only tested before it had heard anything, and scored {_extent(every['value'])}."
        ]
    means, baseline = every[~untrained], every[untrained]
    measure, extent = name_of(means["measure"]), _extent(means["value"])
    noun = "conditions" if means["variant"].nunique() == 1 else "results"
    silent = int((means["no_opinion"] > 0.5).sum())
    if silent == len(means) and learner not in analysis.told:
        return [f"had no opinion, so its {measure} of {extent} is no finding."]
    flat = " to " not in extent
    scope = " in every condition" if flat and len(means) > 1 else ""
    sentences = [f"has {'an' if measure == 'accuracy' else 'a'} {measure} of {extent}{scope}."]
    sentences.append(f"It {_tally(means['learned'], _LEARNING, noun)}.")
    sentences += _prior_sentences(means, measure, noun)
    if silent and learner not in analysis.told:
        sentences.append(f"It had no opinion in {silent:,} of the {len(means):,} {noun}.")
    if len(baseline):
        sentences.append(f"That leaves out its {_extent(baseline['value'])} with nothing heard.")
    if len(early := keys[AFTER][~untrained].dropna()):
        sentences.append(
            f"In {len(early):,} of {len(means):,} its last test came before the end of training, "
            f"after at most {count(int(early.max()), 'repetition')}."
        )
    sentences += _shape_sentences(analysis.shapes, learner) if analysis.shapes and not flat else []
    if len(heard := means[f"heard_{means['measure'].iloc[0]}"].dropna()):
        sentences.append(
            f"The test words were new to it. On words that it had heard, {measure} is "
            f"{_extent(heard)}."
        )
    return sentences + [_TOLD] * (learner in analysis.told)


def _prior_sentences(means: pd.DataFrame, measure: str, noun: str) -> list[str]:
    """A pretrained model may pass a test from which it learned nothing."""
    prior = means[f"unexposed_{means['measure'].iloc[0]}"]
    if prior.isna().any():
        return []
    gain = (means["value"] - prior).round(2) + 0.0  # No zero has a minus sign.
    change = " to ".join(dict.fromkeys(f"{end:+.2f}" for end in (gain.min(), gain.max())))
    sentences = [
        f"With no exposure, {measure} is {_extent(prior)}: exposure changes it by {change}."
    ]
    if passed := int((prior >= criterion()).sum()):
        sentences.append(
            f"Its prior alone reaches the criterion in {passed:,} of the {len(means):,} {noun}, "
            "where passing is therefore no sign of learning."
        )
    return sentences


def _untrained(keys: pd.DataFrame) -> NDArray[np.bool_]:
    """The rows of a learner that had heard nothing: a baseline, and no failure to learn."""
    nothing: dict[str, list[Any]] = {"repetitions": [0], AFTER: [0], "exposure": ["none"]}
    return keys.reindex(columns=list(nothing)).isin(nothing).any(axis=1).to_numpy()


def series_findings(shapes: Shapes) -> list[Finding]:
    """The verdicts on any table of series, learner by learner if it names them."""
    keys = shapes.series.keys
    learners = keys["learner"].dropna().unique()[:MAX_LEARNERS] if "learner" in keys else [None]
    findings = [
        (f"{learner or 'Result'}:", " ".join(sentences))
        for learner in learners
        if (sentences := _shape_sentences(shapes, learner))
    ]
    return findings + fall_findings(shapes) + _too_sparse(shapes)


def _shape_sentences(shapes: Shapes, learner: str | None) -> list[str]:
    steps, tokens = shapes.steps, shapes.tokens.table
    chosen = ~_untrained(shapes.series.keys)
    if learner is not None:
        chosen &= shapes.series.keys["learner"].isin([learner]).to_numpy()
        tokens = tokens[shapes.tokens.keys["learner"].loc[tokens.index] == learner]
    steps = steps[chosen & (steps["left_rates"] + steps["right_rates"] > 1)]
    sentences, measure = [], name_of(steps["measure"]) or name_of(shapes.series.measure)
    if clauses := _tally(steps["shape"], _STEPS, "series"):
        sentences.append(f"As exceptions increase, {measure} {clauses}.")
    tested = steps[~steps["searched"]]
    if doubtful := int(((tested["verdict"] == "quantal") & (tested["p_holm"] >= 0.05)).sum()):
        sentences.append(f"After correction across series, {count(doubtful, 'step')} may be noise.")
    halfway = tested["fall_rate"][tested["shape"] == "step elsewhere"]
    if len(halfway):
        limits = steps["threshold_rate"][halfway.index]
        sentences.append(
            f"The drop lies near a rate of {_extent(halfway)}, "
            f"where the threshold is {_extent(limits)}."
        )
    if clauses := _tally(tokens["verdict"], _TOKENS, "groups of series"):
        sentences.append(f"With more training, {measure} {clauses}.")
    return sentences


def _tally(verdicts: "pd.Series[str]", phrases: dict[str, str], noun: str) -> str:
    counts = verdicts[verdicts.isin(phrases)].value_counts()
    if len(counts) == 1 and counts.iloc[0] == len(verdicts):
        scope = {1: "", 2: f" in both {noun}"}.get(
            len(verdicts), f" in all {len(verdicts):,} {noun}"
        )
        return phrases[counts.index[0]] + scope
    clauses = [
        f"{phrases[str(verdict)]} in {n:,}" + (f" of {len(verdicts):,} {noun}" if at == 0 else "")
        for at, (verdict, n) in enumerate(counts.items())
    ]
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))


def _extent(values: "pd.Series[float]") -> str:
    return " to ".join(dict.fromkeys(f"{value:.2f}" for value in (values.min(), values.max())))


def _too_sparse(shapes: Shapes) -> list[Finding]:
    steps = shapes.steps[shapes.steps["left_rates"] + shapes.steps["right_rates"] > 1]
    if not (sparse := int(((steps["shape"] == "too few rates") & ~steps["searched"]).sum())):
        return []
    text = (
        f"could not be tested in {sparse:,} of {count(len(steps), 'series')}. That takes "
        f"{LEAST_RATES} exception rates on each side of the threshold."
    )
    return [("Step or slope", text)]


def _name(analysis: SweepAnalysis, variant: Any) -> str:
    told = analysis.comparison.variants["learner"][variant] in analysis.told
    return analysis.comparison.name(variant) + " (told the rule)" * told


def _disagreement(analysis: SweepAnalysis) -> list[Finding]:
    comparison = analysis.comparison
    means, spread = comparison.means, comparison.spread()
    if not means["condition"].duplicated().any():
        return []
    who = "learners" if comparison.variants["learner"].nunique() > 1 else "settings"
    shared = "" if len(means) == len(spread) * len(comparison.variants) else " that they share"
    if spread.iloc[0] < NEGLIGIBLE:
        return [(f"The {who} agree", f"to within {NEGLIGIBLE} in every condition{shared}.")]
    widest = int(spread.index[0])
    rivals = means[means["condition"] == widest].set_index("variant")["value"]
    place = comparison.place(widest)
    best, worst = (
        _name(analysis, rivals.index[int(at)]) for at in (rivals.argmax(), rivals.argmin())
    )
    text = f"at {place}: {rivals.max():.2f} for {best}, against {rivals.min():.2f} for {worst}."
    return [(f"The {who} disagree most", f"in the conditions{shared} " * bool(shared) + text)]


def _people(analysis: SweepAnalysis) -> list[Finding]:
    """For each group of people, the learners that come nearest."""
    findings = [_nearest(analysis, each) for each in analysis.published[:MAX_GROUPS]]
    for group, rows in list(analysis.people.groupby("group", sort=False))[:MAX_GROUPS]:
        by_variant = rows.groupby("variant")
        tallies = by_variant.agg(
            agreed=("agrees", "sum"), clear=("agrees", "count"), unclear=("unclear", "sum")
        )
        if len(tallies := tallies.query("clear + unclear > 0").nlargest(MAX_LEARNERS, "agreed")):
            listed = "; ".join(
                _agreement(_name(analysis, variant), *counts)
                for variant, *counts in tallies.astype(int).itertuples()
            )
            findings.append(
                (f"Agreement with {group}", f"on whether the rule is learned: {listed}.")
            )
    return findings


def _nearest(analysis: SweepAnalysis, published: Published) -> Finding:
    names = {str(variant): _name(analysis, variant) for variant in published.distances.index}
    if published.ranking:
        return f"Against {published.group}:", " ".join(verdict_sentences(published.ranking, names))
    if published.guessing - published.distances.iloc[0] < LEAST_GAIN:
        return f"No learner is nearer to {published.group}", "than guessing is."
    nearest = ", then ".join(
        f"{names[str(variant)]}, {distance:.2f} away"
        for variant, distance in published.distances.head(MAX_NEAREST).items()
    )
    text = (
        f"in {analysis.comparison.measure}, once lapses are fitted, is {nearest}. Guessing is "
        f"{published.guessing:.2f} away. That is no verdict, which needs each mean's n and sd."
    )
    return f"Nearest to {published.group}", text


def _agreement(name: str, agreed: int, clear: int, unclear: int) -> str:
    if not clear:
        return f"unclear for {name}, whose results are too few or too noisy"
    return f"{agreed} of {clear + unclear} for {name}" + f", with {unclear} unclear" * bool(unclear)
