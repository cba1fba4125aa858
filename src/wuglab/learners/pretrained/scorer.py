"""A pretrained language model as a scorer."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field, PrivateAttr

from wuglab.core.records import Item, Training
from wuglab.learners.pretrained.exposure import Exposed, HeardLines
from wuglab.learners.pretrained.lines import Line
from wuglab.learners.protocols import TestAfter


class Pretrained(Exposed):
    """Any causal or masked language model, exposed to the items in its context or by training.

    An item's score is the log probability of its pieces and its end, in nats; for a masked model,
    its pseudo-log-likelihood. The result with no exposure is always given too. The settings from
    `batch_size` to `precision` concern `exposure = "training"` alone.
    """

    log_probabilities: ClassVar[bool] = True
    test_settings: ClassVar[tuple[str, ...]] = ("scoring", "average")

    average: bool = Field(
        False, description="Whether a score is the mean over pieces, in place of the sum."
    )

    _separator: str = PrivateAttr(" ")

    def fit(self, training: Training, test_after: TestAfter | None = None) -> None:
        """Expose the model, on one thread of the CPU. Each repetition has an order of its own."""
        self.fit_stack([self], [training], "cpu", 1, [test_after])

    def score(self, items: Sequence[Item]) -> list[float]:
        return self._log_probabilities(_lines(items, self._separator), self.average)

    def pieces(self, items: Sequence[Item]) -> list[int]:
        return [len(query.ids) for query in self._writer.queries(_lines(items, self._separator))]

    def check(self, training: Training, test_items: Sequence[Item]) -> None:
        """Refuse an exposure that the context cannot hold, or items that the model cannot read."""
        self._check(_exposure(training), _lines(test_items, training.separator))

    def _exposure(self, training: Training) -> HeardLines:
        self._separator = training.separator
        return _exposure(training)


def _lines(items: Sequence[Item], separator: str) -> list[Line]:
    return [Line(separator.join(item.symbols)) for item in items]


def _exposure(training: Training) -> HeardLines:
    lines = _lines(training.items, training.separator)
    return HeardLines(lines, training.counts(), training.order, training.repetitions, training.seed)
