"""Learners whose probability of the rule is a known curve, for the word-order experiment."""

import math
import time
from pathlib import Path


class Planted:
    """Falls from .9 to .5 around the rate `at`, once it has heard `least` types. It logs each fit.

    With no `at` the place is N / ln N. Where `broken` exists, it fails at rates from .3 to .4, and
    while `gate` exists it waits there.
    """

    log_probabilities = True

    def __init__(
        self,
        at: float = -1.0,
        scale: float = 0.0,
        least: int = 0,
        log: str = "",
        broken: str = "",
        gate: str = "",
    ):
        self.at, self.scale, self.least = at, scale, least
        self.log, self.broken, self.gate = log, broken, gate

    def fit(self, training, test_after=None):
        tokens = training.frequencies or [1] * len(training.items)
        odd = sum(n for item, n in zip(training.items, tokens, strict=True) if not _follows(item))
        rate, types = odd / sum(tokens), len(training.items)
        while 0.3 < rate < 0.4 and self.gate and Path(self.gate).exists():
            time.sleep(0.05)
        if 0.3 < rate < 0.4 and self.broken and Path(self.broken).exists():
            raise RuntimeError("out of ideas")
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(f"{types} {odd} {training.seed}\n")
        self.p = 0.5
        for call in (test_after or {}).values():
            call()
        at = self.at if self.at >= 0 else 1 / math.log(types)
        height = 1 / (1 + math.exp((rate - at) / self.scale)) if self.scale else rate <= at
        self.p += 0.4 * height * (types >= self.least)

    def score(self, items):
        return [math.log(self.p if _follows(item) else 1 - self.p) for item in items]


def _follows(item):
    return item.symbols[3] == item.symbols[1]
