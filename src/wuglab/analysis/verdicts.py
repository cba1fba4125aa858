"""From a series' measurements to its verdict, with the reason in plain words."""

from math import isnan
from typing import Any

from wuglab.analysis.estimates import criterion, name_of

VERDICTS = ("quantal", "step elsewhere", "gradual", "inconclusive", "no learning")
_DECISIVE = {
    "step": "quantal",
    "step elsewhere": "step elsewhere",
    "slope": "gradual",
    "chance": "no learning",
}
AIC_MARGIN = 4
CEILING = 0.95
LEAST_RATES = 3
"""A line through two rates always fits, so a verdict needs three on each side."""
NEGLIGIBLE = 0.02
"""A change smaller than this is not called a step or a fall."""
LEAST_SHARE = 0.1
"""Nor is a jump a step if it is less than this share of the whole fall."""


def judge(s: Any) -> tuple[str, str, str]:
    """The verdict on one row of measurements, the shape behind it, and the reason."""
    shape, reason = _shape(s)
    if s.searched and not (s.left_rates and s.right_rates):
        side = "within" if s.left_rates else "beyond"
        reason += f" Every rate tried is {side} the threshold, so a step there was not tested."
    return verdict_of(shape), shape, sentence(reason, name_of(s.measure))


def verdict_of(shape: str) -> str:
    return _DECISIVE.get(shape, "inconclusive")


def sentence(reason: str, measure: str) -> str:
    """A reason with the measure in place of `{}`, and a capital."""
    reason = reason.replace("{}", measure)
    return reason[:1].upper() + reason[1:]


def _shape(s: Any) -> tuple[str, str]:
    """In the reason, `{}` stands for the measure."""
    if s.at_chance:
        return "chance", (
            f"{{}} never clearly reaches {criterion(s.chance):.3g}, which would count as learning; "
            f"chance is {s.chance:g}."
        )
    # A comparison with NaN is false, so an empty side and the lack of a fall both pass.
    leaves_ceiling = s.left_mean < CEILING or s.right_mean < CEILING or s.fall > 1 - CEILING
    if s.bounded and not leaves_ceiling and s.left_rates + s.right_rates > 1:
        across = ", on both sides of the threshold" if s.left_rates and s.right_rates else ""
        return "ceiling", f"{{}} stays at ceiling{across}, so there is no fall to test."
    if s.searched:
        shape, reason = s.searched_as
        return shape, reason
    abrupt = not isnan(s.fall) and s.smooth_over_step <= -AIC_MARGIN
    if abrupt and s.step_is_apart and not s.step_elsewhere < AIC_MARGIN:
        return "step elsewhere", (
            f"{{}} falls abruptly, but near a rate of {s.fall_rate:.3f}, "
            f"not at the threshold of {s.threshold_rate:.3f}."
        )
    if min(s.left_rates, s.right_rates) < LEAST_RATES:
        return "too few rates", _too_few(s)
    # Probabilities vary more in mid-range than at their ends, which the paper's interval ignores.
    low, high = s.jump - s.margin, s.jump + s.margin
    drops = high < 0 and max(s.jump, s.right_mean - s.left_mean) <= -NEGLIGIBLE
    slight = -s.jump < LEAST_SHARE * s.fall
    if drops and not slight and s.step_advantage >= AIC_MARGIN and s.step_elsewhere < AIC_MARGIN:
        caveat = " It does not survive correction across series." if s.p_holm >= 0.05 else ""
        return "step", (
            f"{{}} drops by {-s.jump:.2f} at the threshold, "
            f"and no smooth curve fits as well.{caveat}"
        )
    if isnan(s.fall):
        return "no fall", "{} does not clearly fall as exceptions increase."
    if s.smooth_over_step > 0 and s.step_advantage <= -AIC_MARGIN:
        return "slope", (f"{{}} falls by {s.fall:.2f}, and a smooth curve fits better than a step.")
    if s.smooth_over_step > 0 and low > -s.fall / 2:
        return "slope", (
            f"{{}} falls by {s.fall:.2f}, of which at most {max(0, -low):.2f} "
            "is a drop at the threshold."
        )
    return "unclear", (
        f"{{}} falls by {s.fall:.2f}, but these points cannot tell a step from a slope. "
        "Add rates near the threshold, or more replicates."
    )


def _too_few(s: Any) -> str:
    counts = (
        f"Too few exception rates: {s.left_rates} up to the threshold and {s.right_rates} beyond "
        f"it, where each side needs {LEAST_RATES}."
    )
    if not (s.left_rates and s.right_rates):
        return counts
    return f"{counts} The mean goes from {s.left_mean:.2f} to {s.right_mean:.2f}."
