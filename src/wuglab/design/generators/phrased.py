"""Templates that name symbols of the grammar."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from random import Random
from typing import Any, ClassVar

from wuglab.core.errors import InputError
from wuglab.core.records import Symbols
from wuglab.design.features import Constraint
from wuglab.design.generators.protocol import Sample, Sides, in_turn
from wuglab.design.generators.templates import Slot
from wuglab.design.generators.variables import (
    MARK,
    Binding,
    Parse,
    Part,
    Phrase,
    Variable,
    filled,
    marked,
    term_of,
)
from wuglab.design.grammar.compiled import Compiled, compiled
from wuglab.design.grammar.normal_form import START, log_sum
from wuglab.design.grammar.productions import Expansion, Grammar
from wuglab.design.pools import Words
from wuglab.design.schema import MAX_SYMBOLS

OPEN_LENGTH = 200
"""The longest string that a recursive grammar makes, unless `length` says otherwise."""
_MOSTLY_ENDS = 0.9


@dataclass(frozen=True)
class Phrased:
    """A template with symbols of the grammar. Its first side is drawn by weight.

    As in any template, the sides share their variables.
    """

    sides: tuple[tuple[Part, ...], ...]
    source: str
    grammar: Grammar
    lengths: tuple[int, ...] = ()
    """Those that the first side may have; any, if empty. `makes` takes no notice of them."""
    repeats: bool = True
    """Whether a symbol may recur in the first side. `makes` takes no notice of this either."""
    where: tuple[Constraint, ...] = ()
    alike: bool = False
    """Whether the second side is a rival of the first, and as long as it where it can be."""
    tag: str = ""

    frequency: ClassVar[float] = 1.0
    listed: ClassVar[Sides] = ()

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(p for p in chain(*self.sides) if not isinstance(p, str)))

    @property
    def slots(self) -> list[Slot]:
        return [each for each in self.variables if isinstance(each, Slot)]

    @cached_property
    def used(self) -> Grammar:
        return self.grammar.of(each.symbol for each in self.variables if isinstance(each, Phrase))

    @property
    def literals(self) -> list[str]:
        return [p for p in chain(*self.sides) if isinstance(p, str)] + self.used.names("word")

    @property
    def pools(self) -> set[str]:
        return {slot.pool for slot in self.slots}.union(self.used.names("pool"))

    @property
    def content(self) -> Any:
        limits = self.lengths, self.repeats, [each.text for each in self.where]
        return self.sides, self.used.content, limits, self.alike, self.tag

    @cached_property
    def _first(self) -> list[Variable]:
        return [each for each in self.variables if each in self.sides[0]]

    @cached_property
    def _later(self) -> list[Variable]:
        return [each for each in self.variables if each not in self.sides[0]]

    @cached_property
    def _plain(self) -> bool:
        """Whether it is just one more expansion, so that its strings need not be taken apart."""
        variables = [part for part in self.sides[0] if not isinstance(part, str)]
        return len(self.sides) == 1 and not self.slots and variables == self.variables

    @cached_property
    def _start(self) -> Expansion:
        return tuple(map(term_of, self.sides[0])) if self._plain else marked(self._first)

    @property
    def _compiled(self) -> Compiled:
        return compiled(self.used, self._start)

    def _side_length(self, side: Sequence[Part], drawn: Sequence[Variable], length: int) -> int:
        """What some variables add to a side, given their length with their marks."""
        uses = Counter(part for part in side if part in drawn)
        copies = {uses[each] for each in drawn if isinstance(each, Phrase)}
        if len(copies) > 1:
            raise InputError(
                f"{self.source} must hold each of the grammar's symbols equally often."
            )
        slots = [uses[each] for each in drawn if isinstance(each, Slot)]
        return sum(slots) + max(copies, default=0) * (length - len(drawn) - len(slots))

    @cached_property
    def _by_length(self) -> dict[int, tuple[int, float]]:
        """Each length that it makes → the length that is drawn for it, and its log probability."""
        first, form = self.sides[0], self._compiled.form
        words = sum(isinstance(part, str) for part in first)
        marks = 0 if self._plain else len(self._first)
        longest = max(self.lengths) if self.lengths else form.longest() or OPEN_LENGTH
        made = {
            n if self._plain else words + self._side_length(first, self._first, n): (n, weight)
            for n, weight in form.lengths(min(longest, MAX_SYMBOLS) + marks).items()
        }
        allowed = set(self.lengths or range(1, MAX_SYMBOLS + 1))
        # A side of words alone has nothing to draw.
        return {n: made[n] for n in made if n in allowed} if self._first else {words: (0, 0.0)}

    @property
    def endless(self) -> bool:
        return not self.lengths and self._compiled.form.longest() is None

    def check(self) -> None:
        """Refuse one that makes no string, or whose strings mostly outgrow any length."""
        longest = self._compiled.form.longest()
        if self._first and not self._by_length:
            near = list(replace(self, lengths=())._by_length)
            shown = ", ".join(map(str, near[:6])) + ", ..." * (len(near) > 6)
            raise InputError(
                f"{self.source} makes no string of the length given. Its lengths are {shown}."
                if near
                else f"{self.source} makes no string: the grammar is empty, or its strings have "
                f"more than {MAX_SYMBOLS if longest else OPEN_LENGTH:,} symbols."
            )
        if not self.lengths and longest is not None and longest > MAX_SYMBOLS + len(self._first):
            raise InputError(
                f"{self.source} makes strings of more than {MAX_SYMBOLS:,} symbols. Give a length."
            )
        if self.endless:
            form = self._compiled.form
            ended = form.empty.get(START, 0) + sum(
                map(math.exp, form.lengths(OPEN_LENGTH).values())
            )
            if ended < _MOSTLY_ENDS:
                raise InputError(
                    f"{self.source} never ends, or runs past {OPEN_LENGTH} symbols, in "
                    f"{1 - ended:.0%} of its derivations. Give a length, such as "
                    "{ from = 2, to = 8 }, or less weight to the recursive expansions."
                )

    def by_length(self) -> list["Phrased"]:
        """One generator for each length that it makes."""
        return [replace(self, lengths=(length,)) for length in self._by_length]

    @property
    def counted(self) -> bool:
        return self.repeats and (self._plain or len(self.variables) == 1)

    def capacity(self, sizes: Mapping[str, int], enough: int) -> int:
        lengths = [length for length, _ in self._by_length.values()]
        count = self._compiled.chart(sizes).count(lengths, enough) if self._first else 1
        return enough if self.alike and self._later else count

    def sample(self, words: Words, rng: Random, start: Sides = ()) -> Sample:
        if start and len(start[0]) not in self._by_length:
            return iter(())
        if self._plain:
            drawn = self._compiled.sample(dict(self._by_length.values()), words, rng)
            strings = [start[0]] * self.makes(start, words) if start else drawn
            return ((each,) if self._may_stand(each) else None for each in strings)
        if start:
            bindings = self._bindings(start, {}, words)
        else:
            bindings = self._drawn(self._first, dict(self._by_length.values()), words, rng)
        if any(each not in self.sides[0] for each in self.variables):
            return in_turn(self._completions(binding, words, rng) for binding in bindings)
        return map(self._item, bindings)

    def _drawn(
        self, variables: list[Variable], lengths: dict[int, float], words: Words, rng: Random
    ) -> Iterator[Binding]:
        if not variables:
            yield {}
            return
        for symbols in compiled(self.used, marked(variables)).sample(lengths, words, rng):
            binding, start = {}, 1
            for variable in variables[:-1]:
                end = symbols.index(MARK, start)
                binding[variable], start = symbols[start:end], end + 1
            yield binding | {variables[-1]: symbols[start:]}

    def _completions(self, binding: Binding, words: Words, rng: Random) -> Sample:
        """Each way to fill the variables that only a later side has."""
        later = [each for each in self.variables if each not in binding]
        form = compiled(self.used, marked(later)).form
        longest = form.longest() or max(OPEN_LENGTH, *self._by_length) + len(later)
        lengths = form.lengths(min(longest, MAX_SYMBOLS))
        if self.alike:
            first, second = self.sides
            own = len(filled([part for part in second if part not in later], binding))
            added = {n: own + self._side_length(second, later, n) for n in lengths}
            for wanted in ({len(filled(first, binding))}, set(self.lengths)):
                if fitting := {n: lengths[n] for n in lengths if added[n] in wanted}:
                    lengths = fitting
                    break
        return (self._item(binding | more) for more in self._drawn(later, lengths, words, rng))

    def _item(self, binding: Binding) -> Sides | None:
        sides = tuple([filled(side, binding) for side in self.sides])
        sized = all(0 < len(side) <= MAX_SYMBOLS for side in sides)
        return sides if sized and self._may_stand(sides[0]) and self._fits(binding) else None

    def _may_stand(self, symbols: Symbols) -> bool:
        return self.repeats or len(set(symbols)) == len(symbols)

    def _fits(self, binding: Binding) -> bool:
        slots = {slot: value[0] for slot, value in binding.items() if isinstance(slot, Slot)}
        held = [word for slot, word in slots.items() if slot.distinct]
        named = {slot.name: word for slot, word in slots.items()}
        return len(set(held)) == len(held) and all(each.holds(named) for each in self.where)

    def makes(self, start: Sides, words: Words) -> bool:
        if self._plain and start:
            return bool(self._compiled.spans(start[0], words)[0].get(START, 0) >> len(start[0]))
        return any(True for _ in self._bindings(start, {}, words))

    def log_chance(self, first: Symbols, words: Words) -> float:
        """The log probability of a first side, but for a constant that all of them share."""
        parser = self._compiled.parser

        def of(binding: Binding) -> float:
            phrases = ((v, own) for v, own in binding.items() if isinstance(v, Phrase))
            return sum(parser.log_chance(term_of(v), own, words) for v, own in phrases)

        return log_sum(list(map(of, self._bindings((first,), {}, words))))

    def _bindings(self, start: Sides, binding: Binding, words: Words) -> Iterator[Binding]:
        """Each way in which the first sides make these."""
        found = [binding]
        for side, symbols in zip(self.sides, start, strict=False):
            spans = self._compiled.spans(symbols, words)
            reading = Parse(self._compiled.form, symbols, spans, words)
            found = [new for old in found for new in reading.bindings(side, old)]
        return filter(self._fits, found)
