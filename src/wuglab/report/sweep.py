"""A sweep's report: its sections, and the tables that are saved beside it."""

from typing import Any

import pandas as pd

from wuglab.analysis.comparison import PEOPLE_COLUMNS, Comparison
from wuglab.analysis.estimates import EVEN, criterion
from wuglab.analysis.series import beside, describe, records, varying
from wuglab.analysis.sweep import SweepAnalysis, analyse_sweep
from wuglab.core.errors import count
from wuglab.core.schema import REPLICATES
from wuglab.report import panels
from wuglab.report.contents import SweepContents
from wuglab.report.curves import learning_curves
from wuglab.report.fewest_types import fewest_blocks
from wuglab.report.findings import Finding, sweep_findings
from wuglab.report.learners import shown_variants, side_by_side
from wuglab.report.maps import accuracy_maps
from wuglab.report.methods import methods
from wuglab.report.page import Block, Bullets, Report, Section, Table, Text
from wuglab.report.recall import recall_blocks
from wuglab.report.shapes import intervals, present, shape_sections

MAX_DISAGREEMENTS = 10
MAX_RULE_TRIALS = 12
MAX_RULES = 12
MAX_SAMPLES = 12
MAX_WARNINGS = 20
_LENGTH_HEADINGS = {
    "accuracy": "the learner's mean",
    "length_alone": "length's mean",
    "length_lowest": "length's lowest",
    "length_highest": "length's highest",
}


_HEARD = (
    "The test words never occur in training, and a network has learned nothing about such words. "
    "That alone can put it at chance. So each model also took the test with heard words in their "
    "places. If it passes only that one, it has learned the pattern but does not extend it."
)

_UNEXPOSED = (
    "A pretrained model has preferences before the experiment begins, and they may decide the "
    "test. So it also took the test with no exposure. Hearing any items of this form can "
    "change its answers too, so the surest sign of learning is a difference between conditions."
)


def sweep_report(contents: SweepContents) -> Report:
    """Analyse the results, and lay out what they show."""
    found, analysis = {"missing": contents.missing}, None
    if len(contents.results):
        analysis = analyse_sweep(
            contents.results, contents.schema, contents.traits, contents.people, contents.searches
        )
        found |= (analysis.shapes.tables() if analysis.shapes else {}) | {
            "conditions": analysis.comparison.table(),
            "people": _people_table(contents.people, analysis),
            "length": analysis.lengths,
            "fewest_types": analysis.fewest.rows() if analysis.fewest else pd.DataFrame(),
            "falls_in_tokens": analysis.token_falls,
            "learning_curves": analysis.curves.table() if analysis.curves else pd.DataFrame(),
        }
    tables = {f"tables/{name}.csv": table for name, table in found.items() if len(table)}
    return Report(contents.title, contents.description, _sections(contents, analysis), tables)


def _sections(contents: SweepContents, analysis: SweepAnalysis | None) -> list[Section]:
    """The findings first, then the evidence. `analysis` is None for a sweep with no results."""
    findings = _progress(contents) + (sweep_findings(analysis, contents.schema) if analysis else [])
    sections = [
        Section("Findings", [Bullets(findings, "findings"), *_terms(analysis)]),
        Section("Warnings", _warnings(contents, analysis)),
    ]
    if analysis:
        learners = list(analysis.comparison.variants["learner"].unique())
        several = len(analysis.comparison.variants) > 1
        # Sizes that each learner chose for itself do not stand side by side.
        only_sizes = analysis.fewest and not analysis.shapes and analysis.token_falls.empty
        sections += [
            Section("The fewest types", fewest_blocks(analysis.fewest, learners)),
            Section(
                "Learners side by side" if several else "Condition by condition",
                [] if only_sizes else _learners(analysis.comparison, contents.people, learners),
            ),
            Section("People", _people(contents.people, analysis)),
            Section("Learning curves", _curves(analysis.curves, learners)),
            Section(
                "Regular and irregular words", recall_blocks(contents.results, contents.schema)
            ),
            Section("Novel and heard words", _heard(analysis.heard, learners)),
            Section("With and without exposure", _unexposed(analysis.unexposed, learners)),
        ]
        if shapes := analysis.shapes:
            maps = Section("Types and exceptions", present(accuracy_maps(shapes.series)))
            sections += [maps, *shape_sections(shapes)]
        sections.append(Section("Rules learned", _rules(contents)))
    samples = [
        Table(pd.DataFrame([list(row) for row in rows], columns=list(header)), name, limit=12)
        for name, (header, *rows) in list(contents.samples.items())[:MAX_SAMPLES]
    ]
    return [
        *sections,
        Section("Sample stimuli", samples),
        Section("Missing trials", _missing(contents.missing)),
        Section("Methods", methods(contents)),
    ]


def _terms(analysis: SweepAnalysis | None) -> list[Block]:
    if not analysis:
        return []
    is_choice = analysis.comparison.means["chance"].max() == EVEN
    even = "which is chance" if is_choice else "where that answer is as likely as all the others"
    text = (
        "P(rule) is the mean probability that a learner gives the rule's answer. It has learned "
        f"the rule if that is {criterion():g} or more, and its 95% interval lies above {EVEN:g}, "
        f"{even}."
    )
    return [Text(text)]


def _curves(curves: Comparison | None, learners: list[str]) -> list[Block]:
    if not curves:
        return []
    text = "The other sections show each model as it was last tested."
    table = Table(
        curves.table(), "The curves' values", file="tables/learning_curves.csv", folded=True
    )
    return [learning_curves(curves, learners), Text(text), table]


def _heard(heard: Comparison | None, learners: list[str]) -> list[Block]:
    if not heard:
        return []
    return [Text(_HEARD), side_by_side(heard, pd.DataFrame(), learners, "heard_words")]


def _unexposed(both: Comparison | None, learners: list[str]) -> list[Block]:
    if not both:
        return []
    figure = side_by_side(both, pd.DataFrame(), learners, "exposure")
    return [Text(_UNEXPOSED), figure, Table(both.table(), "The figure's values", folded=True)]


def _progress(contents: SweepContents) -> list[Finding]:
    findings = [("No results yet.", "No trial has finished.")] if contents.results.empty else []
    waiting = sum(not search["finished"] for search in contents.searches)
    if len(contents.missing):
        states = contents.missing["state"].value_counts().items()
        text = (
            f"Results are missing for {count(len(contents.missing), 'trial')} "
            f"({', '.join(f'{n:,} {state}' for state, n in states)}), listed under Missing trials."
        )
        text += " Running the experiment again does only those." * (not waiting)
        findings.append(("This sweep is unfinished.", text))
    if waiting:
        text = (
            "A search waits for its missing trials before it chooses more, so its answer may "
            "change. Running the experiment again goes on from here."
        )
        findings.append((f"Searches unfinished: {waiting:,} of {len(contents.searches):,}.", text))
    return findings


def _warnings(contents: SweepContents, analysis: SweepAnalysis | None) -> list[Block]:
    warnings = [*contents.warnings, *(analysis.warnings if analysis else [])]
    warnings += [
        f"The results come from several versions of {program}: {', '.join(used)}."
        for program, used in contents.versions.items()
        if len(used) > 1
    ]
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"And {len(warnings) - MAX_WARNINGS:,} more."]
    blocks: list[Block] = [Bullets(warnings, "warnings")] if warnings else []
    if analysis and len(analysis.lengths):
        caption = "What length alone would score, by preferring the member with fewer pieces"
        lengths = analysis.lengths.rename(columns=_LENGTH_HEADINGS)
        shares = list(_LENGTH_HEADINGS.values())
        blocks.append(Table(lengths, caption, limit=10, file="tables/length.csv", shares=shares))
    return blocks


def _learners(comparison: Comparison, people: pd.DataFrame, learners: list[str]) -> list[Block]:
    variants = shown_variants(comparison)
    spread = comparison.spread().head(MAX_DISAGREEMENTS)
    means = comparison.means
    means = means[means["condition"].isin(spread.index) & means["variant"].isin(variants)]
    wide = _worded(means, "condition").reindex(spread.index).rename(columns=variants)
    conditions = comparison.conditions
    names = varying(conditions, ["types", "exceptions", "exceptions_in"])
    caption = f"Mean {comparison.measure}"
    if len(comparison.variants) > 1:
        wide["widest gap"] = spread.round(3)
        caption += " where the learners disagree most"
    elif len(spread) < len(conditions):
        caption += f" in the first {len(spread)} conditions"
    table = Table(
        beside(conditions[names], wide),
        f"{caption}, with 95% intervals",
        file="tables/conditions.csv",
        shares=["widest gap"],
    )
    return [side_by_side(comparison, people, learners), table]


def _worded(means: pd.DataFrame, index: str) -> pd.DataFrame:
    """Each variant's mean and interval, as a column of text."""
    text = intervals(means, "value", "low", "high", 2)
    return means.assign(text=text).pivot(index=index, columns="variant", values="text")


def _people_table(
    people: pd.DataFrame, analysis: SweepAnalysis, worded: bool = False
) -> pd.DataFrame:
    """People's results, each beside the learners' in the matching conditions."""
    people = people.reset_index(drop=True).replace("", None).dropna(axis=1, how="all")
    learners: dict[str, pd.Series[Any]] = {}
    for variant, name in shown_variants(analysis.comparison).items():
        own = analysis.people[analysis.people["variant"] == variant].set_index("row")
        if worded:
            learners[name] = pd.Series(intervals(own, "value", "low", "high", 2), own.index)
        else:
            learners |= {name: own["value"], f"{name} low": own["low"], f"{name} high": own["high"]}
        if "learned" in people:
            learners[f"{name} verdict"] = own["learned"]
    theirs = pd.DataFrame(learners, index=people.index).dropna(axis=1, how="all")
    matched = [name for name in people.columns if name not in PEOPLE_COLUMNS]
    first = people.filter(["group", *matched, "accuracy", "n", "sd", "learned"])
    first = first.rename(columns={"accuracy": "people", "learned": "people learned"})
    return pd.concat([first, theirs, people.filter(["source", "note"])], axis=1)


def _people(people: pd.DataFrame, analysis: SweepAnalysis) -> list[Block]:
    if people.empty:
        return []
    text = (
        "People's results are those that the experiment file gives. Beside each is the learners' "
        f"mean {analysis.comparison.measure} in the matching conditions, with its 95% interval."
    )
    table = _people_table(people, analysis, worded=True)
    shown = table.drop(columns="source", errors="ignore")
    blocks: list[Block] = [
        Text(text),
        Table(shown, limit=60, file="tables/people.csv", shares=["people"]),
    ]
    for each in analysis.published:
        if each.ranking:
            ranked = pd.DataFrame(
                {"learner": analysis.comparison.name(int(own.learner))}
                | {"difference": round(own.difference, 1), "se": round(own.se, 1)}
                | {name: round(value, 2) for name, value in own.parameters.items()}
                for own in each.ranking.learners
            )
            caption = f"{each.group}: held-out log-likelihood, less the best learner's"
            blocks.append(Table(ranked, caption))
    if "source" in table:
        blocks.append(Text(f"From: {' · '.join(table['source'].dropna().unique()[:20])}."))
    return blocks


def _missing(missing: pd.DataFrame) -> list[Block]:
    if missing.empty:
        return []
    missing = missing.replace("", None).dropna(axis=1, how="all")
    causes = missing.filter(["learner", "state", "cause"]).value_counts(dropna=False)
    return [
        Table(causes.reset_index(name="trials"), limit=10, file="tables/missing.csv"),
        Table(missing.drop(columns="cause", errors="ignore"), "Trial by trial", folded=True),
    ]


def _rules(contents: SweepContents) -> list[Block]:
    """The rules of a few trials, spread over the learners and conditions."""
    results = contents.results
    if "trial" not in results:
        return []
    trials = results[results["trial"].isin([t for t, rules in contents.rules.items() if rules])]
    trials = trials.drop_duplicates("trial").reset_index(drop=True)
    if trials.empty:
        return []
    keys = trials[[n for n in contents.schema.identity if n not in ("test", "exception_rate")]]
    first = keys.drop_duplicates([n for n in keys.columns if n not in REPLICATES])
    chosen = panels.choose(first, MAX_RULE_TRIALS)
    shown = "" if len(chosen) == len(trials) else f"{len(chosen)} of "
    blocks: list[Block] = [Text(f"The main rules of {shown}{count(len(trials), 'trial')}.")]
    titles = map(describe, records(keys[varying(keys, ["types"])].loc[chosen]))
    for at, (row, title) in enumerate(zip(chosen, titles, strict=True)):
        rules = pd.DataFrame(list(contents.rules[trials["trial"][row]]))
        rules = rules.map(lambda v: "; ".join(map(str, v)) if isinstance(v, list | tuple) else v)
        blocks.append(Table(rules, title, limit=MAX_RULES, folded=at >= 2))
    return blocks
