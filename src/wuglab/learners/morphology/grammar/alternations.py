"""Segments of affixes that stand for one another, each where the stem calls for it.

Two segments alternate if they fill the same places in affixes, and the nearest segment on a tier
says which one it will be. The tier is all segments, or the vowels without the neutral ones,
much as in Belth's (2024) learner, which also takes the unhelpful segments off a tier.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from wuglab.core.records import Symbols
from wuglab.learners.morphology.grammar.edges import VARY, Edge, listed
from wuglab.learners.morphology.schemas import EDGE
from wuglab.learners.morphology.training_data import TrainingData

_LEAST_USES, _AMPLE_USES = 5, 20
_LEAST_SHARE = {True: 0.03, False: 0.1}
"""For vowels and for consonants: a member's share of both, unless it has ample uses."""
_LEAST_WORDS = 0.06
"""The uses of both, for each word of the list."""
_LEAST_OVERLAP = 0.4
"""Of two segments' distributions over the places in affixes."""
_MOST_ERRORS = {True: 0.35, False: 0.2}
"""For vowels and for consonants, as a share of the errors of always guessing the same."""
_SAMPLE = 2000
"""The search reads at most so many words, evenly spaced."""

Use = tuple[Symbols, int]
"""A text, and the place of an affix's segment in it."""


class Alternation(NamedTuple):
    """The member that follows each segment of a tier."""

    name: str
    members: frozenset[str]
    tier: frozenset[str] | None
    """None for all segments."""
    after: Mapping[str, str]
    elsewhere: str
    right: int = 0
    uses: int = 0
    """In the whole list: the members in affixes that it predicts, and all of them."""

    def realised(self, text: Sequence[str], place: int) -> str:
        return self.after.get(_context(text, place, self.tier), self.elsewhere)

    def text(self, where: str, training: TrainingData) -> str:
        """Such as `A → e after e, i; a elsewhere, on the tier of vowels`."""
        names = {members: f"[{name}]" for name, members in training.classes.items()}
        cases = [
            f"{member} {where} {names.get(frozenset(own)) or listed(own)}"
            for member, own in _contexts_of(self.after).items()
            if member != self.elsewhere
        ]
        text = f"{self.name} → {'; '.join([*cases, self.elsewhere])} elsewhere"
        if self.tier is None:
            return text
        skipped = listed(training.vowels - self.tier)
        return f"{text}, on the tier of vowels" + (f" other than {skipped}" if skipped else "")

    def by_classes(self, classes: Iterable[frozenset[str]]) -> "Alternation":
        """With each member's contexts widened to the least natural class that holds no others."""
        after, ordered = dict(self.after), sorted(classes, key=len)
        for member, own in _contexts_of(self.after).items():
            others = after.keys() - own
            fitting = (each for each in ordered if own <= each and each.isdisjoint(others))
            if member != self.elsewhere and len(own) > 2:
                after |= dict.fromkeys(next(fitting, ()), member)
        return self._replace(after=after)


def _contexts_of(after: Mapping[str, str]) -> dict[str, set[str]]:
    contexts = defaultdict(set)
    for segment, member in sorted(after.items()):
        contexts[member].add(segment)
    return contexts


def abstracted(text: Symbols, alternations: Sequence[Alternation]) -> Symbols:
    """The text with each segment that an alternation gives replaced by the alternation."""
    steps = list(text)
    for alternation in alternations:
        for place, segment in enumerate(text):
            if segment in alternation.members and alternation.realised(text, place) == segment:
                steps[place] = VARY + alternation.name
    return tuple(steps)


def find_alternations(
    edges: Sequence[Edge], training: TrainingData, taken: set[str]
) -> list[Alternation]:
    """Merge sets of segments, those that share most places first. No name is one of the `taken`."""
    sample = list(zip(edges, training.words, strict=True))[:: 1 + len(edges) // _SAMPLE]
    uses: dict[frozenset[str], list[Use]] = defaultdict(list)
    frames: dict[frozenset[str], Counter[Symbols]] = defaultdict(Counter)
    for edge, word in sample:
        for place, frame in _frames(edge, word.tag, training.vowels):
            uses[segment := frozenset([edge.text[place]])].append((edge.text, place))
            frames[segment][frame] += 1
    found: dict[frozenset[str], Alternation] = {}
    tried: set[frozenset[str]] = set()
    while pairs := [
        pair for pair in _alike(frames, training.vowels) if pair[1] | pair[2] not in tried
    ]:
        _, one, other = max(pairs, key=lambda pair: (pair[0], sorted(pair[1] | pair[2])))
        tried.add(both := one | other)
        joint = uses[one] + uses[other]
        is_common = len(joint) >= _LEAST_WORDS * len(sample)
        if is_common and (alternation := _predicted(joint, uses[one], training.vowels)):
            found = {key: each for key, each in found.items() if not key & both}
            found[both] = alternation.by_classes(training.classes.values())
            uses[both], frames[both] = joint, frames.pop(one) + frames.pop(other)
    named = []
    for members in sorted(found, key=lambda members: -len(uses[members])):
        alternation = _counted(found[members], edges, training.vowels)
        capital = alternation.name.upper()
        name = "{" + "/".join(sorted(members)) + "}" if capital in taken else capital
        taken.add(name)
        named.append(alternation._replace(name=name))
    return named


def _counted(alternation: Alternation, edges: Sequence[Edge], vowels: set[str]) -> Alternation:
    """With its record on every word, and not only on those that the search read."""
    hits = [
        alternation.realised(edge.text, place) == edge.text[place]
        for edge in edges
        if not alternation.members.isdisjoint(edge.text[edge.kept :])
        for place, _ in _frames(edge, "", vowels)
        if edge.text[place] in alternation.members
    ]
    return alternation._replace(right=sum(hits), uses=len(hits))


def _frames(edge: Edge, tag: str, vowels: set[str]) -> Iterator[tuple[int, Symbols]]:
    """Each place in an edge's affixes, and what a segment must share with it to stand for it.

    For a vowel that is the consonants beside it. Any two consonants may lie between vowels, so for
    a consonant it is the tag and the whole affix. One that follows the affix's own vowel is left
    out, as it owes nothing to the stem.
    """
    start = edge.kept + edge.repeated
    added = edge.text[start:]
    shape = (EDGE, *(VARY if segment in vowels else segment for segment in added), EDGE)
    for at, segment in enumerate(added):
        if segment in vowels:
            yield start + at, (shape[at], shape[at + 2])
        elif shape[at] != VARY:
            yield start + at, (tag, *added[:at], "", *shape[at + 2 :])


def _alike(
    frames: Mapping[frozenset[str], Counter[Symbols]], vowels: set[str]
) -> Iterator[tuple[float, frozenset[str], frozenset[str]]]:
    common = {key: own for key, own in frames.items() if own.total() >= _LEAST_USES}
    for (one, ours), (other, theirs) in combinations(common.items(), 2):
        if (one <= vowels) == (other <= vowels):
            a, b, shared = ours.total(), theirs.total(), ours.keys() & theirs.keys()
            if one <= vowels:
                overlap = sum(min(ours[key] / a, theirs[key] / b) for key in shared)
            else:
                rarer = ours if a < b else theirs
                overlap = 2 * sum(rarer[key] for key in shared) / min(a, b)
            enough = min(_AMPLE_USES, _LEAST_SHARE[one <= vowels] * (a + b))
            if overlap >= _LEAST_OVERLAP and min(a, b) >= enough:
                yield overlap, one, other


def _predicted(uses: Sequence[Use], first: Sequence[Use], vowels: set[str]) -> Alternation | None:
    """The alternation on the best tier, unless even that predicts the members poorly."""
    members = Counter(text[place] for text, place in uses)
    tier = frozenset(vowels)
    errors: dict[frozenset[str] | None, float] = {None: _errors(uses, None)}
    errors[tier] = _errors(uses, tier) if members.keys() <= vowels else math.inf
    # Only a vowel after which the members vary can gain by being skipped.
    while errors[tier] and members.keys() <= vowels:
        mixed = sorted(s for s, own in _table(uses, tier).items() if s and len(own) > 1)
        smaller = {tier - {s}: _errors(uses, tier - {s}) for s in mixed}
        if min(smaller.values(), default=errors[tier]) > 0.9 * errors[tier] - 1:
            break
        errors[tier := min(smaller, key=smaller.__getitem__)] = min(smaller.values())
    best = min(errors, key=errors.__getitem__)
    if errors[best] > _MOST_ERRORS[members.keys() <= vowels] * min(
        len(first), len(uses) - len(first)
    ):
        return None
    table = {s: own.most_common(1)[0][0] for s, own in _table(uses, best).items()}
    elsewhere = Counter(table.values()).most_common(1)[0][0]
    elsewhere = table.pop(EDGE) if best is not None and EDGE in table else elsewhere
    return Alternation(members.most_common(1)[0][0], frozenset(members), best, table, elsewhere)


def _table(uses: Sequence[Use], tier: frozenset[str] | None) -> dict[str, Counter[str]]:
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for text, place in uses:
        table[_context(text, place, tier)][text[place]] += 1
    return table


def _errors(uses: Sequence[Use], tier: frozenset[str] | None) -> float:
    """Of guessing the commonest member in each context. A context seen once adds half an error."""
    rows = _table(uses, tier).values()
    return sum(own.total() - max(own.values()) + 0.5 * (own.total() == 1) for own in rows)


def _context(text: Sequence[str], place: int, tier: frozenset[str] | None) -> str:
    while place:
        place -= 1
        if tier is None or text[place] in tier:
            return text[place]
    return EDGE
