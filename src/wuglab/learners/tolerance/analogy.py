"""The guess at a stem in a gap: do as the other words without a rule do, if they end like it."""

from collections import defaultdict
from collections.abc import Iterator

from wuglab.core.records import Guess, Symbols, Word
from wuglab.learners.morphology.changes import Change
from wuglab.learners.morphology.ordering import commonest
from wuglab.learners.tolerance.decision_list import DecisionList
from wuglab.learners.tolerance.memory import BY_ANALOGY

RHYME = 2
"""One shared segment is too often chance: it would spread a change that failed the threshold."""
LONGEST_ENDING = 6
_PRIOR = 5
"""The weight, in votes, of the scores from the shorter endings."""


class Analogy:
    """The words that no rule covers, by tag and ending.

    An analogue must rhyme with the stem. Any word will do, though, if the list has a rule that
    beats chance, or if most of its types have several forms.
    """

    def __init__(self, rules: DecisionList) -> None:
        types = rules.types
        words = self._words = types.words
        self._changes = types.changes
        unruled = [types.variants[index] for gap in rules.gaps.values() for index in gap]
        varying = 2 * sum(len(own) > 1 for own in unruled) > len(types.variants)
        loose = varying or not all(map(rules.by_chance, rules.rules))
        self._shortest = 0 if loose else RHYME
        self._alike: dict[tuple[str, Symbols], list[int]] = defaultdict(list)
        for index in sorted(index for own in unruled for index in own):
            for ending in self._endings(words[index].stem):
                self._alike[words[index].tag, ending].append(index)
        self._votes: dict[tuple[str, Symbols], list[tuple[Change, list[int]]]] = {}

    def guesses(self, word: Word, separator: str) -> list[Guess]:
        """The analogues' forms, the likeliest first.

        At each ending, a form's score is (its votes + 5 × its score so far) / (the voters + 5).
        """
        scores: dict[Symbols, float] = {}
        sources: dict[Symbols, tuple[Change, Symbols]] = {}
        for ending in self._endings(word.stem):
            if not (alike := self._alike.get(key := (word.tag, ending))):
                break
            if key not in self._votes:
                self._votes[key] = commonest(self._changes, alike, self._words)
            votes: dict[Symbols, int] = {}
            for change, takers in self._votes[key]:
                if form := change.apply(word.stem):
                    if form not in votes:
                        sources[form] = change, ending
                    votes[form] = votes.get(form, 0) + len(takers)
            scores = {
                form: (votes.get(form, 0) + _PRIOR * scores.get(form, 0)) / (len(alike) + _PRIOR)
                for form in (*votes, *scores)
            }
        ranked = sorted(scores, key=lambda form: -scores[form])
        return [Guess(form, scores[form], _label(*sources[form], separator)) for form in ranked]

    def _endings(self, stem: Symbols) -> Iterator[Symbols]:
        """Shortest first."""
        lengths = range(self._shortest, min(len(stem), LONGEST_ENDING) + 1)
        return (stem[len(stem) - n :] for n in lengths)


def _label(change: Change, ending: Symbols, separator: str) -> str:
    models = f"stems in -{separator.join(ending)}" if ending else "other stems without a rule"
    return f"gap: {change.text(separator)}, {BY_ANALOGY} {models}"
