"""From the text of one table's templates to generators."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, cycle, islice
from string import punctuation
from typing import NamedTuple, cast

from wuglab.core.errors import InputError, choices
from wuglab.design.features import Features, read_where
from wuglab.design.generators.joining import Written, joined, sharing, slot_names
from wuglab.design.generators.listed import Listed
from wuglab.design.generators.near_misses import Perturbation
from wuglab.design.generators.phrased import Phrased
from wuglab.design.generators.protocol import Sides
from wuglab.design.generators.templates import Side, Slot, Template
from wuglab.design.generators.variables import Part, Phrase
from wuglab.design.grammar.productions import Grammar
from wuglab.design.item_keys import ItemsSection, RivalsSection, StimuliSection
from wuglab.design.schema import MAX_SYMBOLS
from wuglab.design.sources import Sources

_ARROW = re.compile("->|→")


class Scope(NamedTuple):
    """What the words of any table's templates may refer to."""

    sources: Sources
    grammar: Grammar
    features: Features
    slot_names: Collection[str]
    """The slots of all the tables."""
    shares_slots: bool
    """Whether other languages may use the slots that this one does not."""


class TemplateReader:
    """Reads `[train]`, or one test set."""

    def __init__(self, table: str, section: StimuliSection, scope: Scope) -> None:
        self.table, self.section, self.scope = table, section, scope
        self.pools, self.symbols = scope.grammar.pools, scope.grammar.productions
        self.slots = {name: self._slot(name) for name in section.slots}
        single = {
            name: self.pools[part.pool].words
            for name, (part, *_) in self.slots.items()
            if isinstance(part, Slot) and part.name == name
        }
        self.where = tuple(
            step
            for text in section.where
            for step in read_where(text, single, scope.features, f"{table}.where")
        )

    def _slot(self, name: str) -> list[Part]:
        pool, length = self.section.slots[name].pool, self.section.slots[name].length
        key = f"{self.table}.slots.{name}"
        if name in self.symbols:
            raise InputError(f"{key} has the name of a symbol in [grammar]. Rename one of them.")
        names = [name] if length is None else [f"{name} {index}" for index in range(length)]
        if pool in self.symbols:
            return [Phrase(pool, each) for each in names]
        if pool not in self.pools:
            raise InputError(
                f"{key} is {pool!r}, which is not a pool in [words]. "
                f"{choices(pool, [*self.pools, *self.symbols])}"
            )
        return [Slot(each, pool, length is None and self.section.distinct) for each in names]

    def written(self, name: str, items: ItemsSection | None) -> list[Written]:
        """A key's templates and items. An arrow in one parts a stem from its form."""
        if items is None:
            return []
        written = []
        for number, text in enumerate(items.items, 1):
            source = f"{self.table}.{name}" + (f", item {number}" if len(items.items) > 1 else "")
            written.append(
                self.generator([self._side(t, source) for t in _ARROW.split(text)], source)
            )
        lines = self.scope.sources.lines(items.file) if items.file is not None else ()
        for symbols, _, source in lines:
            parts = _ARROW.split(" ".join(symbols))
            written.append(self.generator([tuple(part.split()) for part in parts], source))
        return written

    def _side(self, text: str, source: str) -> tuple[Part, ...]:
        parts: list[Part] = []
        seen: Counter[str] = Counter()
        for word in text.split():
            if word in self.symbols:
                seen[word] += 1
                parts.append(Phrase(word, seen[word]))
            else:
                parts += self.slots.get(word) or [self._literal(word, source)]
        return tuple(parts)

    def _literal(self, word: str, source: str) -> str:
        names, table = self.scope.slot_names, self.table
        if word in names:
            raise InputError(f"{source} uses {word}, which {table}.slots does not define.")
        if word.strip(punctuation) in names:
            raise InputError(f"{source} has {word!r}. Put spaces around the slot's name.")
        if names and len(word) == 1 and word.isupper():
            self.scope.sources.notes.append(
                f"No slot is named {word}, so in {table} it is a literal word."
            )
        return word

    def generator(self, sides: Iterable[tuple[Part, ...]], source: str) -> Written:
        spaced = tuple(map(self._spaced, sides))
        for side in spaced:
            if not 0 < len(side) <= MAX_SYMBOLS:
                raise InputError(
                    f"{source} has {len(side):,} symbols{' on one side' * (len(spaced) > 1)}, "
                    f"but must have 1 to {MAX_SYMBOLS:,}."
                )
        kinds = set(map(type, chain(*spaced)))
        if Phrase in kinds:
            lengths = tuple(sorted(set(self.section.length or ())))
            grammar, repeats = self.scope.grammar, self.section.repeats
            return Phrased(sharing(spaced), source, grammar, lengths, repeats, self.where)
        if Slot in kinds:
            return Template(cast(tuple[Side, ...], spaced), source, where=self.where)
        return Listed(cast(Sides, spaced), source)

    def _spaced(self, side: tuple[Part, ...]) -> tuple[Part, ...]:
        """Where symbols are written with nothing between them, `0110` is four symbols."""
        separator = self.scope.sources.train.separator
        unspaced = not separator and len(side) == 1 and isinstance(side[0], str)
        return tuple(str(side[0])) if unspaced else side

    def change(self, name: str, rivals: RivalsSection) -> Perturbation:
        if rivals.using is not None and rivals.using not in self.pools:
            raise InputError(
                f"{self.table}.{name}.using is {rivals.using!r}, which is not a pool in [words]. "
                f"{choices(rivals.using, self.pools)}"
            )
        return Perturbation(
            rivals.edits, rivals.swaps, rivals.at, rivals.using, self.section.repeats
        )

    def paired(self, rules: list[Written], foils: list[Written]) -> list[Written]:
        if not foils:
            raise InputError(f"{self.table}.foil is missing.")
        if len(rules) != len(foils) and 1 not in (len(rules), len(foils)):
            raise InputError(
                f"{self.table} has {len(rules):,} rules and {len(foils):,} foils. They pair up in "
                "order, so give as many of each, or one for all."
            )
        count = max(len(rules), len(foils))
        return [
            joined(rule, foil, (rule if len(rules) == count else foil).source)
            for rule, foil in islice(zip(cycle(rules), cycle(foils)), count)
        ]

    def check_keys_used(self, items: Sequence[Written]) -> None:
        """Refuse a slot, a condition or a limit that no template is subject to."""
        used = [slot_names(item) for item in items if not item.listed]
        for name in () if self.scope.shares_slots else self.section.slots:
            if not any(name in names for names in used):
                raise InputError(
                    f"{self.table}.slots.{name} is in no template. Use it, with spaces around its "
                    "name, or remove it."
                )
        for step in self.where:
            if not any(names.issuperset(step.slots) for names in used):
                raise InputError(f"{self.table}.where: no template has the slots of {step.text!r}.")
        given = sorted(self.section.model_fields_set & {"length", "even_lengths", "repeats"})
        if given and not any(isinstance(item, Phrased) for item in items):
            raise InputError(
                f"{self.table}.{given[0]} has no effect here: it applies only where a template "
                f"names a symbol of [grammar] ({', '.join(self.symbols) or 'there is none'})."
            )

    def final(self, key: str, items: Sequence[Written]) -> tuple[Written, ...]:
        """Each generator once, checked, and parted by length if the lengths are to be even."""
        first: dict[object, Written] = {}
        for item in items:
            first.setdefault((item.sides, item.tag), item)
        if repeats := len(items) - len(first):
            self.scope.sources.notes.append(f"{key} repeats {repeats:,} item(s); each counts once.")
        final: list[Written] = []
        for item in first.values():
            if isinstance(item, Phrased):
                item.check()
            even = self.section.even_lengths
            final += item.by_length() if even and isinstance(item, Phrased) else [item]
        return tuple(final)
