"""Changes: what turns a stem into its form, stated so that it applies to other stems too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from wuglab.core.records import Lexicon, Symbols, Word
from wuglab.core.segments import split_marks

Swap = tuple[Symbols, Symbols]
NO_SWAP: Swap = ((), ())
REPEAT = "\0"
"""The first character of a placeholder for repeated segments. No user's text contains it."""
_SHORT_LIST = 100


class Edit(NamedTuple):
    """A change inside the stem."""

    old: Symbols
    new: Symbols
    gap: int = 0
    """The segments between it and the edge or the edit before; 0 for the nearest `old`."""


class Change(NamedTuple):
    """Swap the stem's beginning and ending, edit what is left, and repeat an edge of it."""

    ending: Swap = NO_SWAP
    beginning: Swap = NO_SWAP
    inner: tuple[Edit, ...] = ()
    """Edits, found one after another from the end of the stem."""
    from_start: bool = False
    """Whether they are found from its start instead."""
    repeat: int = 0
    """How many last segments to say twice or, if negative, how many first ones."""
    whole: bool = False
    """Whether `ending` replaces a whole word, and so applies to no other."""

    def apply(self, stem: Symbols) -> Symbols | None:
        """The form, or None if the stem lacks something that the change needs."""
        (old_start, new_start), (old_end, new_end) = self.beginning, self.ending
        if self.whole:
            return new_end if stem == old_end else None
        stop = len(stem) - len(old_end)
        if stop <= len(old_start) or stem[stop:] != old_end or stem[: len(old_start)] != old_start:
            return None
        core: Symbols | None = stem[len(old_start) : stop]
        if core and self.inner:
            core = _edited(core, self.inner, 1 if self.from_start else -1)
        if core is None or abs(self.repeat) > len(core):
            return None
        if self.repeat:
            core = core + core[-self.repeat :] if self.repeat > 0 else core[: -self.repeat] + core
        return new_start + core + new_end

    def outline(self, form: Symbols) -> Symbols:
        """A form that this change made, with one `REPEAT` sign for several repeated segments."""
        if abs(self.repeat) < 2:
            return form
        start = (
            len(form) - len(self.ending[1]) - self.repeat
            if self.repeat > 0
            else len(self.beginning[1])
        )
        return (*form[:start], f"{REPEAT}{self.repeat}", *form[start + abs(self.repeat) :])

    def text(self, separator: str = "") -> str:
        """Such as `+d`, `ge+, +t`, `-y → -ied`, `ɪ → ʌ` or, for no change, `∅`."""

        def spell(segments: Symbols) -> str:
            return separator.join(segments) or "∅"

        if self.whole:
            return " → ".join(map(spell, self.ending))
        parts = []
        old, new = self.beginning
        if old or new:
            parts.append(
                f"{spell(old)}- → {spell(new)}{'-' * bool(new)}" if old else f"{spell(new)}+"
            )
        for old, new, gap in self.inner if self.from_start else reversed(self.inner):
            where = f" ({gap} from the {'left' if self.from_start else 'right'})" if gap else ""
            first = "first " if self.from_start and not gap else ""
            parts.append(f"{first}{spell(old)} → {spell(new)}{where}")
        if self.repeat:
            parts.append(f"repeat {'last' if self.repeat > 0 else 'first'} {abs(self.repeat)}")
        old, new = self.ending
        if old or new:
            parts.append(
                f"-{spell(old)} → {'-' * bool(new)}{spell(new)}" if old else f"+{spell(new)}"
            )
        return ", ".join(parts) or "∅"


def _edited(core: Symbols, edits: tuple[Edit, ...], direction: int) -> Symbols | None:
    """Make the edits in turn, reading backwards if the direction is -1."""
    rest, done = core[::direction], list[str]()
    for old, new, gap in edits:
        old = old[::direction]
        for start in (gap,) if gap else range(1, len(rest)):
            if start + len(old) <= len(rest) and rest[start : start + len(old)] == old:
                done += rest[:start] + new[::direction]
                rest = rest[start + len(old) :]
                break
        else:
            return None
    return (*done, *rest)[::direction]


def split_words(words: Sequence[Word], lexicon: Lexicon) -> list[Word]:
    """The words with each combining mark as a segment, so that a change can edit it alone."""
    parts = (part for word in words for part in (word.stem, word.form or ()))
    if all(word.form for word in words) and all(len(s) == 1 for s in {*chain.from_iterable(parts)}):
        return list(words)
    return [
        Word(split_marks(stem, lexicon), split_marks(form or (), lexicon), tag, frequency)
        for stem, form, tag, frequency in words
    ]


def find_changes(words: Sequence[Word]) -> list[Change]:
    """One change for each word: of those that make its form, the one that most words share."""
    pairs = tuple((word.stem, word.form or ()) for word in words)
    return list((_changes if len(pairs) <= _SHORT_LIST else _changes.__wrapped__)(pairs))


@lru_cache(maxsize=4096)
def _changes(pairs: Sequence[tuple[Symbols, Symbols]]) -> list[Change]:
    """Cached for short lists, since `compare` gives each participant's to several learners."""
    from wuglab.learners.morphology.alignment import align

    aligned = zip(pairs, align(pairs) if pairs else (), strict=True)
    return most_shared([list(_readings(*pair, spans)) for pair, spans in aligned])


def change_between(stem: Symbols, form: Symbols) -> Change:
    """A change that makes one form, found without regard to any other word."""
    blocks = SequenceMatcher(None, stem, form, autojunk=False).get_opcodes()
    spans = [(start, stop, form[i:j]) for kind, start, stop, i, j in blocks if kind != "equal"]
    return next(_readings(stem, form, spans))


def most_shared(readings: Sequence[Sequence[Change]]) -> list[Change]:
    """From each word's readings, the one that fits the most words; the first, in a tie."""
    support = Counter(change for changes in readings for change in set(changes))
    return [max(changes, key=support.__getitem__) for changes in readings]


def reduplications(change: Change, stem: Symbols, form: Symbols) -> Iterator[Change]:
    """Readings of a change in which an added affix begins with a copy of the stem's edge."""
    (old_start, prefix), (old_end, suffix) = change.beginning, change.ending
    stop = len(form) - len(suffix)
    if not old_end:
        for n in range(min(len(suffix), len(stem), stop), 0, -1):
            if form[stop - n : stop] == suffix[:n]:
                yield change._replace(repeat=n, ending=((), suffix[n:]))
    if not old_start:
        for n in range(min(len(prefix), len(stem)), 0, -1):
            if form[len(prefix) : len(prefix) + n] == prefix[-n:]:
                yield change._replace(repeat=-n, beginning=((), prefix[:-n]))


def _readings(
    stem: Symbols, form: Symbols, spans: Sequence[tuple[int, int, Symbols]]
) -> Iterator[Change]:
    if spans and spans[0][:2] == (0, len(stem)):
        yield Change((stem, form), whole=True)
        return
    inner, start, stop = list(spans), 0, len(stem)
    beginning = ending = NO_SWAP
    if inner and inner[-1][1] == stop:
        stop, _, new = inner.pop()
        ending = stem[stop:], new
    if inner and inner[0][0] == 0:
        _, start, new = inner.pop(0)
        beginning = stem[:start], new
    plain = Change(ending, beginning)
    if not inner:
        yield plain
        yield from (c for c in reduplications(plain, stem, form) if c.apply(stem) == form)
        return
    edges = [start, *(edge for span in inner for edge in span[:2]), stop]
    gaps = [right - left for left, right in zip(edges[::2], edges[1::2], strict=True)]
    for by_search in (True, False):
        for from_start in (False, True):
            edits = [
                Edit(stem[left:right], new, 0 if by_search and right > left else gap)
                for (left, right, new), gap in zip(inner, gaps[not from_start :], strict=False)
            ]
            order = edits if from_start else edits[::-1]
            change = plain._replace(inner=tuple(order), from_start=from_start)
            if change.apply(stem) == form:
                yield change
