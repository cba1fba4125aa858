"""Choosing the kind of generator that some sides call for, and joining two into one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

from wuglab.design.generators.listed import Listed
from wuglab.design.generators.phrased import Phrased
from wuglab.design.generators.protocol import Sides
from wuglab.design.generators.templates import Side, Template
from wuglab.design.generators.variables import Part, Phrase

Written = Listed | Template | Phrased
"""The generators that a line of an experiment file, or of a list, can be."""


def joined(first: Written, second: Written, source: str = "") -> Written:
    """The generator of the first's sides followed by the second's, with their variables shared."""
    sides: tuple[tuple[Part, ...], ...] = (*first.sides, *second.sides)
    source = source or first.source
    if isinstance(first, Listed) and isinstance(second, Listed):
        return Listed(cast(Sides, sides), source)
    phrased = [each for each in (first, second) if isinstance(each, Phrased)]
    where = next(each.where for each in (first, second) if not isinstance(each, Listed))
    if not phrased:
        return Template(cast(tuple[Side, ...], sides), source, where=where)
    return replace(phrased[0], sides=sharing(sides), source=source, alike=len(sides) == 2)


def sharing(sides: Sequence[Sequence[Part]]) -> tuple[tuple[Part, ...], ...]:
    """Tie later sides' grammar symbols to the first side's.

    A later side that has a symbol more often than the first repeats the first's last string of it.
    """
    counts = Counter(
        p.symbol for p in sides[0] if isinstance(p, Phrase) and isinstance(p.name, int)
    )

    def shared(part: Part) -> Part:
        if isinstance(part, Phrase) and isinstance(part.name, int) and counts[part.symbol]:
            return part._replace(name=min(part.name, counts[part.symbol]))
        return part

    return tuple(tuple(map(shared, side)) for side in sides)


def slot_names(generator: Written) -> set[str]:
    """The slots that it uses. Those of a run are named `NAME 0`, `NAME 1` and so on."""
    parts = () if isinstance(generator, Listed) else chain(*generator.sides)
    names = (part.name for part in parts if not isinstance(part, str))
    return {name.split(" ")[0] for name in names if isinstance(name, str)}


def with_tag(generator: Written, tag: str) -> Written:
    if isinstance(generator, Listed):
        return Listed(generator.sides, generator.source, tag)
    return replace(generator, tag=tag)
