"""What the verdicts on a word list and on transcripts have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

from wuglab.api.result import Record, Reported, frame
from wuglab.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from wuglab.report.page import Block


@dataclass(frozen=True, repr=False)
class Productivity(Reported):
    """Rules with their N, e, threshold and verdict. The records are the tables as plain values."""

    _job: ClassVar[str] = "productivity"

    rule_records: list[Record]
    """As in `rules`, each with its `exception_list`."""
    notes: list[str]
    _inputs: Sequence[object] = field(compare=False)

    @cached_property
    def rules(self) -> "pd.DataFrame":
        """A row for each rule: `types` (N), `exceptions` (e), `threshold` and `productive`."""
        raise NotImplementedError

    @cached_property
    def exceptions(self) -> "pd.DataFrame":
        """A row for each exception to each rule, with the line that it comes from."""
        names = ("child", "speaker", "age", "rule", "context")
        rows = [
            {name: rule[name] for name in names if name in rule} | exception
            for rule in self.rule_records
            for exception in rule["exception_list"]
        ]
        return frame(rows, ["rule", "stem", "form", "place"])

    @cached_property
    def trace_records(self) -> list[Record]:
        """The rows of `trace`."""
        raise InputError("Only a word list has a trace. For transcripts, use cumulative.")

    @cached_property
    def trace(self) -> "pd.DataFrame":
        """Each rule's counts whenever the growing `vocabulary` gives it another word."""
        return frame(self.trace_records)

    def turning_points(self) -> list[Record]:
        """The rows of the trace at which a rule first appears, or its verdict changes."""
        runs = groupby(self.trace_records, itemgetter("rule", "context", "productive"))
        return [next(steps) for _, steps in runs]

    def figure(self) -> "Figure":
        """Exceptions and the threshold against vocabulary or, for transcripts, against age."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """What `wuglab tolerance --json` prints."""
        return {"rules": self.rule_records, "notes": self.notes}

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Bullets, Table

        return [Table(self.rules), *([Bullets(self.notes)] if self.notes else [])]
