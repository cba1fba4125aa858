"""How reliably some rules apply among the training stems that are like a new one.

This is the confidence of Albright & Hayes's (2003) minimal generalisation, worked out for one stem
at a time: the lower confidence limit of the rules' share in their best context. A context is some
segments at an edge and a natural class next to them, or the last vowels. The start and the end of
a word are judged apart, and their confidences are multiplied.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import and_

from wuglab.core.records import Word
from wuglab.learners.morphology.grammar.edges import PREFIX, SUFFIX
from wuglab.learners.morphology.grammar.rules import INSIDE, GrammarRule
from wuglab.learners.morphology.schemas import Condition, Slot
from wuglab.learners.morphology.training_data import TrainingData

_DEPTH = 6
_CONFIDENCE = 0.75


class Islands:
    """A list's islands of reliability."""

    def __init__(self, training: TrainingData, rules: Sequence[GrammarRule]) -> None:
        self._index, self._classes = training.index, list(training.classes.values())
        taken: list[list[GrammarRule]] = [[] for _ in training.words]
        for rule in rules:
            for number in rule.members:
                taken[number].append(rule)
        followers = defaultdict(list)
        for number, (word, own) in enumerate(zip(training.words, taken, strict=True)):
            for side in (SUFFIX, PREFIX):
                followers[word.tag, side, _pattern(own, side)].append(number)
        self._followers = {key: self._index.as_bits(words) for key, words in followers.items()}
        self._by_class: dict[tuple[int, str], set[int]] = {}

    def confidences(
        self, word: Word, derivations: Iterable[Sequence[GrammarRule]]
    ) -> Iterator[float]:
        """For each of some ways to inflect a word, from 0 to 1."""
        tagged = self._index.meeting([Condition.equal("tag", word.tag)])
        contexts = cache(lambda side: {tagged & words for words in self._contexts(word, side)})

        def confidence(rules: Sequence[GrammarRule], side: int) -> float:
            followers = self._followers.get((word.tag, side, _pattern(rules, side)), 0)
            if followers in (0, tagged):
                return (
                    float(bool(followers))
                    if side == PREFIX
                    else _lower_limit(*[followers.bit_count()] * 2)
                )
            # A stem change's scope may depend on the affix, which is still to be chosen.
            own = (
                r.scope if r.is_affix else self._index.meeting(r.schema)
                for r in rules
                if _side(r) == side == SUFFIX
            )
            scope = followers | reduce(and_, own, tagged)
            counts = {
                ((followers & c).bit_count(), (scope & c).bit_count()) for c in contexts(side)
            }
            return max(_lower_limit(*count) for count in counts)

        return (confidence(rules, SUFFIX) * confidence(rules, PREFIX) for rules in derivations)

    def _contexts(self, word: Word, side: int) -> Iterator[int]:
        """The sets of training words that are like the word in some way."""
        index, alike = self._index, self._index.everything

        def sharing(slot: Slot) -> int:
            return index.meeting(Condition.equal(slot, v) for v in index.values(word, slot))

        yield alike
        for depth in range(min(_DEPTH, len(word.stem))):
            place = -1 - depth if side == SUFFIX else depth
            yield from (alike & words for words in self._in_classes(place, word.stem[place]))
            if not (alike := alike & sharing(place)):
                break
            yield alike
        if side == SUFFIX:
            yield from (sharing("last vowel"), sharing("last vowels"))

    def _in_classes(self, place: int, segment: str) -> set[int]:
        """For each narrowest class of this segment and another, the words with a member there."""
        if (place, segment) not in self._by_class:
            own = [members for members in self._classes if segment in members]
            shared = ([m for m in own if other in m] for other in self._index.groups("segment"))
            classes = {frozenset.intersection(*both) for both in shared if both}
            self._by_class[place, segment] = {
                self._index.meeting([Condition(place, c)]) for c in classes
            }
        return self._by_class[place, segment]


def _side(rule: GrammarRule) -> int:
    """An infix counts as a prefix, as it often is one that follows a particle."""
    return PREFIX if rule.side == PREFIX or (rule.side == INSIDE and not rule.old) else SUFFIX


def _pattern(rules: Sequence[GrammarRule], side: int) -> frozenset[Hashable]:
    return frozenset((r.old, r.steps) for r in rules if _side(r) == side and (r.old or r.steps))


@cache
def _lower_limit(hits: int, scope: int) -> float:
    """Albright & Hayes's lower confidence limit on hits / scope; near 0 for a single hit."""
    from scipy.special import stdtrit

    if hits < 2:
        return hits / (2 * scope + 4)
    share = (hits + 0.5) / (scope + 1)
    return max(
        0.0, share - float(stdtrit(scope - 1, _CONFIDENCE)) * math.sqrt(share * (1 - share) / scope)
    )
