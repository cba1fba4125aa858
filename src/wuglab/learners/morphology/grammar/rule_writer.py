"""Stating each morph or mutation as a rule, with the conditions that all its words meet.

A condition is stated if it makes the rule's words likelier by more than it costs. That is the size
principle of the Bayesian model: n words are (s / t) ^ n times as likely in a scope of t as of s.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wuglab.core.measures import log_choose
from wuglab.core.records import Symbols, Word
from wuglab.core.tags import tag_features
from wuglab.learners.morphology.changes import REPEAT, Change, Edit
from wuglab.learners.morphology.grammar.edges import (
    REMOVE,
    SUFFIX,
    VARY,
    Edge,
    Mutation,
    is_added,
    listed,
)
from wuglab.learners.morphology.grammar.morphs import Morph, needed
from wuglab.learners.morphology.grammar.rules import (
    INSIDE,
    Around,
    Context,
    Contexts,
    GrammarRule,
    allow,
)
from wuglab.learners.morphology.schemas import EDGE, Condition, Schema, schema_text
from wuglab.learners.morphology.training_data import TrainingData

_MOST_CONDITIONS, _LEAST_DIVIDED = 6, 8


class RuleWriter:
    """States rules for the words of one list."""

    def __init__(self, training: TrainingData) -> None:
        self._training, self._index = training, training.index
        features = [c for column in training.tag_conditions[1:] for c in column]
        stems = [c for column in training.stem_conditions for c in column]
        self._priced = [
            (condition, self._index.meeting([condition]), math.log(1 + len(kind)), kind is stems)
            for kind in (features, stems)
            for condition in kind
        ]

    def divided(self, morph: Morph) -> list[Morph]:
        """Split an affix in two if most of its words, but not all, meet a useful condition.

        For example, English +t follows voiceless sounds, except in such words as *felt*.
        """
        users, size = self._index.as_bits([word for word, _ in morph.places]), len(morph.places)
        scope = self._index.meeting(morph.features) | users
        if not is_added(morph.steps[0]) or size < _LEAST_DIVIDED or size > 0.8 * scope.bit_count():
            return [morph]

        def gain(words: int, cost: float) -> float:
            count = (users & words).bit_count()
            if count <= size / 2:
                return 0
            narrowing = math.log(scope.bit_count() / (scope & words).bit_count())
            return (
                (count - 1) * narrowing - cost - (count < size) * (log_choose(size, count) + cost)
            )

        best = max(self._priced, key=lambda each: gain(*each[1:3]), default=None)
        if not best or gain(*best[1:3]) <= 0 or not users & ~best[1]:
            return [morph]
        meets = self._index.flags(best[1])
        inside = [place for place in morph.places if meets[place[0]]]
        outside = [place for place in morph.places if not meets[place[0]]]
        return [
            replace(morph, features=(*morph.features, best[0]), places=inside),
            replace(morph, places=outside),
        ]

    def at_edge(
        self, morphs: Sequence[Morph], edges: Sequence[Edge], side: int
    ) -> Iterator[GrammarRule]:
        """A rule for each morph. Its scope leaves out the contexts of its other variants."""
        arounds = {
            m: [(w, edges[w].around(at, at + len(m.steps))) for w, at in m.places] for m in morphs
        }
        around_affixes = [edge.around_affixes() for edge in edges]
        families: dict[object, list[Morph]] = defaultdict(list)
        for morph in morphs:
            families[morph.family].append(morph)
        for morph, uses in arounds.items():
            own = {word for word, _ in uses}
            depths = {start for _, start in morph.places}
            needs = tuple(needed(morph.steps, min(depths), side)) if len(depths) == 1 else ()
            if is_added(morph.steps[0]):
                variants = (each for each in families[morph.family] if each.steps != morph.steps)
                rivals = self._index.meeting(morph.features) & ~self._index.as_bits(list(own))
                is_rival = self._index.flags(rivals)
                others = [u for each in variants for u in arounds[each] if is_rival[u[0]]]
            else:
                # A change of the stem may depend on the affix that follows it.
                able = self._index.numbers(self._index.meeting((*needs, *morph.features))).tolist()
                others = [(w, around_affixes[w]) for w in able if w not in own]
            rest = Counter(around for _, around in others)
            contexts = self._contexts([a for _, a in uses], rest, is_added(morph.steps[0]))
            ruled_out = {around for around in rest if not allow(contexts, around)}
            barred = self._index.as_bits([w for w, around in others if around in ruled_out])
            schema, scope = self._schema(sorted(own), (*needs, *morph.features), barred)
            change = _edge_change(morph.steps, side)
            text = self._text(change, schema[len(needs) :], contexts, side)
            yield GrammarRule(
                side, morph.steps, (), schema, contexts, morph.family, sorted(own), scope, text
            )

    def inside(self, mutations: Sequence[Sequence[Mutation]]) -> Iterator[GrammarRule]:
        """A rule for each mutation, wherever in the stem it falls, and one for words that stay."""
        uses: dict[tuple[Symbols, Symbols], list[tuple[int, Around]]] = defaultdict(list)
        for word, own in enumerate(mutations):
            for old, new, around in own:
                uses[old, new].append((word, around))
        words, index = self._training.words, self._index
        places = _places(words, {old for old, _ in uses})
        for (old, new), found in uses.items():
            needs = tuple(Condition.equal("segment", segment) for segment in dict.fromkeys(old))
            members = sorted({word for word, _ in found})
            others = Counter({around: len(own) for around, own in places[old].items()})
            others -= Counter(around for w in members for around in _arounds(words[w].stem, old))
            contexts = self._contexts([around for _, around in found], others, True)
            allowed = [own for around, own in places[old].items() if allow(contexts, around)]
            barred = ~index.as_bits(np.concatenate(allowed) if allowed else ())
            schema, scope = self._schema(members, needs, barred)
            text = self._text(
                Change(inner=(Edit(old, new),)), schema[len(needs) :], contexts, SUFFIX
            )
            yield GrammarRule(INSIDE, new, old, schema, contexts, object(), members, scope, text)
        if same := [n for n, word in enumerate(words) if word.stem == word.form]:
            schema, scope = self._schema(same, (), 0)
            text = self._text(Change(), schema, (None, None), SUFFIX)
            yield GrammarRule(INSIDE, (), (), schema, (None, None), object(), same, scope, text)

    def _schema(self, members: list[int], given: Schema, barred: int) -> tuple[Schema, int]:
        """The given conditions and those worth adding, and the scope under them."""
        index, schema = self._index, list(given)
        users = index.as_bits(members)
        scope = (index.meeting(given) & ~barred) | users
        met = [each for each in self._priced if not users & ~each[1]]
        if len(members) == 1:
            features = tag_features(self._training.words[members[0]].tag)
            schema += [c for c, *_ in met if c.is_about_tag and min(c.values) in features]
            return tuple(dict.fromkeys(schema)), scope & index.meeting(schema)
        for _ in range(_MOST_CONDITIONS):
            size = scope.bit_count()
            # The first word chose which condition on the stem to try, so it is no evidence for it.
            gains = [
                (len(members) - of_stem) * math.log(size / (scope & words).bit_count()) - cost
                for _, words, cost, of_stem in met
            ]
            if max(gains, default=0) <= 0:
                break
            condition, words, *_ = met[gains.index(max(gains))]
            schema, scope = [*schema, condition], scope & words
        return tuple(schema), scope

    def _contexts(self, own: Collection[Around], others: Counter[Around], both: bool) -> Contexts:
        """What tells a rule's places from the others: before them if `both`, and after them."""
        before, after = Counter[str](), Counter[str]()
        for (segment, _), count in others.items():
            before[segment] += count
        left = self._context([a for a, _ in own], before) if both else None
        for (a, b), count in others.items():
            if not left or left.allows(a):
                after[b] += count
        return left, self._context([b for _, b in own], after)

    def _context(self, own: Sequence[str], rest: Counter[str]) -> Context | None:
        """A natural class, or a list of the segments allowed or barred, if it is worth its cost."""
        seen, classes = frozenset(own), self._training.classes
        barred = frozenset(segment for segment, n in rest.items() if n > 1) - seen
        price = math.log(1 + len(seen | rest.keys()))
        costs = {
            Context(segments, listed(segments), negated): len(segments) * price
            for segments, negated in ((seen, False), (barred, True))
        }
        for name, members in classes.items():
            if seen <= members:
                label = f"a {name}" if name in ("vowel", "consonant") else f"[{name}]"
                costs[Context(members, label)] = math.log(1 + len(classes)) / 2

        def gain(context: Context) -> float:
            left = len(own) + sum(n for segment, n in rest.items() if context.allows(segment))
            return (len(own) - 1) * math.log((len(own) + rest.total()) / left) - costs[context]

        return best if gain(best := max(costs, key=gain)) > 0 else None

    def _text(self, change: Change, schema: Schema, contexts: Contexts, side: int) -> str:
        separator = self._training.lexicon.separator
        sides = zip(("after", "before")[::side], contexts, strict=True)
        places = "".join(f", {'not ' * c.negated}{word} {c.name}" for word, c in sides if c)
        return f"{change.text(separator)} / {schema_text(schema, separator)}{places}"


def _places(
    words: Sequence[Word], olds: set[Symbols]
) -> dict[Symbols, dict[Around, NDArray[np.intp]]]:
    """For each string, and each pair of segments around it, a word for each time that it occurs."""
    beginnings = {old[:length] for old in olds for length in range(len(old) + 1)}
    found: dict[Symbols, dict[Around, list[int]]] = {old: defaultdict(list) for old in olds}
    for number, (stem, *_) in enumerate(words):
        padded = (EDGE, *stem, EDGE)
        for start in range(len(stem)):
            for stop in range(start, len(stem) + 1):
                if (part := stem[start:stop]) not in beginnings:
                    break
                if part in found:
                    found[part][padded[start], padded[stop + 1]].append(number)
    return {old: {a: np.array(own) for a, own in found[old].items()} for old in olds}


def _arounds(stem: Symbols, old: Symbols) -> Iterator[Around]:
    padded = (EDGE, *stem, EDGE)
    for at in range(len(stem)):
        if stem[at : at + len(old)] == old:
            yield padded[at], padded[at + len(old) + 1]


def _edge_change(steps: Symbols, side: int) -> Change:
    old = tuple(step[1:] for step in steps if step[0] == REMOVE)[::-side]
    new = tuple(step.removeprefix(VARY) for step in steps if is_added(step))[::side]
    repeat = side * sum(int(step[1:]) for step in steps if step[0] == REPEAT)
    return (
        Change((old, new), repeat=repeat)
        if side == SUFFIX
        else Change(beginning=(old, new), repeat=repeat)
    )
