"""A list's grammar: learning it, printing it, and deriving forms by it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from operator import or_
from typing import Any

from wuglab.core.records import Word
from wuglab.core.segments import pair_text
from wuglab.learners.morphology.grammar.alternations import (
    Alternation,
    abstracted,
    find_alternations,
)
from wuglab.learners.morphology.grammar.edges import PREFIX, SUFFIX, VARY, Edge, parts_of
from wuglab.learners.morphology.grammar.morphs import Segmentation
from wuglab.learners.morphology.grammar.parser import Parser
from wuglab.learners.morphology.grammar.rule_writer import RuleWriter
from wuglab.learners.morphology.grammar.rules import GrammarRule
from wuglab.learners.morphology.inflection_rules import covered
from wuglab.learners.morphology.schemas import Index
from wuglab.learners.morphology.training_data import TrainingData

_EXAMPLES = 3


class Grammar:
    """Stem changes, affixes and alternations. Every training word has a derivation by them."""

    def __init__(self, training: TrainingData) -> None:
        self._training, writer = training, RuleWriter(training)
        parts = parts_of(training.words, training.changes, training.vowels)
        taken = {segment for word in training.words for segment in (*word.stem, *(word.form or ()))}
        self.rules = list(writer.inside([each.mutations for each in parts]))
        self.alternations: dict[int, list[Alternation]] = {}
        self._out_of_order: set[tuple[GrammarRule, GrammarRule]] = set()
        for side in (SUFFIX, PREFIX):
            edges = [each.edges[side] for each in parts]
            self.alternations[side] = find_alternations(edges, training, taken)
            self._add_morphs(writer, edges, side)
        self.rules.sort(key=lambda rule: -len(rule.members))
        self._alone = {rule.members[0] for rule in self.rules if len(rule.members) == 1}
        self.exceptional = len(self._alone) / max(1, len(training.words))
        """The share of the words that need a pattern of their own."""

    def _add_morphs(self, writer: RuleWriter, edges: Sequence[Edge], side: int) -> None:
        """Find one edge's rules. Two of them may come in either order, unless training has one."""
        abstract = [abstracted(edge.text, self.alternations[side]) for edge in edges]
        found = Segmentation(edges, abstract, self._training.index, side).morphs
        morphs = [part for morph in found for part in writer.divided(morph)]
        in_words = defaultdict(list)
        rules = _stated_once(list(writer.at_edge(morphs, edges, side)))
        for morph, rule in zip(morphs, rules, strict=True):
            self.rules.append(rule)
            for word, start in morph.places:
                in_words[word].append((start, rule))
        orders = {tuple(r for _, r in sorted(own, key=lambda u: u[0])) for own in in_words.values()}
        seen = {pair for order in orders for pair in combinations(order, 2)}
        twice = {(rule, rule) for order in orders for rule in order}
        self._out_of_order |= (twice | {(second, first) for first, second in seen}) - seen

    def applicable(self, words: Sequence[Word]) -> list[list[GrammarRule]]:
        """For each stem and tag, the rules whose conditions it meets."""
        index, found = Index(words, self._training.vowels), [list[GrammarRule]() for _ in words]
        for rule in self.rules:
            for number in covered(rule.schema, index):
                found[number].append(rule)
        return found

    def parser(self, word: Word, applicable: Sequence[GrammarRule]) -> Parser:
        return Parser(word.stem, applicable, self.alternations, self._out_of_order)

    def name(self, rule: GrammarRule) -> str:
        """A printed rule's text, or for part of an exception, its change and the word."""
        if not self._is_exceptional(rule):
            return rule.text
        return (
            f"{rule.text.partition(' / ')[0]} (exception, as in {self._examples(rule.members)[0]})"
        )

    def describe(self) -> dict[str, Any]:
        """The `rules`, with the alternations first, and apart from them the `exceptions`."""
        lines = defaultdict(list)
        for rule in self.rules:
            if not self._is_exceptional(rule):
                lines[rule.text].append(rule)
        rows = sorted(map(self._row, lines.values()), key=lambda row: -row["count"])
        rules, training = [*self._alternation_rows(), *rows], self._training
        exceptions = [
            {"rule": training.changes[n].text(training.lexicon.separator), "count": 1}
            | {"tag": training.words[n].tag, "examples": self._examples([n])}
            for n in sorted(self._alone)
        ]
        return {"rules": rules, "exceptions": exceptions, "rule_count": len(rules)}

    def _is_exceptional(self, rule: GrammarRule) -> bool:
        """Whether only one or two exceptions follow it, as *made* and *took* both lose *-ke*."""
        return len(rule.members) < 3 and self._alone.issuperset(rule.members)

    def _row(self, cases: Sequence[GrammarRule]) -> dict[str, Any]:
        members = sorted({word for rule in cases for word in rule.members})
        return {
            "rule": cases[0].text,
            "count": len(members),
            "scope": reduce(or_, (rule.scope for rule in cases)).bit_count(),
            "examples": self._examples(members),
            "kind": "affix" if cases[0].is_affix else "stem",
        }

    def _alternation_rows(self) -> Iterator[dict[str, Any]]:
        for side, alternations in self.alternations.items():
            for each in alternations:
                using = [rule for rule in self.rules if VARY + each.name in rule.steps]
                if members := sorted({word for rule in using for word in rule.members}):
                    yield {
                        "rule": each.text("after" if side == SUFFIX else "before", self._training),
                        "count": each.right,
                        "scope": each.uses,
                        "examples": self._examples(members),
                        "kind": "alternation",
                    }

    def _examples(self, members: Sequence[int]) -> list[str]:
        lexicon = self._training.lexicon
        shown = (lexicon.words[number] for number in members[:_EXAMPLES])
        return [pair_text(word.stem, word.form, lexicon.separator) for word in shown]


def _stated_once(rules: Sequence[GrammarRule]) -> list[GrammarRule]:
    """One change of the stem has one text, which lists all the cases in which it applies."""
    cases = defaultdict(list)
    for rule in rules:
        if not rule.is_affix and len(rule.members) > 1:
            cases[rule.steps].append(rule.text.partition(" / "))
    texts = {
        s: f"{own[0][0]} / " + " or ".join(dict.fromkeys(c[2] for c in own))
        for s, own in cases.items()
    }
    return [replace(r, text=texts.get(r.steps, r.text)) if len(r.members) > 1 else r for r in rules]
