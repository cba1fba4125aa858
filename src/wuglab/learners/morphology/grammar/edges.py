"""A word in three parts: what happens at each edge of its stem, and inside it.

Both edges are read outward from the stem, so a prefix is a suffix of the word spelt backwards.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from wuglab.core.records import Symbols, Word
from wuglab.learners.morphology.changes import REPEAT, Change
from wuglab.learners.morphology.schemas import EDGE

REMOVE, VARY = "\1", "\2"
"""The first characters of steps that remove a segment, and that add one of an alternation's."""
SUFFIX, PREFIX = 1, -1
"""The sides of a word, as the strides by which they are read."""
_CITATION_ENDINGS, _LONGEST_MORPH = 8, 14


class Edge(NamedTuple):
    """A form, read towards one of its ends, and the steps that made that end from the stem's."""

    text: Symbols
    kept: int
    """Where the stem ends in the text."""
    removed: Symbols = ()
    """The outermost first."""
    repeated: int = 0

    def steps(self, text: Symbols | None = None) -> Symbols:
        """Each removal, the repetition and each added segment, the last as `text` has them."""
        repetition = (f"{REPEAT}{self.repeated}",) if self.repeated else ()
        added = (text or self.text)[self.kept + self.repeated :]
        return (*[REMOVE + segment for segment in self.removed], *repetition, *added)

    def around(self, start: int, stop: int) -> tuple[str, str]:
        """The segments of the form before and after some steps."""
        text, before, after = self.text, self._place(start), self._place(stop)
        return text[before - 1] if before else EDGE, text[after] if after < len(text) else EDGE

    def around_affixes(self) -> tuple[str, str]:
        """The segments of the form before and after the place where its affixes start."""
        start = len(self.removed) + bool(self.repeated)
        return self.around(start, start)

    def _place(self, step: int) -> int:
        done = max(0, step - len(self.removed))
        return self.kept + done + (self.repeated - 1 if done and self.repeated else 0)


class Mutation(NamedTuple):
    """A change inside the stem, and the segments of the form on either side of it."""

    old: Symbols
    new: Symbols
    around: tuple[str, str]


class Parts(NamedTuple):
    edges: dict[int, Edge]
    mutations: list[Mutation]


def is_added(step: str) -> bool:
    return step[0] not in (REMOVE, REPEAT)


def listed(segments: Iterable[str]) -> str:
    """Segments as a rule prints them. `#` is the edge of the word."""
    return ", ".join(sorted(segment.replace(" ", "a space") or "#" for segment in segments))


def parts_of(words: Sequence[Word], changes: Sequence[Change], vowels: set[str]) -> list[Parts]:
    """Each word's parts. An insertion that mostly has one neighbour counts as a change of that."""
    changes = _without_citation_endings(words, changes, vowels)
    spans = [_inner_spans(word.stem, change) for word, change in zip(words, changes, strict=True)]
    readings = [
        [_readings(word.stem, *span, vowels) for span in own]
        for word, own in zip(words, spans, strict=True)
    ]
    shared = Counter(each[:2] for word in readings for options in word for each in options)

    def support(mutation: Mutation) -> float:
        return shared[mutation[:2]] * (1 if mutation.old else 0.5)

    return [
        _parts(word, change, [max(each, key=support) for each in own])
        for word, change, own in zip(words, changes, readings, strict=True)
    ]


def _without_citation_endings(
    words: Sequence[Word], changes: Sequence[Change], vowels: set[str]
) -> list[Change]:
    """Treat an ending that many stems lose as lost whole, even where an affix restores part of it.

    Turkish *yapmak* gives *yapmadı* by losing *-mak* like any verb, and not only *-k*. Endings
    that differ only in their vowels count as one.
    """

    @cache
    def frame(segments: Symbols) -> Symbols:
        return tuple(VARY if segment in vowels else segment for segment in segments)

    lost = Counter(frame(c.ending[0]) for c in changes if len(c.ending[0]) > 2 and not c.whole)
    endings = [
        old
        for old, count in lost.most_common(_CITATION_ENDINGS)
        if count >= max(5, sum(frame(word.stem[-len(old) :]) == old for word in words) / 4)
    ]

    def without(word: Word, change: Change) -> Change:
        stem, form = word.stem, word.form or ()
        for kept in (len(stem) - len(old) for old in endings if frame(stem[-len(old) :]) == old):
            if kept and form[:kept] == stem[:kept] and form[: len(stem)] != stem:
                return Change((stem[kept:], form[kept:]))
        return change

    return list(map(without, words, changes))


def _parts(word: Word, change: Change, mutations: list[Mutation]) -> Parts:
    form, edges = word.form or (), {}
    for side, (old, new) in ((SUFFIX, change.ending), (PREFIX, change.beginning)):
        repeated = max(0, side * change.repeat)
        edges[side] = Edge(form[::side], len(form) - len(new) - repeated, old[::-side], repeated)
    return Parts(edges, mutations)


def _inner_spans(stem: Symbols, change: Change) -> list[tuple[int, int, Symbols]]:
    """Where in the stem each of a change's edits falls, and what it writes there."""
    first, last = len(change.beginning[0]), len(stem) - len(change.ending[0])
    spans, side = [], 1 if change.from_start else -1
    core, done = stem[first:last][::side], 0
    for old, new, gap in change.inner:
        places = (done + gap,) if gap else range(done + 1, len(core))
        start = next(at for at in places if core[at : at + len(old)] == old[::side])
        done = start + len(old)
        spans.append(
            (first + start, first + done, new) if side > 0 else (last - done, last - start, new)
        )
    return spans


def _readings(
    stem: Symbols, start: int, stop: int, new: Symbols, vowels: set[str]
) -> list[Mutation]:
    def mutation(left: int, right: int) -> Mutation:
        written = stem[left:start] + new + stem[stop:right]
        return Mutation(stem[left:right], written, ((EDGE, *stem)[left], (*stem, EDGE)[right]))

    if start < stop:
        return [mutation(start, stop)]
    options = [mutation(start, stop + 1), mutation(start - 1, stop)]
    alike = [each for each in options if each.old and (each.old[0] in vowels) == (new[0] in vowels)]
    return [*alike, mutation(start, stop)]


def possible_morphs(abstract: Symbols, spelt: Symbols) -> list[tuple[Symbols, int]]:
    """An edge's possible morphs and their starts. Only an affix may have alternations."""
    return [
        (steps, start)
        for start, stop in _morph_spans(spelt)
        for steps in dict.fromkeys(
            each[start:stop] for each in ((abstract, spelt) if is_added(spelt[start]) else (spelt,))
        )
    ]


def _morph_spans(steps: Symbols) -> Iterator[tuple[int, int]]:
    """Where a morph may lie.

    One that removes segments adds at most as many, and a repetition is a morph of its own.
    """
    first_added = sum(not is_added(step) for step in steps)
    for start, step in enumerate(steps):
        end = start + 1 if step[0] == REPEAT else min(len(steps), start + _LONGEST_MORPH)
        for stop in range(start + 1, end + 1):
            if steps[stop - 1][0] == REPEAT != step[0]:
                break
            if start < first_added and stop - first_added > first_added - start:
                break
            if steps[start:stop] != (" ",):
                yield start, stop
