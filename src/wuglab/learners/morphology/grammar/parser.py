"""Finding the rules that lead from a stem to a form."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import repeat
from operator import attrgetter, contains
from typing import NamedTuple

from wuglab.core.records import Symbols
from wuglab.learners.morphology.changes import REPEAT
from wuglab.learners.morphology.grammar.alternations import Alternation, abstracted
from wuglab.learners.morphology.grammar.edges import PREFIX, REMOVE, SUFFIX, VARY, Edge
from wuglab.learners.morphology.grammar.rules import INSIDE, GrammarRule
from wuglab.learners.morphology.schemas import EDGE

_MOST_MUTATIONS, _BEAM = 3, 64
_NOTHING = "∅"
_EXCEPTION_COST = 20.0
"""Nats, so that an exception is used only where the rules alone do not give the form."""
_merit = attrgetter("merit")


class Derivation(NamedTuple):
    """Rules in the order in which they apply, and where in the stem each mutation falls."""

    rules: tuple[GrammarRule, ...] = ()
    places: tuple[int, ...] = ()
    merit: float = 0.0
    """The sum of the rules' log reliabilities, less the cost of any exceptions."""

    def then(self, other: "Derivation") -> "Derivation":
        return Derivation(
            self.rules + other.rules, self.places + other.places, self.merit + other.merit
        )

    def stages(self, stem: Symbols) -> Iterator[Symbols]:
        """The word after each rule, with alternations by their names."""
        word, places = list(stem), iter(self.places)
        for rule in self.rules:
            if rule.side != INSIDE:
                word = _applied(word[:: rule.side], rule.steps)[:: rule.side]
            elif rule.old or rule.steps:
                start = next(places) + len(word) - len(stem)
                word[start : start + len(rule.old)] = rule.steps
            yield tuple(word)


class Parser:
    """Derives forms by the rules whose conditions one stem and tag meet."""

    def __init__(
        self,
        stem: Symbols,
        rules: Sequence[GrammarRule],
        alternations: Mapping[int, Sequence[Alternation]],
        out_of_order: Set[tuple[GrammarRule, GrammarRule]],
    ) -> None:
        self._stem, self._alternations, self._out_of_order = stem, alternations, out_of_order
        self._starting: dict[tuple[int, str], list[GrammarRule]] = defaultdict(list)
        self._matches: dict[tuple[int, Symbols, Symbols], list[GrammarRule]] = {}
        self._steps: dict[int, set[str]] = defaultdict(set)
        for rule in rules:
            first = (*rule.old, EDGE) if rule.side == INSIDE else rule.steps
            self._starting[rule.side, first[0] if rule.old or rule.steps else _NOTHING].append(rule)
            self._steps[rule.side].update(rule.steps)
        self._removable = {
            side: next(
                (n for n, s in enumerate(stem[::-side]) if REMOVE + s not in self._steps[side]),
                len(stem),
            )
            for side in (SUFFIX, PREFIX)
        }
        self._repeats = {
            side: sorted(int(step[1:]) for step in self._steps[side] if step[0] == REPEAT)
            for side in (SUFFIX, PREFIX)
        }
        self._mutations = [list(self._mutations_at(place)) for place in range(len(stem))] + [[]]

    def derive(self, form: Symbols) -> Derivation | None:
        """The derivation whose rules are most reliable."""
        stem = self._stem
        if form == stem:
            return _best([_by(rule) for rule in self._starting.get((INSIDE, _NOTHING), ())])
        texts = {side: form[::side] for side in (SUFFIX, PREFIX) if self._steps[side]}
        abstract = {
            side: abstracted(text, self._alternations[side]) for side, text in texts.items()
        }

        def edge(side: int, removed: int, added: int) -> Derivation | None:
            if not removed and not added:
                return Derivation()
            if removed > self._removable[side] or side not in texts:
                return None
            bare = Edge(texts[side], len(form) - added, stem[::-side][:removed])
            readings = self._readings(side, bare)
            return _best([self._at_edge(side, each, abstract[side]) for each in readings])

        known: dict[tuple[int, int, int], Derivation | None] = {}

        def rest(read: int, written: int, mutations: int) -> Derivation | None:
            """From within the stem to the end of the form, with at most so many mutations."""
            if (read, written, mutations) in known:
                return known[read, written, mutations]
            found = [edge(SUFFIX, len(stem) - read, len(form) - written)]
            if read < len(stem) and written < len(form) and stem[read] == form[written]:
                found.append(rest(read + 1, written + 1, mutations))
            for rule in self._mutations[read] if mutations else ():
                if form[written : (end := written + len(rule.steps))] == rule.steps:
                    after = rest(read + len(rule.old), end, mutations - 1)
                    found.append(after and _by(rule, read).then(after))
            best = known[read, written, mutations] = _best(found)
            return best

        found = [rest(0, 0, _MOST_MUTATIONS)]
        for read in range(min(self._removable[PREFIX] + 1, len(stem))):
            for written in range(not read, len(form) if PREFIX in texts else 0):
                if stem[read] == form[written] and (start := edge(PREFIX, read, written)):
                    after = rest(read + 1, written + 1, _MOST_MUTATIONS)
                    found.append(after and after.then(start))
        return _best(found)

    def _mutations_at(self, place: int) -> Iterator[GrammarRule]:
        stem, padded = self._stem, (EDGE, *self._stem, EDGE)
        for first in (stem[place], EDGE):
            for rule in self._starting.get((INSIDE, first), ()):
                stop = place + len(rule.old)
                if stem[place:stop] == rule.old and rule.allows((padded[place], padded[stop + 1])):
                    yield rule

    def _readings(self, side: int, edge: Edge) -> Iterator[Edge]:
        yield edge
        for n in self._repeats[side]:
            if (
                n <= edge.kept
                and edge.text[edge.kept - n : edge.kept] == edge.text[edge.kept :][:n]
            ):
                yield edge._replace(repeated=n)

    def _at_edge(self, side: int, edge: Edge, abstract: Symbols) -> Derivation | None:
        spelt, varying = edge.steps(), edge.steps(abstract)
        # For each number of steps done, the best derivation by each set of rules.
        best: dict[int, dict[frozenset[GrammarRule], Derivation]] = {0: {frozenset(): Derivation()}}
        for start in range(len(spelt)):
            if start not in best:
                continue
            earlier = sorted(best[start].values(), key=_merit, reverse=True)[:_BEAM]
            for rule in self._matching(side, spelt[start:], varying[start:]):
                stop = start + len(rule.steps)
                for each in earlier if rule.allows(edge.around(start, stop)) else ():
                    if self._out_of_order.isdisjoint(zip(each.rules, repeat(rule))):
                        longer, reached = each.then(_by(rule)), best.setdefault(stop, {})
                        used = frozenset(longer.rules)
                        if used not in reached or longer.merit > reached[used].merit:
                            reached[used] = longer
        return _best(best.get(len(spelt), {}).values())

    def _matching(self, side: int, spelt: Symbols, varying: Symbols) -> list[GrammarRule]:
        """The rules that make the first few steps, each as it is spelt or by its alternation."""
        if (key := (side, spelt, varying)) not in self._matches:
            self._matches[key] = [
                rule
                for first in dict.fromkeys((spelt[0], varying[0]))
                for rule in self._starting.get((side, first), ())
                if len(rule.steps) <= len(spelt)
                and all(map(contains, zip(spelt, varying, strict=True), rule.steps))
            ]
        return self._matches[key]


def _by(rule: GrammarRule, *place: int) -> Derivation:
    return Derivation(
        (rule,), place, math.log(rule.reliability) - _EXCEPTION_COST * (len(rule.members) == 1)
    )


def _best(derivations: Iterable[Derivation | None]) -> Derivation | None:
    """The first of those with the most merit."""
    best = None
    for each in derivations:
        if each and (not best or each.merit > best.merit):
            best = each
    return best


def _applied(word: list[str], steps: Symbols) -> list[str]:
    for step in steps:
        if step[0] == REMOVE:
            word = word[:-1]
        else:
            word = word + (
                word[-int(step[1:]) :] if step[0] == REPEAT else [step.removeprefix(VARY)]
            )
    return word
