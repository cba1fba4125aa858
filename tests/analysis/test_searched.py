"""The posterior over falls, the choice of rates, and the verdict on rates so chosen."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special

from wuglab.analysis import falls
from wuglab.analysis.falls import Points, posterior
from wuglab.analysis.next_rates import next_counts
from wuglab.analysis.searched import judge_fall


def search(result, high, tolerated, limit=12):
    """The points, and the counts in the order in which they were chosen."""
    found, chosen = {}, [0, high]
    while chosen:
        assert not found.keys() & chosen
        found |= {count: result(count) for count in chosen}
        x = np.array(sorted(found))
        points = Points(x, np.array([found[count] for count in x]), np.ones(len(x)), 0.0)
        chosen = next_counts(x, [points], limit, tolerated)
    return points, list(found)


def test_two_curves_odds_are_those_of_numerical_integration():
    x, y = np.array([0, 10, 20, 30, 40]), np.array([0.9, 0.8, 0.75, 0.55, 0.5])
    belief = posterior(Points(x, y, np.ones(5), 0.0), 20)
    level, pair = 8, np.argsort(belief.weights)[[-1, -200]]
    noise, grid = falls._NOISES[level, 0], np.linspace(0, 1.5, 301)
    bottom, size = np.meshgrid(grid, grid)

    def evidence(curve):
        heights = belief.curves.heights[curve, x]
        misfit = ((y - bottom[..., None] - size[..., None] * heights) ** 2).sum(2)
        density = np.exp(-misfit / (2 * noise**2) - size**2 / (2 * falls._SIZE_SD**2))
        return belief.curves.prior[curve] * integrate.simpson(integrate.simpson(density))

    ours = belief.joint[level, pair]
    assert ours[0] / ours[1] == pytest.approx(evidence(pair[0]) / evidence(pair[1]), rel=1e-3)


@settings(max_examples=25)
@given(st.sampled_from([12, 20, 75, 1500]), st.floats(0, 0.999))
def test_a_step_anywhere_is_bracketed_more_closely_than_by_a_grid_of_31(high, place):
    last, tolerated = int(place * high), high // 4
    fall = judge_fall(search(lambda e: 0.9 - 0.4 * (e > last), high, tolerated)[0], tolerated)
    assert fall.low <= last < fall.high <= fall.low + max(1, high / 45)
    near = abs(last - tolerated) <= high // 50
    assert fall.shape in (["step"] if last == tolerated else ["step elsewhere", *["step"] * near])


@settings(max_examples=15)
@given(st.lists(st.floats(0, 1), min_size=9), st.integers(1, 40), st.integers(2, 9))
def test_any_results_keep_a_search_within_its_range_and_its_limit(values, high, limit):
    points, _ = search(lambda _: values.pop(), high, 5, limit)
    assert len(points.x) <= limit
    assert (points.x[0], points.x[-1]) == (0, high)
    fall = judge_fall(points, 5)
    assert np.isnan(fall.halfway) or 0 <= fall.low <= fall.halfway <= fall.high <= high


def test_a_steep_noisy_curve_at_the_threshold_is_seldom_a_step_and_a_step_nearly_always():
    rng = np.random.default_rng(3)

    def steps(curve, count):
        def result(exceptions):
            return 0.5 + 0.4 * curve(exceptions) + rng.normal(0, 0.05)

        found = (judge_fall(search(result, 500, 144)[0], 144) for _ in range(count))
        return sum(fall.shape == "step" for fall in found)

    assert steps(lambda e: special.expit((144.5 - e) / (500 / 30)), 40) <= 2
    assert steps(lambda e: e <= 144, 10) >= 9


def test_a_step_that_is_only_near_the_threshold_says_so():
    at, near = (
        judge_fall(search(lambda e, last=last: 0.9 - 0.4 * (e > last), 1000, 263)[0], 263)
        for last in (263, 272)
    )
    assert at.shape == near.shape == "step"
    assert "allows 263. No smooth" in at.reason
    assert "allows 263, and a step within about 10 counts as at it" in near.reason


def test_a_clear_step_with_too_few_rates_beside_it_is_described_but_not_decided():
    fall = judge_fall(search(lambda e: 1 - 0.5 * (e > 21), 50, 21, limit=8)[0], 21)
    assert fall.shape == "unclear"
    assert "between 21 and 22 exceptions" in fall.reason
    assert "rests on a single result. Add seeds" in fall.reason


@pytest.mark.parametrize(
    ("curve", "rises"),
    [
        (lambda e: 0.5 + 0.45 * (e / 125 - 1) ** 2, True),
        (lambda e: 0.95 - 0.45 * (125 < e < 200), True),
        (lambda e: 0.95 - 0.45 * (e == 72), False),
        (lambda e: 0.95 - 0.45 * (e % 2), False),
    ],
)
def test_a_series_that_recovers_is_said_to_but_scatter_is_not(curve, rises):
    fall = judge_fall(search(curve, 250, 72)[0], 72)
    assert ("falls from 0.95 to 0.5" in fall.reason and "again to 0.95" in fall.reason) == rises


def test_the_choices_are_those_that_stored_searches_were_made_with():
    """A change here makes users' searches train other models when they are resumed."""
    _, chosen = search(lambda e: 0.95 - 0.35 * (e / 2000) ** 2 + 0.01 * np.sin(e), 2000, 482)
    assert chosen == [0, 2000, 482, 1242, 933, 1175, 1342, 1417, 483, 67, 1933, 1492]
