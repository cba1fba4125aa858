"""What readers and designs hand to learners, and what inflectors hand back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Symbols = tuple[str, ...]
Template = Literal["rule", "exception", "foil"]

MAX_WORD_LENGTH = 200
"""The most segments in a stem or a form."""


class Item(NamedTuple):
    """A string of words, syllables or bits. Only `tolerance` may read its template."""

    symbols: Symbols
    template: Template = "rule"
    source: str = ""
    """Where the user wrote it, such as `items.txt, line 4`; empty for a generated item."""


class Pair(NamedTuple):
    """A forced choice between a string that follows the rule and one that breaks it."""

    rule: Item
    foil: Item


@dataclass(frozen=True)
class Training:
    """Everything that a scorer is given before the test."""

    items: Sequence[Item]
    """Distinct types."""
    vocabulary: Sequence[str]
    """Every symbol that training or test items can hold, in a fixed order."""
    frequencies: Sequence[int] | None = None
    """Tokens of each type in one repetition; one each by default."""
    repetitions: int = 1
    separator: str = " "
    """What stands between the symbols when an item is written out."""
    background: Sequence[str] | None = None
    """Text that a tokenizer learns from besides the items; the vocabulary by default."""
    seed: int = 0
    features: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)
    """Symbol → feature → value, for the symbols that have any."""
    ordered: Sequence[str] = ()
    """The features whose values are numbers with an order, such as tone."""
    order: Sequence[int] | None = None
    """The place in `items` of each token of one repetition, if they are heard in a set order."""

    def counts(self) -> Sequence[int]:
        """Tokens of each type in one repetition, whether or not frequencies were given."""
        return self.frequencies or [1] * len(self.items)

    def tokens(self) -> list[Item]:
        """One repetition: each type as many times as its frequency."""
        if self.order is not None:
            return [self.items[place] for place in self.order]
        counts = self.counts()
        return [item for item, n in zip(self.items, counts, strict=True) for _ in range(n)]


class Word(NamedTuple):
    """A stem and its inflected form, in segments. A test word may lack the form."""

    stem: Symbols
    form: Symbols | None = None
    tag: str = ""
    frequency: float = 1.0


@dataclass(frozen=True)
class Lexicon:
    """Everything that an inflector is given before the test."""

    words: Sequence[Word]
    """Distinct types. Doublets, one stem and tag with two forms, are two types."""
    features: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Segment → feature → value, for the segments of training and test words that have any."""
    separator: str = ""
    """What stands between the segments when a word is written out."""
    seed: int = 0
    repetitions: int | None = None
    """How often an experiment presents the words; None for a list. Frequencies include this."""


class Guess(NamedTuple):
    """A form that an inflector proposes, its score from 0 to 1, and the rule that made it."""

    form: Symbols
    score: float
    rule: str
