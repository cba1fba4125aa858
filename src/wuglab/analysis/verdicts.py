"""From a series' measurements to its verdict, with the reason in plain words."""

from math import isnan
from typing import Any

VERDICTS = ("quantal", "gradual", "inconclusive", "no learning")
_DECISIVE = {"step": "quantal", "slope": "gradual", "chance": "no learning"}
AIC_MARGIN = 4
CEILING = 0.95
LEAST_RATES = 3
"""A line through two rates always fits, so a verdict needs three on each side."""
NEGLIGIBLE = 0.02
"""A change in accuracy smaller than this is not called a step or a fall."""


def judge(s: Any) -> tuple[str, str, str]:
    """The verdict on one row of measurements, the shape behind it, and the reason."""
    shape, reason = _shape(s)
    return _DECISIVE.get(shape, "inconclusive"), shape, reason


def _shape(s: Any) -> tuple[str, str]:
    if not s.learned:
        return "chance", f"Accuracy is never clearly above chance ({s.chance:g})."
    # A comparison with NaN is false, so an empty side and the lack of a fall both pass.
    leaves_ceiling = s.left_mean < CEILING or s.right_mean < CEILING or s.fall > 1 - CEILING
    if not leaves_ceiling and s.left_rates + s.right_rates > 1:
        across = ", on both sides of the threshold" if s.left_rates and s.right_rates else ""
        return "ceiling", f"Accuracy stays at ceiling{across}, so there is no fall to test."
    if min(s.left_rates, s.right_rates) < LEAST_RATES:
        return "too few rates", _too_few(s)
    drops = s.ci_high < 0 and max(s.jump, s.right_mean - s.left_mean) <= -NEGLIGIBLE
    if drops and s.step_advantage >= AIC_MARGIN and s.step_elsewhere < AIC_MARGIN:
        caveat = " It does not survive correction across series." if s.p_holm >= 0.05 else ""
        return "step", (
            f"Accuracy drops by {-s.jump:.2f} at the threshold, "
            f"and no smooth curve fits as well.{caveat}"
        )
    if isnan(s.fall):
        return "no fall", "Accuracy does not clearly fall as exceptions increase."
    if s.smooth_over_step <= -AIC_MARGIN and s.step_elsewhere >= AIC_MARGIN:
        return "step elsewhere", (
            f"Accuracy falls abruptly, but near a rate of {s.fall_rate:.3f}, "
            f"not at the threshold of {s.threshold_rate:.3f}."
        )
    if s.smooth_over_step > 0 and s.step_advantage <= -AIC_MARGIN:
        return "slope", (
            f"Accuracy falls by {s.fall:.2f}, and a smooth curve fits better than a step."
        )
    if s.smooth_over_step > 0 and s.ci_low > -s.fall / 2:
        return "slope", (
            f"Accuracy falls by {s.fall:.2f}, of which at most {max(0, -s.ci_low):.2f} "
            "is a drop at the threshold."
        )
    return "unclear", (
        f"Accuracy falls by {s.fall:.2f}, but these points cannot tell a step from a slope. "
        "Add rates near the threshold, or more replicates."
    )


def _too_few(s: Any) -> str:
    counts = (
        f"Too few exception rates: {s.left_rates} up to the threshold and {s.right_rates} beyond "
        f"it, where each side needs {LEAST_RATES}."
    )
    if not (s.left_rates and s.right_rates):
        return counts
    return f"{counts} Mean accuracy goes from {s.left_mean:.2f} to {s.right_mean:.2f}."
