"""A table's rows as words in segments: the types of a training list, and the rows of a test."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from wuglab.core.errors import InputError
from wuglab.core.records import MAX_WORD_LENGTH, Symbols, Word
from wuglab.core.segments import Segmenter
from wuglab.core.tags import respell
from wuglab.io.readers.cells import words_in
from wuglab.io.readers.grids import shown
from wuglab.io.readers.layouts import holds_tags
from wuglab.io.readers.productions import Counts, read_counts
from wuglab.io.readers.tables import Table

_BETWEEN_FORMS = re.compile(r"\s*[/,;]\s*| ~ | or ")
_DOUBTFUL = re.compile(r"[/,;|~(]| or ")


@dataclass(frozen=True)
class WordList:
    """A file's words in order, with one entry of each other list for each word."""

    words: list[Word]
    places: list[str]
    """Such as `verbs.csv, line 4`."""
    ratings: list[float] | None = None
    """NaN where a row has none."""
    classes: list[str] | None = None
    has_frequencies: bool = False
    notes: list[str] = field(default_factory=list)
    doublets: dict[int, list[Symbols]] = field(default_factory=dict)
    """The forms of each test row that gives several. Its word has the first."""
    has_answers: bool = True
    """False if the forms are candidates that people rated or chose among."""
    counts: Counts | None = None


def doublet_in(cell: str) -> list[str]:
    """The forms in a cell such as `dreamed/dreamt`."""
    return parts if all(parts := _BETWEEN_FORMS.split(cell)) else [cell]


def training_list(table: Table, segmenter: Segmenter, separator: str) -> WordList:
    """Its distinct types, less the rows that lack a form."""
    needed = "class" if "class" in table else "form"
    if needed not in table or holds_tags(table, "form"):
        raise InputError(f"{table.name} has numbers or tags where its forms should be.")
    table = _without_missing(table, needed)
    counts, labels = _frequencies(table), table.text("class", blank=True)
    first_rows: dict[tuple[Symbols, Symbols | None, str, str], int] = {}
    totals: dict[object, float] = {}
    rows = 0
    for index, (stem, forms, tag) in enumerate(_entries(table, segmenter, separator)):
        for form in forms or (None,):
            key = stem, form, tag, labels[index]
            first_rows.setdefault(key, index)
            totals[key] = totals.get(key, 0) + counts[index] / (len(forms) or 1) if counts else 1.0
            rows += 1
    words = [Word(*key[:3], total) for key, total in zip(first_rows, totals.values(), strict=True)]
    notes = table.notes
    if repeats := rows - len(words):
        notes.append(f"{table.name}: {repeats:,} repeated row(s) counted once.")
    if doublets := len(words) - len({(word.stem, word.tag) for word in words}):
        untagged = table.others and "tag" not in table and doublets > len(words) / 10
        notes.append(
            f"{table.name}: {doublets:,} row(s) give a stem another form; both forms are kept."
            + (" If a column tells them apart, name it with --tag." if untagged else "")
        )
    places = [table.where(index) for index in first_rows.values()]
    classes = [key[3] for key in first_rows] if "class" in table else None
    return WordList(words, places, None, classes, "frequency" in table, notes)


def _without_missing(table: Table, column: str) -> Table:
    gaps = table.missing(column)
    if all(gaps):
        raise InputError(f"{table.where(0)}: the {column} is missing, here and in every row.")
    if not any(gaps):
        return table
    first = gaps.index(True)
    table.notes.append(
        f"Left out {sum(gaps):,} row(s) whose {column} is missing, first "
        f"{table.where(first)}: {shown(table.rows[first][1])}."
    )
    return replace(table, rows=[row for row, gap in zip(table.rows, gaps, strict=True) if not gap])


def _frequencies(table: Table) -> list[float]:
    if "frequency" not in table:
        return []
    counts = table.counts("frequency", blank=True)
    if missing := [index for index, count in enumerate(counts) if math.isnan(count)]:
        table.notes.append(
            f"{len(missing):,} row(s) have no frequency and count as 0, first "
            f"{table.where(missing[0])}."
        )
    return [0.0 if math.isnan(count) else count for count in counts]


def tested_list(table: Table, segmenter: Segmenter, separator: str, train: WordList) -> WordList:
    """Its rows in order, with the training list's tags."""
    tags, counts = {word.tag for word in train.words}, None
    if "form" in table and any(name in table for name in ("rating", "frequency", "count")):
        table = table.without_summaries("stem", unless="form")
    if "count" in table:
        trained = [separator.join(word.form or ()) for word in train.words]
        table, counts = read_counts(table, trained, separator)
    labels = table.text("class") if "class" in table else None
    if labels and "tag" not in table and tags.intersection(labels):
        table = table.with_alias("tag", "class")
    entries = _entries(table, segmenter, separator, tags)
    only_tag = min(tags) if len(tags) == 1 else ""
    words = [
        Word(stem, forms[0] if forms else None, tag or only_tag) for stem, forms, tag in entries
    ]
    unseen = [index for index, word in enumerate(words) if word.tag not in tags]
    if unseen and not any(word.tag for word in words):
        table.notes.append(f"{table.name} has no tags, though every training row has one.")
    elif unseen:
        table.notes.append(
            f"{len(unseen):,} test row(s) have a tag that no training row has, such as "
            f"{words[unseen[0]].tag!r} in {table.where(unseen[0])}."
        )
    ratings = table.numbers("rating", blank=True) if "rating" in table else None
    rivals = Counter((word.stem, word.tag) for word in set(words))
    contested = 2 * sum(rivals[word.stem, word.tag] > 1 for word in words) > len(words)
    numbered = contested and any(map(table.is_numeric, ["frequency", *table.others]))
    if (judged := ratings or numbered or counts) and not counts:
        table.notes.append(
            f"{table.name} has forms that people judged, so it gives no accuracy."
            + ("" if ratings else " Name their numbers with --count or --rating.")
        )
    doublets = {index: forms for index, (_, forms, _) in enumerate(entries) if len(forms) > 1}
    places = [table.where(index) for index in range(len(words))]
    if counts and doublets:
        raise InputError(f"{places[min(doublets)]}: a count is of one form, but the cell has more.")
    return WordList(
        words, places, ratings, labels, False, table.notes, doublets, not judged, counts
    )


def _entries(
    table: Table, segmenter: Segmenter, separator: str, known_tags: Collection[str] = ()
) -> list[tuple[Symbols, list[Symbols], str]]:
    """Each row's stem, its forms and its tag."""
    stems, forms, tags = table.text("stem"), words_in(table, "form"), words_in(table, "tag")
    spellings = respell(tags, known_tags)
    if other := next((tag for tag, spelling in spellings.items() if tag != spelling), None):
        table.notes.append(
            f"{table.name}: tags with the same features are one, such as {other!r} and "
            f"{spellings[other]!r}."
        )
    cut_stem, cut_form = (_cutter(cells, segmenter, separator) for cells in (stems, forms))
    entries, doubled = [], []
    for index, (stem, form, tag) in enumerate(zip(stems, forms, tags, strict=True)):
        parts = [form] if form else []
        if _DOUBTFUL.search(form) and not _DOUBTFUL.search(stem):
            parts = doublet_in(form)
            doubled.append((index, parts))
        entry = cut_stem(stem), [*map(cut_form, parts)], spellings[tag]
        if len(stem + form) > MAX_WORD_LENGTH:
            _check_length(table.where(index), [entry[0], *entry[1]])
        if "\n" in stem or "\n" in form:
            raise InputError(f"{table.where(index)}: a word holds a line break or an open quote.")
        entries.append(entry)
    for index, parts in doubled[:1]:
        table.notes.append(
            f"{len(doubled):,} cell(s) may hold two forms. The first, in {table.where(index)}, "
            f"was read as {' and '.join(map(repr, parts))}."
        )
    return entries


def _check_length(place: str, words: Sequence[Symbols]) -> None:
    if (length := max(map(len, words))) > MAX_WORD_LENGTH:
        raise InputError(
            f"{place}: a word has {length:,} segments; the limit is {MAX_WORD_LENGTH}."
        )


def _cutter(cells: list[str], segmenter: Segmenter, separator: str) -> Callable[[str], Symbols]:
    """How to cut a column: at spaces if the list and this column have them, else as asked."""
    spaced = separator and 2 * sum(" " in cell for cell in cells) > sum(map(bool, cells))
    return (Segmenter("spaces") if spaced else segmenter).split
