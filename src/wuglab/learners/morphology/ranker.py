"""From the experts' evidence to probabilities.

Two regressions do it, each with one set of weights for all languages. A logistic one gives the
chance that the right form is among those proposed, and a conditional logit shares that chance out.
scripts/fit_hybrid.py fits both, by maximum likelihood on development words.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wuglab.core.records import Symbols, Word
from wuglab.learners.morphology.experts import Candidate, Experts, FormEvidence
from wuglab.learners.morphology.schemas import Condition
from wuglab.learners.morphology.training_data import TrainingData


class ProposalEvidence(NamedTuple):
    """What says whether the right form was proposed, or a weight for each of those things."""

    constant: float
    log_size: float
    exceptional: float
    novelty: float
    likely: float
    derived: float
    omitted: float
    precedence: float


WEIGHTS = FormEvidence(
    transducer=0.39,
    likely=0.11,
    coverage=0.04,
    unheard=-0.08,
    ruled=0.51,
    precedence=0.1,
    head=3.0,
    derived=1.25,
    omitted=0.18,
    steps=0.2,
    productivity=0.75,
)
PROPOSED = ProposalEvidence(
    constant=1.31,
    log_size=0.17,
    exceptional=-1.98,
    novelty=-0.95,
    likely=0.68,
    derived=1.82,
    omitted=0.16,
    precedence=0.25,
)
_SURE = 8
"""A rule with so many types, no exception and no rival outranks any form with a shorter affix."""
_GUESSED_TAGS = 4
_BATCH = 1000


class RankedForms(NamedTuple):
    """A stem's proposed forms, the likeliest first."""

    chances: dict[Symbols, float]
    """They fall short of 1 by the chance of all other forms."""
    candidates: dict[Symbols, Candidate]
    tags: dict[str, float]
    """The probability of each tag that the stem may have."""


class FormRanker:
    """Ranks the forms that the experts propose."""

    def __init__(self, training: TrainingData, experts: Experts, exceptional: float) -> None:
        """`exceptional` is the share of the training words whose derivations need an exception."""
        self._index, self._experts, self._exceptional = training.index, experts, exceptional

    def rank(self, words: Sequence[Word]) -> Iterator[RankedForms]:
        """For each stem, with probabilities summed over its possible tags."""
        for start in range(0, len(words), _BATCH):
            batch = words[start : start + _BATCH]
            readings = [self._tags(word) for word in batch]
            tagged = [
                Word(w.stem, None, t) for w, own in zip(batch, readings, strict=True) for t in own
            ]
            results = zip(tagged, self._experts.candidates(tagged), strict=True)
            for tags in readings:
                chances, found = Counter[Symbols](), dict[Symbols, Candidate]()
                for weight, (word, candidates) in zip(tags.values(), results, strict=False):
                    chances.update(
                        {f: weight * p for f, p in self._chances(word, candidates).items()}
                    )
                    found = {each.form: each for each in candidates} | found
                yield RankedForms({f: min(1, p) for f, p in chances.most_common()}, found, tags)

    def _chances(self, word: Word, candidates: Sequence[Candidate]) -> dict[Symbols, float]:
        """Each candidate's probability. A training word has only the forms that it was heard in."""
        if listed := self._experts.listed.get((word.stem, word.tag)):
            return dict.fromkeys(listed, 1 / len(listed))
        evidence = np.array([each.evidence for each in candidates], float)
        logs = evidence @ np.array(WEIGHTS)
        odds, sure = np.exp(logs - logs.max()), _sure_rule(candidates)
        if sure:
            # The transducer pays for each segment, so a short list biases it against a long affix.
            at, types = sure
            shorter = [_adds_less(each.form, candidates[at].form, word.stem) for each in candidates]
            odds[at] = max(odds[at], (types + 1) * odds[shorter].sum())
        shares = odds / odds.sum()
        logit = np.dot(PROPOSED, self.proposal_evidence(word, FormEvidence(*shares @ evidence)))
        proposed = 1 / (1 + math.exp(-logit))
        proposed = max(proposed, 1 - 1 / (sure[1] + 2)) if sure else proposed
        return {c.form: proposed * p for c, p in zip(candidates, shares.tolist(), strict=True)}

    def proposal_evidence(self, word: Word, mean: FormEvidence) -> ProposalEvidence:
        """What says whether the right form is among some candidates, given their mean evidence."""
        size, novelty = math.log(len(self._index.words)), self._experts.precedence.novelty(word.tag)
        of_forms = mean.likely, mean.derived, mean.omitted, mean.precedence
        return ProposalEvidence(1, size, self._exceptional, novelty, *of_forms)

    def _tags(self, word: Word) -> dict[str, float]:
        """A missing tag is guessed from the tags of the training stems that end like the word."""
        tags = self._index.groups("tag")
        if word.tag or "" in tags:
            return {word.tag: 1.0}
        ending = [Condition.equal(-n, s) for n, s in enumerate(word.stem[:-4:-1], 1)]
        odds: Counter[str] = Counter()
        for length in range(len(ending) + 1):
            rhymes = self._index.meeting(ending[:length])
            for tag in tags:
                count = (rhymes & self._index.meeting([Condition.equal("tag", tag)])).bit_count()
                odds[tag] += count * 8**length
        likeliest = odds.most_common(_GUESSED_TAGS)
        total = sum(odd for _, odd in likeliest)
        return {tag: odd / total for tag, odd in likeliest}


def _sure_rule(candidates: Sequence[Candidate]) -> tuple[int, int] | None:
    """The place and the number of types of a rule with no exception and no rival, if there is one.

    By Laplace's rule of succession, n types give it odds of n + 1 to 1.
    """
    ruled = [(at, each.rule) for at, each in enumerate(candidates) if each.rule]
    if len(ruled) != 1 or any(each.evidence.head for each in candidates):
        return None
    at, rule = ruled[0]
    return (at, rule.scope) if _SURE <= len(rule.members) == rule.scope else None


def _adds_less(form: Symbols, other: Symbols, stem: Symbols) -> bool:
    return len(form) < len(other) and "".join(stem) in "".join(form)
