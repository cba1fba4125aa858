"""A file of strings: one a line, with spaces between its symbols."""

from pathlib import Path

from wuglab.readers.text import read_lines
from wuglab.records import Item, Template

MAX_FILE_BYTES = 64 << 20


def read_strings(path: str | Path, template: Template = "rule") -> list[Item]:
    """Every line that is not blank, in order and with repeats, each with its `source`."""
    symbols: dict[str, str] = {}
    return [
        Item(
            # Equal symbols share one object, which keeps a long file small in memory.
            tuple([symbols.setdefault(symbol, symbol) for symbol in line.split()]),
            template,
            f"{path}, line {number}",
        )
        for number, line in read_lines(path, MAX_FILE_BYTES)
    ]
