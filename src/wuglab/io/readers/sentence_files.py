"""What `score` is given: sentences or pairs, from lists, files, or whole folders of files."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wuglab.core.errors import InputError, count
from wuglab.io.readers.corpus import is_table, read_corpus
from wuglab.io.readers.grids import is_path
from wuglab.io.readers.pairs import (
    JSON_LINES,
    Format,
    PairColumns,
    find_format,
    holds_pairs,
    read_minimal_pairs,
)
from wuglab.io.readers.tables import Source

# Zorro names each file for its phenomenon and paradigm. Its lines look like any sentences.
_ZORRO = re.compile(
    "(agreement_determiner_noun|agreement_subject_verb|anaphor_agreement|argument_structure|binding"
    "|case|ellipsis|filler-gap|irregular|island-effects|local_attractor|npi_licensing|quantifiers)"
    r"-[a-z][a-z0-9_]*\.txt"
)
_NO_DATA = re.compile(r"\.|~\$|readme|licen[cs]e", re.IGNORECASE)


class Sentences(NamedTuple):
    """Sentences in order. The members of a pair follow one another, the good one first."""

    texts: Sequence[str]
    sources: Sequence[str]
    """Where each was written."""
    groups: Sequence[str]
    """Each pair's group; empty for single sentences."""
    columns: dict[str, Sequence[Any]]
    """The user's other columns, with a value for each pair or single sentence."""
    notes: list[str]

    @property
    def rows(self) -> int:
        return len(self.groups) or len(self.texts)


class FileOptions(NamedTuple):
    """What the user said of the files."""

    format: Format | Literal["auto"]
    sentence: str | None
    chosen: PairColumns
    encoding: str | None


def is_folder(source: Any) -> bool:
    return is_path(source) and os.path.isdir(source)  # noqa: PTH112 (pathlib fails on long names)


def list_sources(given: Sequence[Source], notes: list[str]) -> list[Source]:
    """Each source once, with a folder or a list of paths as its files."""
    sources: dict[object, Source] = {}
    for place, each in enumerate(given):
        listed = list(each) if isinstance(each, Iterator) else each
        paths: Any = listed if _lists_paths(listed) else [listed] * is_path(listed)
        for path in paths:
            for file in _files_in(Path(path), notes) if is_folder(path) else [path]:
                sources.setdefault(Path(file).resolve(), file)
        if not paths:
            sources[place] = listed
    return list(sources.values())


def read_sentences(sources: Sequence[Source], options: FileOptions, several: bool) -> Sentences:
    """With `several`, a column `file` names each row's source, and groups pairs that have none."""
    if options.sentence and any(options.chosen):
        raise InputError("Name either the column of sentences or those of pairs, not both.")
    if not several:
        return _read(sources[0], options, False)
    parts, names = [_read(source, options, True) for source in sources], _names(sources)
    paired = {bool(part.groups): name for name, part in zip(names, parts, strict=True)}
    if len(paired) > 1:
        raise InputError(
            f"{paired[True]} holds pairs, but {paired[False]} single sentences. Score them apart "
            "or, if all are paired lines, give --format zorro."
        )
    headings = dict.fromkeys(heading for part in parts for heading in part.columns)
    columns: dict[str, Sequence[Any]] = {
        "file": [name for name, part in zip(names, parts, strict=True) for _ in range(part.rows)]
    }
    for heading in headings:
        cells = [cell for p in parts for cell in p.columns.get(heading, [None] * p.rows)]
        columns["input_file" if heading == "file" else heading] = cells
    notes = [note for part in parts for note in part.notes]
    if False in paired and options.format == "auto" and all(len(p.texts) % 2 == 0 for p in parts):
        notes.append("These were read as single sentences. For paired lines, give --format zorro.")
    return Sentences(
        [text for part in parts for text in part.texts],
        [source for part in parts for source in part.sources],
        [g or name for name, part in zip(names, parts, strict=True) for g in part.groups],
        columns,
        notes,
    )


def _read(source: Source, options: FileOptions, several: bool) -> Sentences:
    format, sentence, chosen, encoding = options
    notes = []
    if format == "auto":
        format = "zorro" if several and _is_zorro(source) else find_format(source, encoding)
        if format == "sentences" and _is_zorro(source):
            notes.append(f"{source} is named like Zorro's. To score pairs, give --format zorro.")
    named = sentence or chosen.good or chosen.bad or (chosen.group and format != "blimp")
    if named and options.format not in ("auto", "table"):
        raise InputError(f"format is {format!r}, but only a table has columns to name.")
    format = "table" if named else format
    unpaired = format == "table" and not named and not holds_pairs(source, encoding)
    if sentence or unpaired or format == "sentences":
        corpus = read_corpus(source, table=format == "table", column=sentence, encoding=encoding)
        places = [corpus.where(index) for index in range(len(corpus.sentences))]
        return Sentences(corpus.sentences, places, [], {**corpus.columns}, [*corpus.notes, *notes])
    pairs, groups, notes, columns = read_minimal_pairs(source, format, encoding, chosen)
    members = [item for pair in pairs for item in pair]
    texts = [" ".join(item.symbols) for item in members]
    return Sentences(texts, [item.source for item in members], groups, {**columns}, notes)


def _lists_paths(source: Any) -> bool:
    """Whether a list holds paths, perhaps as texts from `glob.glob`, and not sentences."""
    entries = source if isinstance(source, list | tuple) else []
    texts = [entry for entry in entries if not isinstance(entry, os.PathLike)]
    if not all(isinstance(text, str) and _may_hold_data(Path(text)) for text in texts):
        return False
    return len(texts) < len(entries) or any(map(os.path.isfile, texts))


def _may_hold_data(path: Path) -> bool:
    return is_table(path) or path.suffix.lower() in (".txt", *JSON_LINES)


def _is_zorro(source: Source) -> bool:
    return is_path(source) and bool(_ZORRO.fullmatch(Path(str(source)).name))


def _files_in(folder: Path, notes: list[str]) -> list[Path]:
    """A folder's files of sentences, without others such as a README or earlier scores."""
    every = sorted(p for p in folder.iterdir() if p.is_file() and not _NO_DATA.match(p.name))
    files = [path for path in every if path.suffix.lower() == ".jsonl"]
    if not files and any(map(_is_zorro, every)):
        files = [path for path in every if path.suffix.lower() == ".txt"]
    files = files or list(filter(_may_hold_data, every))
    if not files:
        deeper = (path for depth in ("*/*", "*/*/*") for path in sorted(folder.glob(depth)))
        near = next((p.parent for p in deeper if p.suffix == ".jsonl" or _is_zorro(p)), None)
        raise InputError(
            f"{folder} has no .jsonl, .txt or table of sentences."
            + (f" Did you mean {near}?" if near else "")
        )
    if others := [path.name for path in every if path not in files]:
        notes.append(
            f"Left out {count(len(others), 'other file')} in {folder}, such as {others[0]}."
        )
    return files


def _names(sources: Sequence[Source]) -> list[str]:
    """A file's name without its suffix, or its whole path if another has that name."""
    paths = [Path(str(s)) if is_path(s) else Path(f"list {n}") for n, s in enumerate(sources, 1)]
    distinct = len({path.stem for path in paths}) == len(paths)
    return [path.stem if distinct else path.as_posix() for path in paths]
