"""The grammar's rules: a change at an edge of the stem or inside it, and where it applies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wuglab.core.records import Symbols
from wuglab.learners.morphology.grammar.edges import (
    REMOVE,
)
from wuglab.learners.morphology.schemas import Schema

INSIDE = 0
"""The side of a mutation, and of the rule that changes nothing."""

Around = tuple[str, str]


class Context(NamedTuple):
    """The segments that may, or may not, stand on one side of what a rule writes."""

    segments: frozenset[str]
    name: str
    negated: bool = False

    def allows(self, segment: str) -> bool:
        return (segment in self.segments) != self.negated


Contexts = tuple[Context | None, Context | None]


@dataclass(frozen=True, eq=False)
class GrammarRule:
    """One line of the grammar. A rule that only one word follows is part of an exception."""

    side: int
    steps: Symbols
    """At an edge, as `Edge.steps` has them. Inside the stem, the new segments."""
    old: Symbols
    """What a mutation replaces."""
    schema: Schema
    """With what the rule needs in order to apply at all."""
    contexts: Contexts
    family: object
    members: list[int]
    scope: int
    """The words that it could apply to, as `Index` gives sets."""
    text: str

    @cached_property
    def reliability(self) -> float:
        """The share of the words in its scope that follow it, shrunk towards 0."""
        return (len(self.members) - 0.7) / (self.scope.bit_count() + 0.3)

    @property
    def is_affix(self) -> bool:
        return self.side != INSIDE and self.steps[0][0] != REMOVE

    def allows(self, around: Around) -> bool:
        return allow(self.contexts, around)


def allow(contexts: Contexts, around: Around) -> bool:
    """Whether the segments on both sides of a change meet its contexts."""
    (left, right), (before, after) = contexts, around
    return (not left or left.allows(before)) and (not right or right.allows(after))
