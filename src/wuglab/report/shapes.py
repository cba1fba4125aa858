"""The sections on "step or slope?" and "types or tokens?", for a sweep or for any table."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from wuglab.analysis.series import beside, describe, records, varying
from wuglab.analysis.sweep import Shapes
from wuglab.analysis.verdicts import AIC_MARGIN, VERDICTS
from wuglab.core.errors import count
from wuglab.report import searches
from wuglab.report.findings import verdict_words
from wuglab.report.page import Block, Bullets, Picture, Section, Table, Text

MAX_ROWS = 20
MAX_LISTED = 40
_NO_BREAK = ",\N{NO-BREAK SPACE}"
_STEP_METHOD = (
    "The Tolerance Principle predicts a step down where exceptions pass N / ln N. The jump is the "
    "right line's value there minus the left's, tested by t as in Friedman, Harnad and Shi. A "
    "series is quantal if the jump's 95% interval lies below zero and the two lines beat a smooth "
    f"(logistic) curve by {AIC_MARGIN} AIC. It is a step elsewhere if a step at another rate beats "
    "both by as much. It is gradual if it falls and either the curve wins by as much, or the "
    "interval rules out a jump of half the fall. The detectable jump is the smallest that the test "
    "finds 80% of the time. A verdict widens the interval where some rates are noisier than others."
)
_TOKENS_METHOD = (
    "The measure is fitted as a logistic curve of types × repetitions, with repetitions raised to "
    "a weight: 0 if only types count, 1 if tokens do. A gain is its mean change when types or "
    "repetitions double."
)


def _step_summary(shapes: Shapes) -> pd.DataFrame:
    """The main columns of the step-or-slope analysis, worded for reading."""
    steps, keys = shapes.steps, shapes.series.keys
    summary = pd.DataFrame(
        {
            "verdict": verdict_words(steps),
            "jump [95% CI]": intervals(steps, "jump", "ci_low", "ci_high", 3),
            "p": steps["p"].map(p_value),
            "p (Holm)": steps["p_holm"].map(p_value),
            "detectable": steps["detectable_jump"].map("{:.3f}".format, na_action="ignore"),
            "1 / ln N": steps["threshold_rate"].map("{:.3f}".format),
            "halfway down [95% CI]": intervals(steps, "fall_rate", "fall_low", "fall_high", 3),
        }
    )
    tested = ["jump [95% CI]", "p", "p (Holm)", "detectable"]
    summary[tested] = summary[tested].mask(
        (steps["shape"] == "ceiling") | steps["searched"], axis=0
    )
    if steps["searched"].any():
        summary.insert(1, "rates", steps["searched"].map({True: "searched", False: "grid"}))
    if steps["measure"].nunique() > 1:
        summary.insert(1, "measure", steps["measure"])
    names = varying(keys, ["types"])
    return beside(keys[names], summary.replace("", None).dropna(axis=1, how="all"))


def _tokens_summary(shapes: Shapes) -> pd.DataFrame:
    """The main columns of the types-or-tokens analysis, worded for reading."""
    table, keys = shapes.tokens.table, shapes.tokens.keys
    summary = pd.DataFrame(
        {
            "verdict": table["verdict"],
            "weight [95% CI]": intervals(table, "weight", "weight_low", "weight_high", 2),
            "gain by types": table["gain_types"].astype(float).round(3),
            "gain by repetitions": table["gain_repetitions"].astype(float).round(3),
            "reason": table["reason"],
        }
    )
    return beside(keys[varying(keys.loc[table.index])], summary)


def shape_verdicts(shapes: Shapes) -> list[Block]:
    """The first verdicts of both analyses, each with its reason and its main numbers."""
    steps, keys = shapes.steps.assign(verdict=verdict_words(shapes.steps)), shapes.series.keys
    steps["verdict"] += steps["searched"].map({True: " (searched)", False: ""})
    return verdict_list(keys, steps, lambda s: [s.reason, *jump_lines(s)]) + token_verdicts(shapes)


def verdict_list(
    keys: pd.DataFrame, steps: pd.DataFrame, lines: Callable[[Any], list[str]]
) -> list[Block]:
    """The first series' verdicts, each above its `lines`, and a tally if there are more."""
    items = [(f"{name}: {s.verdict}", indented(lines(s))) for name, s in named_rows(keys, steps)]
    blocks: list[Block] = [Bullets(items)]
    if len(steps) > MAX_LISTED:
        tally = ", ".join(f"{n:,} {name}" for name, n in steps["verdict"].value_counts().items())
        blocks.append(Text(f"… and more. In all, {count(len(steps), 'series')}: {tally}."))
    return blocks


def named_rows(
    keys: pd.DataFrame, table: pd.DataFrame, always: Sequence[str] = ("types",)
) -> list[tuple[str, Any]]:
    """The first rows of an analysis, each with its settings in words."""
    names = map(describe, records(keys[varying(keys, always)].head(MAX_LISTED)))
    return list(zip(names, table.itertuples(), strict=False))


def indented(lines: Sequence[str]) -> str:
    return "".join(f"\n  {line}" for line in lines)


def token_verdicts(shapes: Shapes) -> list[Block]:
    """Nothing, unless the table crosses sizes with repetitions."""
    blocks: list[Block] = []
    if len(table := shapes.tokens.table.head(MAX_LISTED)):
        keys = shapes.tokens.keys.loc[table.index]
        weights = intervals(table, "weight", "weight_low", "weight_high", 2)
        groups = [
            (
                f"{describe(key) or 'All series'}: {row.verdict}",
                f"\n  {row.reason}"
                + f"\n  Weight of repetitions {weight}; tokens would be 1." * bool(weight),
            )
            for key, row, weight in zip(
                records(keys[varying(keys)]), table.itertuples(), weights, strict=True
            )
        ]
        blocks += [Text("\nTypes or tokens?"), Bullets(groups)]
    return blocks


def jump_lines(s: Any) -> list[str]:
    """The paper's test and the place of the fall, for one row of the analysis."""
    lines = []
    if pd.notna(s.p) and s.shape != "ceiling" and not s.searched:
        lines.append(
            f"Jump {s.jump:z.3f} [{s.ci_low:z.3f}, {s.ci_high:z.3f}], t({s.df:.0f}) = {s.t:z.2f}, "
            f"p = {s.p:.3g} (Holm {s.p_holm:.3g}); detectable {s.detectable_jump:.3f}."
        )
    # Between two rates, halfway down is only their middle.
    if pd.notna(s.fall_rate) and s.left_rates + s.right_rates > 2:
        lines.append(
            f"Halfway down at a rate of {s.fall_rate:.3f} [{s.fall_low:.3f}, {s.fall_high:.3f}]; "
            f"the threshold is {s.threshold_rate:.3f}."
        )
    return lines


def shape_sections(shapes: Shapes) -> list[Section]:
    """Both sections; one is empty if the table does not vary what it asks about."""
    from wuglab.report.regressions import regression_panels

    steps = shapes.steps
    step_blocks: list[Block] = []
    if (steps["left_rates"] + steps["right_rates"] > 1).any():
        rank = steps["verdict"].map(VERDICTS.index) + len(VERDICTS) * steps["fall"].isna()
        order = rank.sort_values(kind="stable").index
        summary = _step_summary(shapes)
        reasons = beside(
            shapes.series.keys[varying(shapes.series.keys, ["types"])],
            steps[["verdict", "reason"]].assign(
                verdict=verdict_words(steps),
                **{"step's lead in AIC": steps["step_advantage"].round(1)},
                **{"probability of a step": steps["step_probability"].round(3)},
            ),
        ).dropna(axis=1, how="all")
        step_blocks = [
            *[Text(_STEP_METHOD)] * (not steps["searched"].all()),
            *[Text(searches.METHOD)] * bool(steps["searched"].any()),
            *present(regression_panels(shapes.series, steps)),
            Table(summary.loc[order], limit=MAX_ROWS, file="tables/quantal.csv"),
            Table(
                reasons.loc[order],
                "The reason for each verdict",
                limit=5 * MAX_ROWS,
                folded="p" in summary,
            ),
        ]
    return [Section("Step or slope?", step_blocks), tokens_section(shapes)]


def tokens_section(shapes: Shapes) -> Section:
    from wuglab.report.regressions import tokens_panels

    token_blocks: list[Block] = []
    if len(shapes.tokens.table):
        token_blocks = [
            Text(_TOKENS_METHOD),
            *present(tokens_panels(shapes.tokens)),
            Table(_tokens_summary(shapes), limit=MAX_ROWS, file="tables/types_or_tokens.csv"),
        ]
    return Section("Types or tokens?", token_blocks)


def present(picture: Picture | None) -> list[Block]:
    """A picture as blocks: none if there was nothing to draw."""
    return [picture] if picture else []


def intervals(table: pd.DataFrame, value: str, low: str, high: str, digits: int) -> list[str]:
    """Such as `0.80 [0.75, 0.85]`, for each row."""

    def worded(*numbers: float) -> str:
        estimate, *bounds = ("" if pd.isna(n) else f"{n:z.{digits}f}" for n in numbers)
        text = f"{estimate} [{_NO_BREAK.join(bounds)}]" if estimate and all(bounds) else estimate
        return text.replace("-", "−").replace("inf", "∞")

    return [worded(*row) for row in table[[value, low, high]].itertuples(index=False)]


def p_value(value: float) -> str:
    return "" if pd.isna(value) else "<0.001" if value < 0.001 else f"{value:.3f}"
