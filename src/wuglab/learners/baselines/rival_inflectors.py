"""The rivals of any theory of rule learning, for stems: guess, match, or follow the majority.

A pattern is a change such as `+ka`. These learners pay no heed to how a stem sounds.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field, PrivateAttr

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.core.segments import join_marks, split_marks
from wuglab.core.settings import Settings
from wuglab.learners.morphology.changes import Change, find_changes, split_words
from wuglab.learners.morphology.ordering import Support, commonest, in_canonical_order, support

UNCHANGED = "no pattern applies"


class _Rival(Settings):
    """The share of a pattern that a stem cannot take, such as go → went, leaves it unchanged."""

    states_probabilities: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    _lexicon: Lexicon = PrivateAttr()
    _patterns: dict[str | None, list[tuple[Change, Support]]] = PrivateAttr()
    """For each tag, and for `None`, which stands for an unheard one: the commonest first."""

    def fit(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon = in_canonical_order(lexicon)
        words = split_words(lexicon.words, lexicon)
        changes = find_changes(words)
        members: dict[str | None, list[int]] = {None: list(range(len(words)))}
        for index, word in enumerate(words):
            members.setdefault(word.tag, []).append(index)
        self._patterns = {
            tag: [(change, support(ones, words)) for change, ones in commonest(changes, own, words)]
            for tag, own in members.items()
        }

    def _weights(self, supports: list[Support], applies: list[bool]) -> list[float]:
        """Of each pattern, given whether the stem can take it."""
        raise NotImplementedError

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        lexicon = self._lexicon
        return [self._guesses(word, lexicon) for word in words]

    def _guesses(self, word: Word, lexicon: Lexicon) -> list[Guess]:
        patterns = self._patterns.get(word.tag) or self._patterns[None]
        stem = split_marks(word.stem, lexicon)
        forms = [change.apply(stem) for change, _ in patterns]
        weights = self._weights([each for _, each in patterns], list(map(bool, forms)))
        if not (total := sum(weights)):
            return [Guess(word.stem, 0.0, UNCHANGED)]
        shares: dict[Symbols, float] = defaultdict(float)
        names: dict[Symbols, str] = {}
        for (change, _), form, weight in zip(patterns, forms, weights, strict=True):
            if weight:
                made = join_marks(form, lexicon) if form else word.stem
                shares[made] += weight
                names.setdefault(made, change.text(lexicon.separator) if form else UNCHANGED)
        guesses = [Guess(form, share / total, names[form]) for form, share in shares.items()]
        return sorted(guesses, key=lambda guess: -guess.score)

    def exceptions(self) -> int:
        """The types that do not take the commonest pattern of their tag."""
        tags = [own for tag, own in self._patterns.items() if tag is not None]
        return sum(each.types for own in tags for _, each in own[1:])

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        return 5e-4 + 3e-5 * tokens + 1e-5 * test_items


class _Recalling(_Rival):
    recall: bool = Field(
        default=False,
        description="Whether a stem that was heard with one form keeps that form.",
    )

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        heard: dict[tuple[Symbols, str], list[Guess]] = defaultdict(list)
        for word in self._lexicon.words if self.recall else ():
            heard[word.stem, word.tag].append(Guess(word.form or (), 1.0, "remembered"))
        return [
            list(known) if len(known := heard[word.stem, word.tag]) == 1 else guesses
            for word, guesses in zip(words, super().inflect(words), strict=True)
        ]


class ChanceInflector(_Rival):
    """Has no preference: every heard pattern that the stem can take is equally likely."""

    def _weights(self, supports: list[Support], applies: list[bool]) -> list[float]:
        return list(map(float, applies))


class MatchTypesInflector(_Recalling):
    """Uses each heard pattern at its share of the types.

    >>> pairs = [("wug", "wugka"), ("dax", "daxka"), ("tib", "tibka"), ("lep", "leppo")]
    >>> learner = MatchTypesInflector()
    >>> learner.fit(Lexicon([Word(tuple(stem), tuple(form)) for stem, form in pairs]))
    >>> [(guess.rule, guess.score) for guess in learner.inflect([Word(tuple("zin"))])[0]]
    [('+ka', 0.75), ('+po', 0.25)]
    """

    def _weights(self, supports: list[Support], applies: list[bool]) -> list[float]:
        return [each.types for each in supports]


class MatchTokensInflector(_Recalling):
    """Uses each heard pattern at its share of the tokens."""

    def _weights(self, supports: list[Support], applies: list[bool]) -> list[float]:
        return [each.tokens for each in supports]


class MajorityInflector(_Recalling):
    """Always uses the pattern with most types, of those that the stem can take.

    Tokens break a tie, and patterns that tie in both are equally likely.
    """

    def _weights(self, supports: list[Support], applies: list[bool]) -> list[float]:
        usable = [each if can else None for each, can in zip(supports, applies, strict=True)]
        most = max(filter(None, usable), default=Support(0, 0))
        return [float(each == most) for each in usable]
