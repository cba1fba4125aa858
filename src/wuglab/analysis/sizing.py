"""The chance of each outcome with so many participants, and the number for a wanted power."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from scipy.special import ndtri

from wuglab.analysis.allocation import MOST_SIZED, Allocator
from wuglab.analysis.arrays import Floats
from wuglab.analysis.power import TIE, Assumptions, SimulatedStudy
from wuglab.analysis.ranking import LEAST_PARTICIPANTS
from wuglab.analysis.responses import Responses
from wuglab.analysis.theories import Theories
from wuglab.core.apportion import apportion
from wuglab.core.errors import InputError
from wuglab.core.progress import Progress
from wuglab.core.seeds import seed_from

Recovery = dict[str, dict[str, float]]
"""True learner → winner, or `tie` → its share of the simulated studies."""
Spread = Callable[..., Iterable[list[str]]]
"""`map`, perhaps on several cores."""

_PILOTS = 4
_PILOT_PEOPLE = 60_000
"""A pilot of a large design has fewer studies, with about so many people in all."""
_STEP = 1.1
_STUDIES_AT_ONCE, _PEOPLE_AT_ONCE = 10, 10_000
_WORTH_SPREADING = 250
"""Fewer studies take little longer than starting workers does."""


def condition_sizes(shares: Floats, participants: int) -> list[int]:
    """The participants in each condition, none of which may be empty.

    >>> condition_sizes(np.array([0.5, 0.25, 0.25]), 10)
    [5, 3, 2]
    """
    # As fractions, remainders that are equal on paper are equal here too.
    sizes = apportion(
        participants, [Fraction(share).limit_denominator() for share in shares.tolist()]
    )
    if not all(sizes):
        raise InputError(
            f"{participants:,} participants leave some of the {len(sizes):,} conditions empty."
        )
    return sizes


class Simulator:
    """Simulates one design, at any size."""

    def __init__(
        self,
        theories: Theories,
        shares: Floats,
        people: Assumptions,
        simulations: int,
        seed: int,
        show: Progress,
        spread: Spread,
    ) -> None:
        self._theories, self._shares, self._people = theories, shares / shares.sum(), people
        self._simulations, self._seed, self._show = simulations, seed, show
        self._spread = spread

    def recovery(self, participants: int) -> Recovery:
        """The chance of each outcome under each learner. Those that predict alike share studies."""
        names, groups = self._theories.names, [*self._theories.alike, self._theories.guessers]
        first = {at: group[0] for group in groups for at in group}
        found = self._simulated(sorted({*first.values()}), participants, self._simulations, "final")
        return {name: found[names[first[at]]] for at, name in enumerate(names)}

    def sized(self, power: float) -> tuple[int, Recovery]:
        """Pilots look for the size, and new studies then measure its power.

        The pilots aim one standard error high, so that the last studies seldom call for more.
        """
        truths = [group[0] for group in self._theories.alike]
        aim = min(0.995, power + math.sqrt(power * (1 - power) / self._simulations))
        least = max(LEAST_PARTICIPANTS, math.ceil(2 / self._shares.min()))
        size = max(least, Allocator(self._theories, self._people).size(self._shares, aim))
        for pilot in range(_PILOTS):
            studies = min(self._simulations, max(30, _PILOT_PEOPLE // size))
            found = self._found(self._simulated(truths, size, studies, pilot), size, power)
            truths = [at for at in truths if found[at] <= max(min(found.values()) + 0.1, aim)]
            wanted = _size_for(aim, min(found.values()), size, studies)
            last, size = size, min(MOST_SIZED, max(least, math.ceil(wanted)))
            if 1 / _STEP**2 < size / last < _STEP**2:
                break
        while True:
            found = self._found(recovery := self.recovery(size), size, power)
            if (weakest := min(found.values())) >= power:
                return size, recovery
            wanted = max(_size_for(aim, weakest, size, self._simulations), size * _STEP)
            size = min(MOST_SIZED, math.ceil(wanted))

    def _found(self, recovery: Recovery, participants: int, power: float) -> dict[int, float]:
        """Each learner's power. Refuses if even the largest study leaves one short of `power`."""
        names = self._theories.names
        winners = [group[0] for group in self._theories.alike if names[group[0]] in recovery]
        found = {at: recovery[names[at]][names[at]] for at in winners}
        weakest = min(found, key=found.__getitem__)
        if participants >= MOST_SIZED and found[weakest] < power:
            raise InputError(
                f"Even with {MOST_SIZED:,} participants, {names[weakest]} would win only "
                f"{found[weakest]:.0%} of the time if it were true. Add trials, or conditions in "
                "which no other learner can pass for it, or remove a learner."
            )
        return found

    def _simulated(
        self, truths: Sequence[int], participants: int, studies: int, purpose: object
    ) -> Recovery:
        names, sizes = self._theories.names, condition_sizes(self._shares, participants)
        study, total = SimulatedStudy(self._theories, sizes, self._people), len(truths) * studies
        at_once = max(1, min(_STUDIES_AT_ONCE, _PEOPLE_AT_ONCE // participants))

        def batches() -> Iterator[list[Responses]]:
            for truth in truths:
                seed = seed_from(self._seed, purpose, participants, names[truth])
                rng = np.random.default_rng(seed)
                for done in range(0, studies, at_once):
                    yield [study.drawn(truth, rng) for _ in range(min(at_once, studies - done))]

        winners: list[str] = []
        spread = self._spread if total >= _WORTH_SPREADING else map
        for judged in spread(study.judge.winners, batches()):
            winners += judged
            self._show(len(winners) / total, f"simulating studies of {participants:,} people")
        won = (Counter(winners[start : start + studies]) for start in range(0, total, studies))
        return {
            names[truth]: {name: counts[name] / studies for name in (*names, TIE)}
            for truth, counts in zip(truths, won, strict=True)
        }


def _size_for(power: float, found: float, participants: int, studies: int) -> float:
    """A lead in standard errors grows as √n, and must exceed about 2.

    >>> round(_size_for(0.8, 0.5, 100, 1000))
    202
    """
    found = min(max(found, 0.08), 1 - 0.5 / studies)
    return float(participants * ((2 + ndtri(power)) / (2 + ndtri(found))) ** 2)
