"""The forms that the hybrid's experts propose for a stem, and what each expert makes of each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wuglab.core.records import Symbols, Word
from wuglab.learners.morphology.changes import REPEAT
from wuglab.learners.morphology.coverage import Coverage
from wuglab.learners.morphology.grammar.grammar import Grammar
from wuglab.learners.morphology.grammar.parser import Derivation
from wuglab.learners.morphology.grammar.rules import GrammarRule
from wuglab.learners.morphology.heads import Heads
from wuglab.learners.morphology.inflection_rules import InflectionRule, applications
from wuglab.learners.morphology.precedence import Precedence, reliability
from wuglab.learners.morphology.schemas import Index
from wuglab.learners.morphology.training_data import TrainingData
from wuglab.learners.morphology.transducer.transducer import Transducer

_MOST_MODELS, _SHORT_LIST = 3, 1000
"""The transducer is an ensemble on a list of up to `_SHORT_LIST` words, where it varies most."""
_FLOOR = -6.0
_FEW, _MANY = 4, 32

Proposals = dict[Symbols, InflectionRule | None]
"""Forms for one stem, each with the most reliable Bayesian rule that makes it, if any does."""


class FormEvidence(NamedTuple):
    """What the experts say of one form, or a weight for each of those things."""

    transducer: float
    """Its log probability."""
    likely: float
    """The same, but no lower than `_FLOOR`."""
    coverage: float
    """How well what it adds to the stem fits its tag's features."""
    unheard: float
    """The segments and pairs that it gains, and that no training word gained."""
    ruled: float
    """Whether a Bayesian rule makes it."""
    precedence: float
    """The log chance that this rule applies instead of its strongest rival."""
    head: float
    """Whether the stem ends in a training stem that inflects in this way."""
    derived: float
    """Whether the grammar derives it. If not, the remaining three are 0."""
    omitted: float
    """The log chance that no other applicable rule applies, but no lower than `_FLOOR`."""
    steps: float
    """The number of rules in the derivation."""
    productivity: float
    """The log of its rarest rule's types, kept within `_FEW` and `_MANY`, times its tag's share."""


class Candidate(NamedTuple):
    form: Symbols
    rule: InflectionRule | None
    derivation: Derivation | None
    evidence: FormEvidence


class Experts:
    """Bayesian rules, edit transducers, the grammar, and the training words themselves."""

    def __init__(
        self, training: TrainingData, rules: Sequence[InflectionRule], grammar: Grammar
    ) -> None:
        self._training, self._grammar = training, grammar
        self._rules = sorted(rules, key=reliability, reverse=True)
        self.listed: dict[tuple[Symbols, str], list[Symbols]] = defaultdict(list)
        for word in training.words:
            self.listed[word.stem, word.tag].append(word.form or ())
        self.precedence = Precedence(self._rules, training.index)
        self._heads = Heads(self.listed, training.vowels)
        outlines = [
            word._replace(form=change.outline(word.form or ()))
            for word, change in zip(training.words, training.changes, strict=True)
        ]
        self._coverage = Coverage(outlines, training.vowels)
        models = min(_MOST_MODELS, 1 + _SHORT_LIST // len(outlines))
        generators = [np.random.default_rng(seed) for seed in range(models)]
        self.transducer = Transducer(outlines, training.vowels, training.classes, generators)

    def candidates(self, words: Sequence[Word]) -> Iterator[list[Candidate]]:
        """For each stem and tag, at least one form."""
        proposals, tags = self._propose(words), self._training.index.groups("tag")
        outlines = [
            Word(word.stem, rule.change.outline(form) if rule else form, word.tag)
            for word, forms in zip(words, proposals, strict=True)
            for form, rule in forms.items()
        ]
        logs = self.transducer.log_probabilities(outlines)
        judged = np.column_stack([logs, self._coverage.judge(outlines)])
        rows, applicable = iter(judged.tolist()), self._grammar.applicable(words)
        for word, forms, able in zip(words, proposals, applicable, strict=True):
            rivals = [rule for rule in forms.values() if rule]
            floor, by_head = self.precedence.novelty(word.tag) ** 2 / 4, self._heads.forms(word)
            parser, omitting, found = self._grammar.parser(word, able), _omitting(able), []
            share = len(tags.get(word.tag, ())) / len(self._training.words)
            for (form, rule), (chance, coverage, unheard) in zip(forms.items(), rows, strict=False):
                precedence = math.log(floor + (self.precedence.over(rule, rivals) if rule else 0))
                derivation = parser.derive(form)
                evidence = FormEvidence(
                    *(chance, max(chance, _FLOOR), coverage, unheard, bool(rule), precedence),
                    *(form in by_head, *_of_derivation(derivation, omitting, share)),
                )
                found.append(Candidate(form, rule, derivation, evidence))
            yield found

    def _propose(self, words: Sequence[Word]) -> list[Proposals]:
        proposals: list[Proposals] = [{} for _ in words]
        for number, rule, form in applications(self._rules, Index(words, self._training.vowels)):
            proposals[number].setdefault(form, rule)
        for word, forms, built in zip(
            words, proposals, self.transducer.propose(words), strict=True
        ):
            listed = self.listed.get((word.stem, word.tag), ())
            for form in (*built, *self._heads.forms(word), *listed):
                if form and REPEAT not in "".join(form):
                    forms.setdefault(form, None)
            if not forms:
                forms[word.stem] = None
        return proposals


def _omitting(rules: Sequence[GrammarRule]) -> dict[object, float]:
    """For each morph that could apply, the log chance that its most reliable variant does not."""
    logs: dict[object, float] = {}
    for rule in rules:
        if rule.side and len(rule.members) > 1:
            logs[rule.family] = min(logs.get(rule.family, 0), math.log1p(-rule.reliability))
    return logs


def _of_derivation(
    derivation: Derivation | None, omitting: dict[object, float], share: float
) -> list[float]:
    if not derivation:
        return [0] * 4
    used = {rule.family for rule in derivation.rules}
    omitted = sum(log for family, log in omitting.items() if family not in used)
    types = min(_MANY, *(len(rule.members) for rule in derivation.rules))
    productivity = share * math.log(max(types, _FEW) / _FEW)
    return [1, max(omitted, _FLOOR), len(derivation.rules), productivity]
