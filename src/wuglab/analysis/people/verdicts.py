"""From the evidence for each shape to a verdict on people, with the reason in plain words."""

from math import exp, log
from typing import NamedTuple

import numpy as np

from wuglab.analysis.people.individuals import ALL_OR_NONE, GRADED, UNCLEAR, individuals
from wuglab.analysis.people.levels import LevelContrast, contrasts, levels_of
from wuglab.analysis.people.resolution import shows_step
from wuglab.analysis.people.sample import ONE, Sample
from wuglab.analysis.people.shapes import LEAST_LEVELS, Evidence, weigh
from wuglab.analysis.verdicts import NEGLIGIBLE

STEP_ODDS = 10
SLOPE_ODDS = 3
CERTAIN = 0.99
"""The probability that the measure falls at all, below which no shape is named."""
BY_THRESHOLD, BY_PROPORTION = "N / ln N", "fixed proportion"
ONE_LIST = (
    "Each condition has one list, so it is impossible to tell a list's effect from its "
    "condition's. The verdict assumes that lists differ little (0.4 log odds or so), and the "
    "intervals hold for these lists alone. Use several lists in each condition."
)
_VARYING = (
    "with no single step, but people gather at two heights. Learners who each step, at thresholds "
    "that differ, give such a curve, so it does not count against the Tolerance Principle."
)
_WIDE = (
    "across the threshold as a step would, but the levels are so far apart that a smooth curve "
    "could do the same. Test the counts next to the threshold."
)
_MAY_STEP = (
    "smoothly. So it would if each person stepped at their own threshold, that of the types that "
    "they retain. To tell, give each participant more trials, and keep a row for each."
)


class Judgement(NamedTuple):
    """What one sample shows. In the reason, `{}` stands for the measure."""

    shape: str
    reason: str
    individuals: str | None
    contrast: LevelContrast | None
    """The first level past the threshold, less the last before it. For one size only."""
    flanks: tuple[int, int] | None
    odds: float
    """Of a step at the threshold against the smooth curves."""
    boundary: str | None
    boundary_odds: float
    """Of N / ln N against a fixed proportion, for several sizes."""
    means: list[LevelContrast]
    """Of each level."""


def judge(sample: Sample) -> Judgement:
    """The verdicts on the group's curve and on individuals."""
    levels = levels_of(sample)
    evidence = weigh(sample, levels)
    each, flanks = np.eye(len(sample.types)), _flanks(sample)
    means, contrast = contrasts(sample, levels, each), None
    if flanks:
        (contrast,) = contrasts(sample, levels, np.diff(each[[*flanks]], axis=0))
    if contrast and len(means) == 2:
        shape, reason = "two rates", _two_levels(sample, means, contrast)
    else:
        shape, reason = _curve(sample, evidence)
    if shape == "step" and not shows_step(sample, levels, evidence):
        shape, reason = "wide gap", f"{{}} {_moves(evidence)} {_WIDE}"
    people, leaning = individuals(sample, steps=shape.startswith("step"))
    if people == GRADED and max(evidence.step, evidence.elsewhere) > evidence.smooth:
        # Lists may have moved the two heights from one level to the next.
        people = UNCLEAR
    may_step = leaning or _odds(evidence.smooth, evidence.forgetting) < SLOPE_ODDS
    if shape in ("slope", "unclear") and people == ALL_OR_NONE:
        shape, reason = "varying thresholds", f"the group's {{}} {_moves(evidence)} {_VARYING}"
    elif shape == "slope" and people == UNCLEAR and may_step:
        shape, reason = "unclear", f"the group's {{}} {_moves(evidence)} {_MAY_STEP}"
    reason += f" {ONE_LIST}" * (sample.lists == ONE)
    odds = _odds(evidence.step, evidence.smooth) if evidence.step > -np.inf else np.nan
    known = people if sample.has_trials else None
    return Judgement(
        shape, reason, known, contrast, flanks, odds, *_boundary(sample, evidence, shape), means
    )


def _flanks(sample: Sample) -> tuple[int, int] | None:
    """The levels on either side of the threshold, or the only two."""
    below = int((~sample.beyond).sum())
    if np.ptp(sample.types) or (below in (0, len(sample.types)) and len(sample.types) != 2):
        return None
    return (0, 1) if len(sample.types) == 2 else (below - 1, below)


def _curve(sample: Sample, e: Evidence) -> tuple[str, str]:
    """The shape of the group's curve, whatever individuals do."""
    left, right = int((~sample.beyond).sum()), int(sample.beyond.sum())
    moves = _moves(e)
    clear = e.certainty >= CERTAIN and not (sample.bounded and np.ptp(sample.means) < NEGLIGIBLE)
    if clear and _odds(e.elsewhere, max(e.smooth, e.step, e.forgetting)) >= STEP_ODDS:
        low, high = e.other_rates
        at = "the same for every size, and " * bool(np.ptp(sample.types))
        return "step elsewhere", (
            f"{{}} {moves} abruptly between the rates {low:.3f} and {high:.3f}, "
            f"which is {at}not at N / ln N."
        )
    if min(left, right) < LEAST_LEVELS:
        return "too few rates", (
            f"too few exception rates: {left} up to the threshold and {right} beyond it, "
            f"where each side needs {LEAST_LEVELS}."
        )
    if not clear:
        verb = "fall" if sample.bounded else "change"
        return "no fall", f"{{}} does not clearly {verb} as exceptions increase."
    if _odds(e.step, max(e.smooth, e.elsewhere)) >= STEP_ODDS:
        return "step", (
            f"{{}} {moves} in a step at the threshold. The answers favour that over a smooth "
            f"curve by {worded(_odds(e.step, e.smooth))}."
        )
    if _odds(e.smooth, max(e.step, e.elsewhere)) >= SLOPE_ODDS:
        return "slope", (
            f"{{}} {moves} smoothly. The answers favour that over a step at the threshold by "
            f"{worded(_odds(e.smooth, e.step))}."
        )
    return "unclear", (
        f"{{}} {moves}, but these answers cannot tell a step from a slope. "
        "Add levels next to the threshold, or participants."
    )


def _two_levels(sample: Sample, means: list[LevelContrast], contrast: LevelContrast) -> str:
    digits = "z.2f" if sample.bounded else ",.4g"
    change = f"{{}} goes from {means[0].value:{digits}} to {means[1].value:{digits}}"
    clear = "a clear difference" if contrast.p < 0.05 else "which is no clear difference"
    if sample.beyond[0] == sample.beyond[1]:
        return f"{change}, {clear}. Both levels lie on one side of the threshold."
    return (
        f"{change} across the threshold, {clear}. Two levels cannot show whether a change is a "
        "step or a slope, nor where it lies: that takes two on each side."
    )


def _boundary(sample: Sample, e: Evidence, shape: str) -> tuple[str | None, float]:
    """Whether the fall moves with N as N / ln N does, or stays at one proportion."""
    if not np.ptp(sample.types):
        return None, np.nan
    odds, rates = _odds(e.by_threshold, e.by_proportion), sample.exceptions / sample.types
    # Unless some rate is tolerated at one size and a lower one is not at another, both agree.
    differ = rates[~sample.beyond].max(initial=0) >= rates[sample.beyond].min(initial=1)
    if (
        e.certainty >= CERTAIN
        and odds >= STEP_ODDS
        and (differ or shape not in ("step", "wide gap"))
    ):
        return BY_THRESHOLD, odds
    if e.certainty >= CERTAIN and odds <= 1 / STEP_ODDS:
        return BY_PROPORTION, odds
    return "unclear" if differ else "not tested", odds


def _moves(evidence: Evidence) -> str:
    return "falls" if evidence.sign > 0 else "rises"


def _odds(first: float, second: float) -> float:
    return exp(np.clip(first - second, -log(1e300), log(1e300))) if first > -np.inf else 0


def worded(odds: float) -> str:
    """Such as `25 to 1`."""
    return "more than 1,000 to 1" if odds > 1000 else f"{odds:,.0f} to 1"
