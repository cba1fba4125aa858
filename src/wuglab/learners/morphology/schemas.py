"""Schemas: conditions on a stem and its tag, and the words that meet them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wuglab.core.records import Word
from wuglab.core.tags import tag_features
from wuglab.learners.morphology.changes import Change

Slot = int | Literal["last vowel", "last vowels", "syllables", "segment", "tag", "feature"]
"""What a condition looks at. An integer is an index into the stem, so -1 is its last segment."""

EDGE = ""
"""What stands at an index beyond the stem."""


class Condition(NamedTuple):
    """A test that a slot holds one of some values. A natural class has several, and a name."""

    slot: Slot
    values: frozenset[str]
    name: str = ""

    @classmethod
    def equal(cls, slot: Slot, value: str) -> "Condition":
        return cls(slot, frozenset([value]))

    @property
    def is_about_tag(self) -> bool:
        return self.slot in ("tag", "feature")


Schema = tuple[Condition, ...]


class Index:
    """Finds the words of a list that meet conditions. A set of words is the bits of an integer."""

    def __init__(self, words: Sequence[Word], vowels: set[str]) -> None:
        self.words, self.vowels = words, vowels
        self.everything = (1 << len(words)) - 1
        self._groups: dict[Slot, dict[str, list[int]]] = {}
        self._columns: dict[Slot, list[str]] = {}
        self._meeting: dict[Condition, int] = {}

    def column(self, slot: Slot) -> list[str]:
        """Each word's value in a slot that holds just one."""
        if slot not in self._columns:
            self._columns[slot] = _column(self.words, slot, self.vowels)
        return self._columns[slot]

    def groups(self, slot: Slot) -> Mapping[str, list[int]]:
        """The words that have each value in a slot."""
        if slot not in self._groups:
            groups = defaultdict(list)
            if slot in ("feature", "segment"):
                for number, word in enumerate(self.words):
                    for value in self.values(word, slot):
                        groups[value].append(number)
            else:
                for number, value in enumerate(self.column(slot)):
                    groups[value].append(number)
            self._groups[slot] = dict(groups)
        return self._groups[slot]

    def meeting(self, conditions: Iterable[Condition]) -> int:
        """The words that meet every condition."""
        words = self.everything
        for condition in conditions:
            if condition not in self._meeting:
                groups = self.groups(condition.slot)
                if len(condition.values) == 1:
                    found = self.as_bits(groups.get(min(condition.values), ()))
                else:
                    alone = (Condition.equal(condition.slot, value) for value in condition.values)
                    found = reduce(or_, (self.meeting([each]) for each in alone), 0)
                self._meeting[condition] = found
            words &= self._meeting[condition]
        return words

    def as_bits(self, numbers: Sequence[int] | NDArray[np.intp]) -> int:
        """The set of the words at some places in the list."""
        flags = np.zeros(len(self.words), bool)
        flags[np.asarray(numbers, np.intp)] = True
        return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")

    def as_array(self, words: int) -> NDArray[np.uint64]:
        """A set of words in blocks of 64 bits."""
        return np.frombuffer(words.to_bytes(8 * (len(self.words) // 64 + 1), "little"), np.uint64)

    def flags(self, words: int) -> bytes:
        """For each place in the list, whether a set has that word."""
        return np.unpackbits(self.as_array(words).view(np.uint8), bitorder="little").tobytes()

    def numbers(self, words: int) -> NDArray[np.intp]:
        """The places in the list of a set of words."""
        return np.frombuffer(self.flags(words), bool).nonzero()[0]

    def values(self, word: Word, slot: Slot) -> Iterable[str]:
        """What a word, which need not be in the list, has in a slot."""
        if slot == "feature":
            return _features(word.tag)
        return dict.fromkeys(word.stem) if slot == "segment" else _column([word], slot, self.vowels)


_features = lru_cache(maxsize=4096)(tag_features)


def _column(words: Sequence[Word], slot: Slot, vowels: set[str]) -> list[str]:
    stems, is_vowel = (word.stem for word in words), vowels.__contains__
    match slot:
        case int():
            shortest = -slot if slot < 0 else slot + 1
            return [stem[slot] if len(stem) >= shortest else EDGE for stem in stems]
        case "last vowel":
            return [next(filter(is_vowel, reversed(stem)), EDGE) for stem in stems]
        case "last vowels":
            return [" ".join([*filter(is_vowel, stem)][-2:]) for stem in stems]
        case "syllables":
            # A run of vowels starts wherever a 1 follows a 0.
            shapes = (b"\0" + bytes(map(is_vowel, stem)) for stem in stems)
            return [str(shape.count(b"\0\1")) for shape in shapes]
        case _:
            return [word.tag for word in words]


def needs(change: Change) -> Iterator[Condition]:
    """What a stem must have for a change to apply, leaving aside the places of inner edits."""
    (beginning, _), (ending, _) = change.beginning, change.ending
    yield from (Condition.equal(n, s) for n, s in enumerate(beginning))
    yield from (Condition.equal(n, s) for n, s in enumerate(ending, -len(ending)))
    yield from (Condition.equal("segment", s) for edit in change.inner for s in edit.old)
    if change.whole:
        yield Condition.equal(len(ending), EDGE)


def schema_text(schema: Schema, separator: str) -> str:
    """As in Table 3 of the paper: `___t`, `___[-voice]`, `#b___a·` or `___, N;PL`."""
    slots: dict[Slot, list[Condition]] = defaultdict(list)
    for condition in schema:
        slots[condition.slot].append(condition)

    def shown(slot: Slot) -> str:
        single = [min(c.values) or "#" for c in slots.get(slot, ()) if not c.name]
        classes = ", ".join(c.name for c in slots.get(slot, ()))
        return single[0] if single else f"[{classes}]" if classes else "·"

    places = [slot for slot in slots if isinstance(slot, int)]
    start = [shown(n) for n in range(max(places, default=-1) + 1)]
    end = [shown(n) for n in range(min(places, default=0), 0)]
    while end[:2] == ["#", "#"]:
        del end[0]
    parts = [separator.join([*(["#", *start] if start else []), "___", *end])]
    if "last vowel" in slots:
        parts.append(f"last vowel {shown('last vowel')}")
    if "syllables" in slots:
        parts.append(f"{shown('syllables')}-syllable")
    tags = slots.get("tag") or slots.get("feature", [])
    parts.append(";".join(min(condition.values) for condition in tags))
    return ", ".join(filter(None, parts))
