"""The contexts that a rule may have: endings, natural classes, and the tier of vowels."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wuglab.core.records import Lexicon, Symbols, Word
from wuglab.learners.morphology.schemas import EDGE, Condition, Index, Schema, Slot
from wuglab.learners.morphology.sounds import find_vowels, natural_classes

Ints = NDArray[np.int64]
Key = TypeVar("Key", bound=Hashable)

LONGEST_ENDING = 5
NO_CONTEXT = 0
_SLOT_NAMES = {
    "last vowel": "last vowel",
    "last vowels": "last two vowels",
    "syllables": "syllables:",
}


class Contexts:
    """Numbers every context of some words, the simplest first.

    `table` has a row for each word and a column for each kind of context. It holds the number of
    the word's context of that kind, or `NO_CONTEXT`.
    """

    def __init__(self, words: Sequence[Word], lexicon: Lexicon) -> None:
        stems = [word.stem for word in words]
        vowels = find_vowels(stems, lexicon)
        self._classes = natural_classes(lexicon.features, {s for w in stems for s in w}, vowels)
        self._index = Index(words, vowels)
        self._rows = {stem: row for row, stem in enumerate(stems)}
        self._makers: list[Callable[[], Schema]] = [tuple]
        self._starts: list[int] = []
        self._columns: list[Sequence[int] | Ints] = []

        def endings(length: int) -> list[Symbols]:
            return [stem[-length:] if len(stem) >= length else () for stem in stems]

        slot = self._index.column
        last_vowels = slot("last vowel")
        self._add(endings(1), _ending)
        self._add_classes(-1, slot(-1), [()] * len(stems))
        self._add(last_vowels, partial(_equal, "last vowel"))
        self._add_classes("last vowel", last_vowels, [()] * len(stems))
        self._add(endings(2), _ending)
        self._add_classes(-2, slot(-2), endings(1))
        self._add(slot("syllables"), partial(_equal, "syllables"))
        self._add(
            [v if " " in v else EDGE for v in slot("last vowels")], partial(_equal, "last vowels")
        )
        for length in range(3, LONGEST_ENDING + 1):
            self._add(endings(length), _ending)
        self.table: Ints = np.ascontiguousarray(np.array(self._columns, np.int64).T)
        self.count = len(self._makers)
        del self._columns

    def among(self, words: Sequence[Word]) -> "Contexts":
        """The same contexts for some of the words, which is quicker than finding them again."""
        some = copy.copy(self)
        some.table = self.table[[self._rows[word.stem] for word in words]]
        some._index = Index(words, self._index.vowels)
        return some

    def column(self, number: int) -> int:
        return bisect_right(self._starts, number) - 1

    def schema(self, number: int) -> Schema:
        return self._makers[number]()

    def meets(self, word: Word, schema: Schema) -> bool:
        """Whether a word, which need not be in the list, is in a context."""
        return all(not c.values.isdisjoint(self._index.values(word, c.slot)) for c in schema)

    def has_any(self, schema: Schema, members: Sequence[int]) -> bool:
        """Whether any of some words of the list is in a context."""
        return bool(members and self._index.meeting(schema) & self._index.as_bits(members))

    def _add(self, keys: Iterable[Hashable], maker: Callable[..., Schema]) -> None:
        """A column with a context for each distinct key. An empty key is none."""
        numbers: dict[Hashable, int] = {(): NO_CONTEXT, EDGE: NO_CONTEXT}
        self._starts.append(len(self._makers))
        start = len(self._makers) - len(numbers)
        self._columns.append([numbers.setdefault(key, start + len(numbers)) for key in keys])
        self._makers += [partial(maker, key) for key in list(numbers)[2:]]

    def _add_classes(self, slot: Slot, segments: list[str], endings: list[Symbols]) -> None:
        """A column for each class in a slot, with a context for each ending that comes after."""
        segment_codes, codes = _coded(segments)
        ending_codes, after = _coded(endings)
        for name, members in self._classes.items():
            self._starts.append(len(self._makers))
            within = np.array([segment in members for segment in segment_codes])[codes]
            self._columns.append(np.where(within, after + len(self._makers), NO_CONTEXT))
            condition = Condition(slot, members, name)
            self._makers += [partial(_ending, ending, condition) for ending in ending_codes]


def _coded(keys: Iterable[Key]) -> tuple[list[Key], Ints]:
    numbers: dict[Key, int] = {}
    codes = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return list(numbers), codes


def _ending(ending: Symbols, *before: Condition) -> Schema:
    return (*before, *(Condition.equal(n, s) for n, s in enumerate(ending, -len(ending))))


def _equal(slot: Slot, value: str) -> Schema:
    return (Condition.equal(slot, value),)


def context_text(schemas: Sequence[Schema], separator: str) -> str:
    """Alternative contexts, such as `ends in -t, -d` or `ends in [-voice] or last vowel a`."""
    lists: dict[str, list[str]] = {}
    for schema in schemas:
        *first, (kind, value) = _phrases(schema, separator)
        lead = " and ".join([*(" ".join(phrase) for phrase in first), kind])
        lists.setdefault(lead, []).append(value)
    return " or ".join(f"{lead} {', '.join(values)}" for lead, values in lists.items())


def _phrases(schema: Schema, separator: str) -> list[tuple[str, str]]:
    slots: dict[Slot, list[Condition]] = {}
    for condition in dict.fromkeys(schema):
        slots.setdefault(condition.slot, []).append(condition)

    def shown(slot: Slot) -> str:
        segments = [min(c.values) for c in slots[slot] if not c.name]
        return segments[0] if segments else f"[{', '.join(c.name for c in slots[slot])}]"

    if -1 in slots and "last vowel" in slots and shown(-1) == shown("last vowel"):
        del slots["last vowel"]
    phrases = [(_SLOT_NAMES[slot], shown(slot)) for slot in slots if isinstance(slot, str)]
    if places := sorted(slot for slot in slots if isinstance(slot, int)):
        ending = separator.join(map(shown, places))
        phrases.append(("ends in", ending if ending.startswith("[") else f"-{ending}"))
    return phrases
