"""The learner `chunks`."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from pydantic import Field, PrivateAttr

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Training
from wuglab.core.settings import Settings
from wuglab.learners.chunks.store import FIRST_WEIGHT, Store
from wuglab.learners.protocols import TestAfter

MAX_SYMBOLS = 20_000_000
"""Heard in all repetitions together."""
MAX_VOCABULARY = 1_000_000

_DESCRIBED_CHUNKS = 50
_EXAMPLES = 3
_EXAMPLE_SYMBOLS = 12
_UNLISTED = chr(0)
"""A test symbol outside the vocabulary, which weighs as much as one that was never heard."""


class Chunks(Settings):
    """Remembers runs of symbols that recur, as PARSER does (Perruchet & Vinter 1998).

    It hears tokens in their order if they have one, and else shuffled anew in each repetition.
    One fit is one simulated listener, so average over seeds.

    A score is the log probability of making the string by drawing units in proportion to their
    weights. It is the sum, over the ways to cut the string into k units, of
    s · (1 − s)ᵏ⁻¹ · ∏ weight / total weight, where s is the share of units that ended a line.

    >>> from wuglab import Item, Training
    >>> words = [Item(tuple(word)) for word in ("abc", "def", "ghi")]
    >>> learner = Chunks()
    >>> learner.fit(Training(words, "abcdefghi", repetitions=50))
    >>> sorted(chunk["rule"] for chunk in learner.describe()["rules"][:3])
    ['a b c', 'd e f', 'g h i']
    """

    log_probabilities: ClassVar[bool] = True

    forgetting: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="The weight that every stored chunk loses each time something is perceived.",
    )
    interference: float = Field(
        default=0.005,
        ge=0,
        le=1,
        description="The further weight that a chunk loses for each symbol that it shares with "
        "what is perceived.",
    )
    span: int = Field(
        default=3, ge=1, le=100, description="The most chunks that are perceived at once."
    )

    _store: Store = PrivateAttr()
    _training: Training = PrivateAttr()
    _characters: dict[str, str] = PrivateAttr()
    """Symbol → the character that stands for it in the store."""

    def check(self, training: Training, test_items: Sequence[Item]) -> None:
        """Refuse an exposure that would take many minutes."""
        counted = zip(training.items, training.counts(), strict=True)
        heard = training.repetitions * sum(len(item.symbols) * n for item, n in counted)
        for what, amount, limit in (
            ("symbols are heard in all", heard, MAX_SYMBOLS),
            ("symbols are in the vocabulary", len(training.vocabulary), MAX_VOCABULARY),
        ):
            if amount > limit:
                raise InputError(f"{amount:,} {what}, but chunks takes at most {limit:,}.")

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """Rough seconds on one core."""
        return 3e-6 * length * (tokens + test_items)

    def fit(self, training: Training, test_after: TestAfter | None = None) -> None:
        """Listen to every repetition."""
        self.check(training, [])
        heard = (symbol for item in training.items for symbol in item.symbols)
        symbols = dict.fromkeys([*training.vocabulary, *heard])
        self._characters = {symbol: chr(1 + code) for code, symbol in enumerate(symbols)}
        self._store, self._training = Store(self.forgetting, self.interference), training
        store, span, rng = self._store, self.span, random.Random(training.seed)
        sizes = iter(lambda: 1 + int(rng.random() * span), None)
        lines = self._texts(training.tokens()) if training.repetitions else []
        for repetition in range(training.repetitions + 1):
            if repetition:
                if training.order is None:
                    rng.shuffle(lines)
                for line in lines:
                    store.hear(line, sizes)
            if test_after and repetition in test_after:
                test_after[repetition]()

    def score(self, items: Sequence[Item]) -> list[float]:
        """Each string's log probability of being made from the units."""
        store = self._store
        weights = {symbol: store.weight(symbol) for symbol in self._characters.values()}
        weights |= store.chunks()
        stop = (store.lines + 1) / (store.units_heard + 2)
        log_scale = math.log((1 - stop) / max(math.fsum(weights.values()), FIRST_WEIGHT))
        log_units = {unit: math.log(weight) + log_scale for unit, weight in weights.items()}
        log_units[_UNLISTED] = math.log(FIRST_WEIGHT) + log_scale
        lengths = sorted(set(map(len, log_units)))
        log_end = math.log(stop / (1 - stop))
        return [
            _log_sum_over_cuts(text, log_units, lengths) + log_end if text else -math.inf
            for text in self._texts(items)
        ]

    def describe(self) -> dict[str, Any]:
        """The heaviest chunks, each with the number of training types that hold it."""
        items, separator = self._training.items, self._training.separator
        texts, chunks = self._texts(items), self._store.chunks()
        symbol_of = {character: symbol for symbol, character in self._characters.items()}
        rules = []
        for chunk in sorted(chunks, key=lambda unit: (-chunks[unit], unit))[:_DESCRIBED_CHUNKS]:
            holders = [item for item, text in zip(items, texts, strict=True) if chunk in text]
            rules.append(
                {
                    "rule": separator.join(symbol_of[character] for character in chunk),
                    "count": len(holders),
                    "weight": round(chunks[chunk], 3),
                    "examples": [_shortened(item, separator) for item in holders[:_EXAMPLES]],
                }
            )
        return {"rules": rules, "chunk_count": len(chunks)}

    def _texts(self, items: Iterable[Item]) -> list[str]:
        characters = self._characters
        return ["".join([characters.get(s, _UNLISTED) for s in item.symbols]) for item in items]


def _log_sum_over_cuts(text: str, log_units: dict[str, float], lengths: list[int]) -> float:
    """The forward algorithm: `forward[end]` sums over the ways to cut `text[:end]` into units."""
    forward = [0.0]
    for end in range(1, len(text) + 1):
        terms = [
            forward[end - length] + log_units[unit]
            for length in lengths
            if length <= end and (unit := text[end - length : end]) in log_units
        ]
        highest = max(terms)
        forward.append(highest + math.log(sum(math.exp(term - highest) for term in terms)))
    return forward[-1]


def _shortened(item: Item, separator: str) -> str:
    more = " …" if len(item.symbols) > _EXAMPLE_SYMBOLS else ""
    return separator.join(item.symbols[:_EXAMPLE_SYMBOLS]) + more
