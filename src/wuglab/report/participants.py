"""Step or slope in people's answers, in words and tables."""

from typing import Any

import pandas as pd

from wuglab.analysis.people.individuals import ALL_OR_NONE, GRADED, UNCLEAR
from wuglab.analysis.people.series import People
from wuglab.analysis.people.verdicts import (
    BY_PROPORTION,
    BY_THRESHOLD,
    SLOPE_ODDS,
    STEP_ODDS,
    worded,
)
from wuglab.analysis.series import Series, beside, varying
from wuglab.report.findings import verdict_words
from wuglab.report.page import Block, Bullets, Section, Table, Text
from wuglab.report.shapes import (
    MAX_ROWS,
    indented,
    intervals,
    jump_lines,
    named_rows,
    p_value,
    present,
    verdict_list,
)

_METHOD = (
    "The Tolerance Principle predicts a step down where exceptions pass N / ln N. Participants "
    "are the units, and the errors allow for lists and items. A series is quantal if the answers "
    f"favour a step there by {STEP_ODDS} to 1, over smooth curves and over a step elsewhere, and "
    "its levels are close enough to tell a step from a steep curve. It is gradual if they favour "
    f"the curves by {SLOPE_ODDS} to 1, unless people who each obey the principle could have given "
    "that curve. The contrast is between the two levels that lie nearest the threshold on either "
    "side."
)
_INDIVIDUALS = {
    ALL_OR_NONE: "Individuals are all-or-none: each is near one of two heights.",
    GRADED: "Individuals are graded: they do not gather at two heights.",
    UNCLEAR: "It is unclear whether individuals are all-or-none.",
}
_BOUNDARIES = {
    BY_THRESHOLD: "The place of the fall follows N / ln N, and not a fixed proportion, by {}.",
    BY_PROPORTION: "The fall follows the proportion of exceptions, and not N / ln N, by {}.",
    "unclear": "These answers cannot tell N / ln N from a fixed proportion.",
    "not tested": "A fixed proportion parts these levels as N / ln N does. To tell them apart, "
    "test a rate that a small size tolerates and a large one does not.",
}


def people_verdicts(series: Series, people: People) -> list[Block]:
    """Each series' verdict with its numbers, then the verdict on each group's sizes together."""
    steps = people.steps.assign(verdict=verdict_words(people.steps))
    blocks = verdict_list(
        series.keys, steps, lambda s: [s.reason, *_individuals(s), *_numbers(s, series)]
    )
    if pooled := [(head, indented(lines)) for head, lines in _pooled(people)]:
        blocks += [Text("\nSizes together"), Bullets(pooled)]
    return blocks


def people_findings(series: Series, people: People) -> list[tuple[str, str]]:
    """The verdicts in words alone. Where sizes were pooled, those come first."""
    steps = people.steps.assign(verdict=verdict_words(people.steps))
    own = [
        (f"{name}: {s.verdict}.", " ".join([s.reason, *_individuals(s)]))
        for name, s in named_rows(series.keys, steps)
        if not s.reason.startswith("With ")
    ]
    return [*((f"{head}.", " ".join(lines)) for head, lines in _pooled(people)), *own][:MAX_ROWS]


def people_section(series: Series, people: People) -> Section:
    """The figures, and a table of the main numbers."""
    from wuglab.report.participant_panels import participant_panels, size_panels

    steps = people.steps
    summary = pd.DataFrame(
        {
            "verdict": verdict_words(steps),
            "individuals": steps["individuals"],
            "participants": steps["participants"].astype("Int64"),
            "lists": steps["lists"],
            "contrast [95% CI]": intervals(steps, "contrast", "contrast_low", "contrast_high", 2),
            "p": steps["contrast_p"].map(p_value),
            "mixed model": steps["mixed_contrast"].astype(float).round(2),
            "its SE": steps["mixed_se"].astype(float).round(2),
        }
    )
    summary = summary.replace("", None).dropna(axis=1, how="all")
    blocks: list[Block] = [
        Text(_METHOD),
        participant_panels(series, people),
        *present(size_panels(series, people)),
        Table(
            beside(series.keys[varying(series.keys, ["types"])], summary),
            limit=MAX_ROWS,
            file="tables/quantal.csv",
        ),
    ]
    return Section("Step or slope?", blocks)


def _individuals(s: Any) -> list[str]:
    return [_INDIVIDUALS[s.individuals]] if s.individuals in _INDIVIDUALS else []


def _numbers(s: Any, series: Series) -> list[str]:
    lines = []
    if pd.notna(s.contrast) and s.shape != "ceiling":
        digits = "z.3f" if series.bounded else "z,.4g"
        lines.append(
            f"From {s.contrast_from:,.0f} to {s.contrast_to:,.0f} exceptions: "
            f"{s.contrast:{digits}} [{s.contrast_low:{digits}}, {s.contrast_high:{digits}}], "
            f"p = {s.contrast_p:.3g}."
        )
        if pd.notna(s.mixed_contrast):
            unit = " log odds" * (s.mixed_scale == "log odds")
            lines[0] += f" Mixed model: {s.mixed_contrast:z,.3g}{unit}, SE {s.mixed_se:,.3g}."
    # With one level on a side, the jump is the contrast again.
    jump = jump_lines(s) if s.jump != s.contrast else []
    return lines + [line.replace("Jump", "The paper's test: jump") for line in jump]


def _pooled(people: People) -> list[tuple[str, list[str]]]:
    sizes = people.sizes.assign(verdict=verdict_words(people.sizes))
    return [
        (
            f"{name}{', ' * bool(name)}{s.sizes} types: {s.verdict}",
            [s.reason, _boundary(s), *_individuals(s)],
        )
        for name, s in named_rows(people.size_keys.loc[sizes.index], sizes, always=())
    ]


def _boundary(s: Any) -> str:
    odds = max(s.boundary_odds, 1 / s.boundary_odds) if s.boundary_odds else float("inf")
    return _BOUNDARIES[s.boundary].format(worded(odds))
