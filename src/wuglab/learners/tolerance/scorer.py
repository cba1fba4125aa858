"""The Tolerance Principle as a learner of strings."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from wuglab.core.records import Item, Training
from wuglab.core.settings import Settings
from wuglab.core.threshold import Formula, is_productive, threshold
from wuglab.learners.tolerance.memory import Memory, chance_productive


class Tolerance(Settings):
    """Is told which types are exceptions, and prefers the rule's strings if it is productive.

    `memory` is the chance that a token is retained. Below 1, N and e count the types of which some
    token is, and a string of the rule scores the exact chance that the rule is then productive.
    """

    deterministic_choice: ClassVar[bool] = True
    states_probabilities: ClassVar[bool] = True
    told_the_rule: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    formula: Formula = Field(
        "log", description="The threshold: log is N / ln N, and harmonic is N / H(N)."
    )
    memory: Memory = Field(1.0, description="The chance that a token is retained.")

    _types: int = 0
    _productive: float = 0.0

    def fit(self, training: Training) -> None:
        self._types = len(training.items)
        rule: list[int] = []
        exceptions: list[int] = []
        for item, tokens in zip(training.items, training.counts(), strict=True):
            (rule if item.template == "rule" else exceptions).append(tokens * training.repetitions)
        if self.memory < 1:
            self._productive = chance_productive(rule, exceptions, self.memory, self.formula)
        else:
            types = self._types
            self._productive = float(types and is_productive(types, len(exceptions), self.formula))

    def score(self, items: Sequence[Item]) -> list[float]:
        productive = self._productive
        return [productive if item.template == "rule" else 0.0 for item in items]

    def describe(self) -> dict[str, Any]:
        return {"threshold": threshold(self._types, self.formula)} if self._types else {}

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        return 2e-7 * test_items
