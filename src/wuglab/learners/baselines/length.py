"""A baseline with no model: it prefers the item that a tokenizer cuts into fewer pieces."""

from collections.abc import Sequence
from typing import ClassVar

from wuglab.core.records import Item, Training
from wuglab.learners.neural.tokenizer import TokenizerSettings, train_tokenizer


class Length(TokenizerSettings):
    """Prefers the item with fewer pieces, to show what length alone would score."""

    deterministic_choice: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    def fit(self, training: Training) -> None:
        self._tokenizer = train_tokenizer(self, training)

    def score(self, items: Sequence[Item]) -> list[float]:
        return [-float(len(pieces.ids)) for pieces in self._tokenizer.encode(items)]

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        return 1e-6 * length * test_items + (0.2 if self.tokenizer == "subword" else 0)
