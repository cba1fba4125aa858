"""The columns of a sweep's results, and the role of each. Nothing depends on their order."""

from collections.abc import Collection
from dataclasses import dataclass

DESIGN = ("test", "types", "exceptions", "exception_rate", "repetitions")
"""The conditions that every experiment has."""
WITHIN_SERIES = ("exceptions", "exception_rate")
REPLICATES = ("seed", "initialisation")
RECALL = ("regular_accuracy", "irregular_accuracy", "overregularisation")
"""How an inflector does on the words that it heard."""
MEASURES = (
    *("accuracy", "ties", "pairs", "stems", "luce", "luce_sd", "no_opinion"),
    *("length_accuracy", "heard_accuracy", "heard_pairs", "heard_luce", "heard_luce_sd"),
    *("unexposed_accuracy", "unexposed_luce", "unexposed_luce_sd"),
    *(*RECALL, "regular_words", "irregular_words", "overregularised"),
)
SEARCHED, RATES, TYPES = "searched", "exception_rate", "types"
"""The column of the axis on which a search chose a result's condition, and its two values."""
PROVENANCE = (SEARCHED, "seconds", "trial", "fit", "device", "precision", "threads")
AFTER = "after"
"""The repetitions after which a model was tested, where an experiment sets `test_after`."""

_RESERVED = {"learner", AFTER, *DESIGN, *REPLICATES, *MEASURES, *PROVENANCE, "state", "cause"}


@dataclass(frozen=True)
class Schema:
    """The columns that one experiment adds. Any other is a figure that a learner reported."""

    pools: tuple[str, ...] = ()
    """The sizes of the pools that are swept."""
    settings: tuple[str, ...] = ()
    """The learners' settings that are swept, and `after`."""

    @property
    def conditions(self) -> list[str]:
        """What a learner hears and is asked, which is the same for every learner."""
        return [*DESIGN, *self.pools]

    @property
    def variants(self) -> list[str]:
        """Who learns."""
        return ["learner", *self.settings]

    @property
    def identity(self) -> list[str]:
        """What tells one row from every other."""
        return ["learner", *self.conditions, *self.settings, *REPLICATES]

    @property
    def series(self) -> list[str]:
        """What the rows of one series share."""
        return [name for name in self.identity if name not in (*WITHIN_SERIES, *REPLICATES)]


def column_for(name: str, taken: Collection[str] = ()) -> str:
    """A learner's setting or figure has a column of its own name, unless another has that name."""
    return f"learner_{name}" if name in _RESERVED or name in taken else name
