"""Sentences of natural text: a file with one a line, a table's column, or a list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wuglab.core.errors import InputError
from wuglab.io.readers import grids
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.text import clean, read_lines, spaced_once

MAX_CORPUS_BYTES = 256 << 20
_MARKUP = {".cha": "CHAT", ".conllu": "CoNLL-U", ".json": "JSON", ".jsonl": "JSON", ".xml": "XML"}
# R heads a vector's one column x.
SENTENCE = Column(
    "sentence", ("sentences", "text", "utterance", "stimulus", "stimuli", "string", "x")
)


@dataclass(frozen=True)
class Corpus:
    """Sentences in order, repeats kept, with single spaces between their words."""

    sentences: Sequence[str]
    place: str
    numbers: Sequence[int]
    notes: Sequence[str] = field(default_factory=list)
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """A table's other columns."""

    def where(self, index: int) -> str:
        """The place of a sentence, such as `corpus.txt, line 4`."""
        return f"{self.place} {self.numbers[index]}"


def read_corpus(
    source: Source,
    *,
    table: bool | None = None,
    column: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read sentences. Unless told, a source is a table by its suffix or type, or by a `column`."""
    if column or (is_table(source) if table is None else table):
        return _from_table(source, column, encoding)
    markup = _MARKUP.get(Path(str(source)).suffix.lower()) if grids.is_path(source) else None
    notes = [f"{source} is {markup}, but each whole line was taken for a sentence."] * bool(markup)
    place, lines = numbered_lines(source, encoding, notes)
    return Corpus(
        spaced_once([line for _, line in lines]), place, [number for number, _ in lines], notes
    )


def is_table(source: Any) -> bool:
    """Whether a source is a spreadsheet, a CSV or TSV file, or rows and columns in memory."""
    if grids.is_path(source):
        return grids.is_workbook(source) or Path(source).suffix.lower() in (".csv", ".tsv")
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], dict | list | tuple)
    return isinstance(source, dict) or hasattr(source, "columns")


def numbered_lines(
    source: Any, encoding: str | None, notes: list[str]
) -> tuple[str, list[tuple[int, str]]]:
    """What messages call a line of a file or list, and each one that is not blank."""
    if grids.is_path(source):
        lines = read_lines(source, MAX_CORPUS_BYTES, encoding=encoding, notes=notes)
        return f"{source}, line", lines
    lines = []
    for number, line in enumerate(source, 1):
        if not isinstance(line, str):
            raise InputError(f"Sentence {number} is {line!r}, but should be a text.")
        if text := clean(line).strip():
            lines.append((number, text))
    if not lines:
        raise InputError("The list of sentences is empty.")
    return "Sentence", lines


def other_columns(table: Table) -> dict[str, list[str]]:
    """The columns that nobody asked for, which a user will want beside the results."""
    return {name: table.text(name, blank=True) for name in table.others}


def unheaded(table: Table, kind: str) -> list[str]:
    """A note that quotes a file's first row, if that was taken for data."""
    if table.headings or table.name == "the table":
        return []
    return [
        f"{table.where(0)} was taken for a {kind}, not a header: {grids.shown(table.rows[0][1])}."
    ]


def _from_table(source: Source, column: str | None, encoding: str | None) -> Corpus:
    wanted = [replace(SENTENCE, chosen=column)]
    table = read_table(source, wanted, ["sentence"], spaces=False, encoding=encoding)
    if table.others and not table.headings and not column:
        raise InputError(
            f"{table.name} has several columns, and none is headed sentence (or good and bad, for "
            "pairs). Name one with --sentence or, if each whole line is a sentence, save it as a "
            ".txt file."
        )
    sentences = spaced_once(table.text("sentence"))
    notes = [*table.notes, *unheaded(table, "sentence")]
    return Corpus(sentences, table.place, [n for n, _ in table.rows], notes, other_columns(table))
