"""A user's chart of symbols and their features, given outside an experiment file."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from wuglab.core.errors import InputError, count
from wuglab.design.features import Values, read_features, value_of
from wuglab.io.readers.charts import read_symbol_chart

SymbolChart = str | PathLike[str] | Mapping[str, Mapping[str, Any]]
"""A file with a row for each symbol, `"ipa"`, or symbol → feature → value."""


def symbol_features(
    symbols: list[str], chart: SymbolChart | None, ordered: list[str], notes: list[str]
) -> Values:
    """The features of the symbols in use, read as an experiment's `[features]` are."""
    if chart is None:
        if ordered:
            raise InputError(f"{ordered[0]} is to be ordered, but no chart of features is given.")
        return {}

    def read(_: str) -> Values:
        if isinstance(chart, Mapping):
            return {
                str(symbol): {name: value_of(v, f"features[{symbol!r}]") for name, v in row.items()}
                for symbol, row in chart.items()
            }
        values, remarks = read_symbol_chart(chart)
        notes.extend(remarks)
        return values

    table = {"chart": "ipa" if chart == "ipa" else "own", "ordered": ordered}
    found = read_features(table, read).of(symbols)
    missing = [symbol for symbol in symbols if symbol not in found]
    if not found:
        raise InputError(f"The chart has none of the strings' symbols, such as {symbols[0]!r}.")
    if missing:
        notes.append(f"The chart lacks {count(len(missing), 'symbol')}, such as {missing[0]!r}.")
    return found
