"""The result of `score`: surprisals of sentences and words, and accuracy on minimal pairs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from wuglab.api.pair_marks import PairMarks, across_groups, in_words
from wuglab.api.result import Result, frame
from wuglab.core.errors import InputError
from wuglab.io.output import Output
from wuglab.io.readers.grids import is_workbook
from wuglab.io.writers import csv_bytes, workbook_bytes
from wuglab.learners.pretrained.sentences import Method, Row, Scored

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.report.page import Block


@dataclass(frozen=True, repr=False)
class Scores(Result):
    """Sentences in the order given. Minimal pairs follow one another, the good member first."""

    method: Method
    scored: Sequence[Scored]
    pair_groups: Sequence[str]
    """Each pair's group; empty for single sentences."""
    notes: Sequence[str]
    _inputs: Sequence[Path] = ()
    _columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The user's other columns, with a value for each pair or single sentence."""
    average: bool = False
    """Whether a sentence's surprisal is the mean over its pieces, not the sum."""
    baselines: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each sentence's surprisal under a unigram and a bigram, for a model that wuglab trained."""

    @property
    def sentences(self) -> "pd.DataFrame":
        """Each `sentence`, its `surprisal` and its number of `pieces`.

        Here, in `words` and in `pairs`, the other columns of your table come first.
        """
        return self._framed([each.row() for each in self.scored], range(len(self.scored)))

    @property
    def words(self) -> "pd.DataFrame":
        """Each `word` with its `surprisal`, the `number` of its sentence and its `position`."""
        rows = self.word_rows()
        return self._framed(rows, [row["number"] - 1 for row in rows])

    @property
    def pairs(self) -> "pd.DataFrame":
        """Each pair's members and their surprisals. `correct` is 1, 0, or 0.5 for a tie.

        `luce` is the probability of choosing the good member, p(good) / (p(good) + p(bad)).
        """
        return self._framed(self.pair_rows(), range(0, 2 * len(self.pair_groups), 2))

    @property
    def groups(self) -> "pd.DataFrame":
        """Each group's `accuracy`, from `low` to `high`, its mean `luce`, and its baselines."""
        return frame(self.group_rows())

    @property
    def accuracy(self) -> float | None:
        """The share of pairs whose good member is less surprising; None for single sentences."""
        return self._overall["accuracy"] if self.pair_groups else None

    @property
    def luce(self) -> float | None:
        """The mean probability of choosing a pair's good member; None for single sentences."""
        return self._overall["luce"] if self.pair_groups else None

    def save(self, file: str | PathLike[str], words: bool = False) -> Path:
        """Write the pairs, or else the sentences, as CSV or `.xlsx`; with `words`, the words.

        The only file that this replaces is one of scores, unchanged since wuglab wrote it.
        """
        path = Path(file)
        table = self.words if words else self._table()
        encode = workbook_bytes if path.suffix.lower() == ".xlsx" else csv_bytes
        scores_output(path, self._inputs).write({path.name: encode(table)})
        return path

    def word_rows(self) -> list[Row]:
        return [
            {"number": number, "position": position, **word}
            for number, each in enumerate(self.scored, 1)
            for position, word in enumerate(each.words(), 1)
        ]

    def pair_rows(self) -> list[Row]:
        grouped = any(self.pair_groups)
        pairs = zip(self.pair_groups, self.scored[::2], self.scored[1::2], strict=False)
        return [
            {
                **({"group": group} if grouped else {}),
                "good": good.sentence,
                "bad": bad.sentence,
                "good_surprisal": good.surprisal,
                "bad_surprisal": bad.surprisal,
                "correct": self._marks.correct[at],
                "luce": self._marks.luce[at],
                **{f"{name}_correct": own[at] for name, own in self._marks.baselines.items()},
            }
            for at, (group, good, bad) in enumerate(pairs)
        ]

    def group_rows(self) -> list[Row]:
        members: dict[str, list[int]] = defaultdict(list)
        for at, group in enumerate(self.pair_groups):
            members[group].append(at)
        return [{"group": group, **self._marks.tally(each)} for group, each in members.items()]

    def to_json(self, words: bool = False) -> list[Row] | Row:
        """A list of sentences or, for pairs, their accuracy with the details."""
        rows = [each.row() | ({"words": each.words()} if words else {}) for each in self.scored]
        if not self.pair_groups:
            return rows
        settings = {"method": self.method, "average": self.average}
        details = {"groups": self.group_rows(), "pairs": self.pair_rows()}
        return self._overall | settings | details | ({"sentences": rows} if words else {})

    def summary(self) -> str:
        how: str = "left-to-right surprisal" if self.method == "causal" else self.method
        how += ", averaged over pieces" * self.average
        if self.pair_groups:
            return in_words(self._overall, how)
        text = f"Surprisal of {len(self.scored):,} sentence(s) by {how}, in nats."
        if not self.baselines:
            return text
        own = fmean(each.surprisal for each in self.scored)
        means = " and ".join(f"a {name} {fmean(of):.2f}" for name, of in self.baselines.items())
        return f"{text} The mean is {own:.2f}. From the model's training text, {means}."

    @cached_property
    def _marks(self) -> PairMarks:
        return PairMarks.of(self.scored, self.baselines)

    @cached_property
    def _overall(self) -> Row:
        whole = self._marks.tally(range(len(self.pair_groups)))
        return whole | {"across_groups": across_groups(self.group_rows())}

    def _framed(self, rows: list[Row], sentences: Sequence[int]) -> "pd.DataFrame":
        """Rows beside the user's columns. One that has the name of ours becomes `input_<name>`."""
        table, members = frame(rows), 2 if self.pair_groups else 1
        ours = list(table.columns)
        for name, cells in self._columns.items() if rows else ():
            values = [cells[at // members] for at in sentences]
            if name == "group" and name in ours and values == list(table[name]):
                continue
            heading = name
            while heading in table:
                heading = f"input_{heading}"
            table.insert(len(table.columns) - len(ours), heading, values)
        return table

    def _table(self) -> "pd.DataFrame":
        return self.pairs if self.pair_groups else self.sentences

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Table, Text

        groups = [Table(self.groups)] if any(self.pair_groups) else []
        return [*map(Text, [self.summary(), *self.notes]), *groups, Table(self._table())]


def scores_output(path: Path, inputs: Iterable[Path]) -> Output:
    """The guard of a file of scores, which has checked that the file may be written."""
    if is_workbook(path) and path.suffix.lower() != ".xlsx":
        raise InputError(f"Scores are saved as .csv or .xlsx, so give {path} one of those endings.")
    output = Output(path.parent, f"scores-{path.name}", inputs)
    if path.is_file() and not path.stat().st_size:  # Such as mktemp makes.
        output.adopt([path.name])
    output.check([path.name])
    return output
