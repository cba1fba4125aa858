"""An n-gram baseline. It inherits nothing, as a user's own learner need not."""

import math
from collections import Counter
from collections.abc import Sequence

from wuglab.core.records import Item, Training


class NGram:
    """Predicts each symbol from the `n` - 1 before it, after adding `smoothing` to every count.

    The string's end is predicted too. A type counts as its frequency times the repetitions.
    """

    log_probabilities = True
    seed_independent = True

    def __init__(self, n: int = 2, smoothing: float = 0.1) -> None:
        if n < 1 or smoothing <= 0:
            raise ValueError(f"n is {n} and smoothing is {smoothing}, but both must be above 0.")
        self.n, self.smoothing = n, smoothing

    def fit(self, training: Training) -> None:
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.contexts: Counter[tuple[str, ...]] = Counter()
        for item, tokens in zip(training.items, training.counts(), strict=False):
            for gram in self.grams(item):
                self.counts[gram] += tokens * training.repetitions
                self.contexts[gram[:-1]] += tokens * training.repetitions
        self.unseen = self.smoothing * (len(training.vocabulary) + 1)

    def score(self, items: Sequence[Item]) -> list[float]:
        return [math.fsum(map(self.log_probability, self.grams(item))) for item in items]

    def grams(self, item: Item) -> list[tuple[str, ...]]:
        padded = ("",) * (self.n - 1) + item.symbols + ("",)
        return [padded[i : i + self.n] for i in range(len(item.symbols) + 1)]

    def log_probability(self, gram: tuple[str, ...]) -> float:
        seen = self.counts[gram] + self.smoothing
        return math.log(seen / (self.contexts[gram[:-1]] + self.unseen))
