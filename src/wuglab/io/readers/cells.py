"""Which columns of a table are cells of a paradigm, and how a cell is named and tagged."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from wuglab.core.errors import InputError, choices, first_few
from wuglab.core.tags import respell, tag_features
from wuglab.io.readers.headers import heading_key
from wuglab.io.readers.tables import Table

_SAMPLE_ROWS = 60
_ABOUT_THE_LEXEME = re.compile(
    r"(.* )?(id|class|gloss|meaning|translation|comment|note|source|frequency|freq|url)s?"
    r"|lexeme|lemma|label|stem|root|gender|pos|declension|conjugation"
)


def related(words: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two columns hold forms of the same words.

    In most rows they share half the shorter's letters, and are more alike than across rows.

    >>> related(["rosa", "rex"], ["rosarum", "regum"]), related(["rosa", "rex"], ["F", "M"])
    (True, False)
    """
    rows = [(a, b) for a, b in zip(words, others, strict=True) if a and b]
    sample = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    left, right = ([_pieces(row[side]) for row in sample] for side in (0, 1))
    half, wins = len(sample) // 2, 0
    for (a, b), own, mate, stranger in zip(
        sample, left, right, right[half:] + right[:half], strict=True
    ):
        letters = [{*word} - {" "} for word in (a, b)]
        shares = 2 * len(letters[0] & letters[1]) >= min(map(len, letters))
        wins += shares and (not half or _overlap(own, mate) > _overlap(own, stranger))
    return wins > 0.6 * len(sample)


def _pieces(word: str) -> set[object]:
    letters = word.replace(" ", "")
    return {*letters, *pairwise(letters)}


def _overlap(one: set[object], other: set[object]) -> float:
    return len(one & other) / len(one | other)


def words_in(table: Table, column: str) -> list[str]:
    """A column's cells, with the missing ones empty."""
    cells = zip(table.text(column, blank=True), table.missing(column), strict=True)
    return ["" if gap else cell for cell, gap in cells]


def cell_columns(table: Table, start: str | None = None) -> list[str]:
    """The columns, of those that nobody asked for, that hold forms of the same lexemes.

    They are related to `start` or, without it, to the first column that has any such relative.
    """
    columns = {
        name: words_in(table, name)
        for name in table.others
        if name == start
        or not (_ABOUT_THE_LEXEME.fullmatch(heading_key(name)) or table.is_numeric(name))
    }
    for first in [start] if start else [*columns][:10]:
        found = [first]
        # A suppletive cell may be like its neighbours alone.
        for known in found:
            found += [n for n in columns if n not in found and related(columns[known], columns[n])]
        if found[1:]:
            return [name for name in columns if name in found]
    return []


def matching_cell(wish: str, cells: Collection[str]) -> str | None:
    """The cell of that name or else, whatever the case, order and marks, with those features."""
    if wish in cells:
        return wish
    for key in (list, frozenset):
        fits = [cell for cell in cells if key(_features(cell)) == key(_features(wish))]
        if len(fits) == 1:
            return fits[0]
    return None


def named_cell(wish: str, cells: Collection[str], name: str) -> str:
    """As `matching_cell`, for a cell that must be there."""
    if (cell := matching_cell(wish, cells)) is None:
        raise no_such_cell(wish, cells, name)
    return cell


def no_such_cell(wish: str, cells: Collection[str], name: str) -> InputError:
    """The message for a misspelled cell."""
    suggestion = choices(wish, cells).partition("Allowed")[0]
    return InputError(f"{name} has no cell {wish!r}. {suggestion}It has {first_few(cells)}.")


def _features(cell: str) -> list[str]:
    return tag_features(re.sub(r"[._-]", ";", cell.casefold()))


def tags_of(cells: Sequence[str]) -> dict[str, str]:
    """Each cell as a bundle of features, unless only their order tells two cells apart.

    >>> tags_of(["gen.pl", "V.PTCP;PST", "1sg.3pl", "3pl.1sg"])
    {'gen.pl': 'gen;pl', 'V.PTCP;PST': 'V.PTCP;PST', '1sg.3pl': '1sg.3pl', '3pl.1sg': '3pl.1sg'}
    """
    tags = {cell: cell if ";" in cell else re.sub(r"[._\s]+", ";", cell) for cell in cells}
    merged = respell(tags.values())
    spellings = [merged[tag] for tag in tags.values()]
    return {
        cell: tag if spellings.count(merged[tag]) == 1 else re.sub(r"[;,|\s]+", ".", cell)
        for cell, tag in tags.items()
    }
