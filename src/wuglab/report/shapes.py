"""The sections on "step or slope?" and "types or tokens?", for a sweep or for any table."""

import pandas as pd

from wuglab.analysis.series import beside, varying
from wuglab.analysis.sweep import Shapes
from wuglab.analysis.verdicts import AIC_MARGIN, VERDICTS
from wuglab.report.page import Block, Picture, Section, Table, Text

MAX_ROWS = 20
_NO_BREAK = ",\N{NO-BREAK SPACE}"
_STEP_METHOD = (
    "The Tolerance Principle predicts a step down where exceptions pass N / ln N. The jump is the "
    "right line's value there minus the left's, tested by t as in Friedman, Harnad and Shi. A "
    "series is quantal if the jump's 95% interval lies below zero and the two lines beat a smooth "
    f"(logistic) curve by {AIC_MARGIN} AIC. It is gradual if accuracy falls and either the curve "
    "wins by as much, or the interval rules out a jump of half the fall. The detectable jump is "
    "the smallest that the test finds 80% of the time."
)
_TOKENS_METHOD = (
    "Accuracy is fitted as a logistic curve of types × repetitions, with repetitions raised to a "
    "weight: 0 if only types count, 1 if tokens do. A gain is the mean change in accuracy when "
    "types or repetitions double."
)


def step_summary(shapes: Shapes) -> pd.DataFrame:
    """The main columns of the step-or-slope analysis, worded for reading."""
    steps, keys = shapes.steps, shapes.series.keys
    summary = pd.DataFrame(
        {
            "verdict": steps["verdict"],
            "jump [95% CI]": _interval(steps, "jump", "ci_low", "ci_high", 3),
            "p": steps["p"].map(_p),
            "p (Holm)": steps["p_holm"].map(_p),
            "detectable": steps["detectable_jump"].map("{:.3f}".format, na_action="ignore"),
            "1 / ln N": steps["threshold_rate"].map("{:.3f}".format),
            "halfway down [95% CI]": _interval(steps, "fall_rate", "fall_low", "fall_high", 3),
        }
    )
    names = varying(keys, ["types"])
    return beside(keys[names], summary.replace("", None).dropna(axis=1, how="all"))


def tokens_summary(shapes: Shapes) -> pd.DataFrame:
    """The main columns of the types-or-tokens analysis, worded for reading."""
    table, keys = shapes.tokens.table, shapes.tokens.keys
    summary = pd.DataFrame(
        {
            "verdict": table["verdict"],
            "weight [95% CI]": _interval(table, "weight", "weight_low", "weight_high", 2),
            "gain by types": table["gain_types"].astype(float).round(3),
            "gain by repetitions": table["gain_repetitions"].astype(float).round(3),
            "reason": table["reason"],
        }
    )
    return beside(keys[varying(keys.loc[table.index])], summary)


def shape_sections(shapes: Shapes) -> list[Section]:
    """Both sections; one is empty if the table does not vary what it asks about."""
    from wuglab.report.regressions import regression_panels, tokens_panels

    steps = shapes.steps
    step_blocks: list[Block] = []
    if (steps["left_rates"] + steps["right_rates"] > 1).any():
        rank = steps["verdict"].map(VERDICTS.index) + len(VERDICTS) * steps["fall"].isna()
        order = rank.sort_values(kind="stable").index
        summary = step_summary(shapes)
        reasons = summary.loc[:, :"verdict"].assign(
            **{"step's lead in AIC": steps["step_advantage"].round(1), "reason": steps["reason"]}
        )
        step_blocks = [
            Text(_STEP_METHOD),
            *present(regression_panels(shapes.series, steps)),
            Table(summary.loc[order], limit=MAX_ROWS, file="tables/quantal.csv"),
            Table(
                reasons.loc[order],
                "The reason for each verdict",
                limit=5 * MAX_ROWS,
                folded="p" in summary,
            ),
        ]
    token_blocks: list[Block] = []
    if len(shapes.tokens.table):
        token_blocks = [
            Text(_TOKENS_METHOD),
            *present(tokens_panels(shapes.tokens)),
            Table(tokens_summary(shapes), limit=MAX_ROWS, file="tables/types_or_tokens.csv"),
        ]
    return [Section("Step or slope?", step_blocks), Section("Types or tokens?", token_blocks)]


def present(picture: Picture | None) -> list[Block]:
    """A picture as blocks: none if there was nothing to draw."""
    return [picture] if picture else []


def _interval(table: pd.DataFrame, value: str, low: str, high: str, digits: int) -> list[str]:
    def worded(*numbers: float) -> str:
        estimate, *bounds = ("" if pd.isna(n) else f"{n:z.{digits}f}" for n in numbers)
        text = f"{estimate} [{_NO_BREAK.join(bounds)}]" if estimate and all(bounds) else estimate
        return text.replace("-", "−").replace("inf", "∞")

    return [worded(*row) for row in table[[value, low, high]].itertuples(index=False)]


def _p(value: float) -> str:
    return "" if pd.isna(value) else "<0.001" if value < 0.001 else f"{value:.3f}"
