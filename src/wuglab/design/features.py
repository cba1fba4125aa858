"""The features of symbols, and conditions on them."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple

from wuglab.core.errors import InputError, choices

Value = float | str
Values = dict[str, dict[str, Value]]
"""Symbol → feature → value."""

_SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0}
_EQUALITIES = {"==": operator.eq, "=": operator.eq, "!=": operator.ne}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **{"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt},
    **_EQUALITIES,
}
_OPERATOR = re.compile(f"({'|'.join(_OPERATORS)})")


class Features(NamedTuple):
    """The `[features]` table."""

    given: Values = {}  # noqa: RUF012
    ordered: tuple[str, ...] = ()
    ipa: bool = False
    """Whether a symbol that is one IPA segment has PanPhon's features, besides those given."""

    def of(self, symbols: Iterable[str]) -> Values:
        """The features of those of the symbols that have any."""
        if not (self.given or self.ipa):
            return {}
        symbols, phonetic = list(symbols), {}
        if self.ipa:
            from wuglab.core.segments import Segmenter
            from wuglab.io.readers.features import ipa_features

            split = Segmenter("ipa").split
            phonetic = ipa_features(symbol for symbol in symbols if len(split(symbol)) == 1)
        both = {s: {**phonetic.get(s, {}), **self.given.get(s, {})} for s in symbols}
        return {symbol: own for symbol, own in both.items() if own}

    def column(self, name: str, symbols: Iterable[str], source: str) -> dict[str, Value]:
        """One feature's value for those of some symbols that have it."""
        rows = self.of(symbols)
        names = dict.fromkeys(n for own in (*self.given.values(), *rows.values()) for n in own)
        if name not in names:
            raise InputError(f"{source}: {name!r} is not in [features]. {choices(name, names)}")
        return {symbol: own[name] for symbol, own in rows.items() if name in own}

    def constant(self, name: str, value: Any, source: str) -> Value:
        """A value to compare a feature with. One that no symbol could have is a mistake."""
        known = {own[name] for own in self.given.values() if name in own} or {1.0, 0.0, -1.0}
        wanted = value_of(value, source)
        if wanted in known or (name in self.ordered and isinstance(wanted, float)):
            return wanted
        shown = sorted(each if isinstance(each, str) else f"{each:g}" for each in known)
        raise InputError(f"{source}: no symbol's {name} is {value!r}. {choices(str(value), shown)}")


def read_features(table: Mapping[str, Any], read_chart: Callable[[str], Values]) -> Features:
    """A feature in the file is a scale of symbols, or symbol → value, or value → symbols."""
    chart, ordered = table.get("chart"), table.get("ordered", [])
    ordered = [ordered] if isinstance(ordered, str) else ordered
    if not isinstance(chart, str | None):
        raise InputError('features.chart should be the name of a file, or "ipa".')
    if not _is_words(ordered):
        raise InputError('features.ordered should list features, such as ["tone"].')
    given = {} if chart is None or chart == "ipa" else read_chart(chart)
    for name, entry in table.items():
        for symbol, value in () if name in ("chart", "ordered") else _column(name, entry).items():
            given.setdefault(symbol, {})[name] = value
    names = dict.fromkeys(name for own in given.values() for name in own)
    for name in ordered:
        if name not in names:
            raise InputError(f"features.ordered: {name!r} is no feature. {choices(name, names)}")
        if any(isinstance(own.get(name), str) for own in given.values()):
            raise InputError(f"features.ordered: the values of {name} must be numbers.")
    scales = [name for name in names if isinstance(table.get(name), list)]
    return Features(given, tuple(dict.fromkeys([*ordered, *scales])), chart == "ipa")


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _column(name: str, entry: Any) -> dict[str, Value]:
    source = f"features.{name}"
    if _is_words(entry):
        pairs = [(symbol, rank) for rank, symbol in enumerate(entry, 1)]
    elif isinstance(entry, dict) and all(map(_is_words, entry.values())):
        pairs = [(symbol, value) for value, symbols in entry.items() for symbol in symbols]
    elif isinstance(entry, dict):
        pairs = list(entry.items())
    else:
        raise InputError(
            f'{source} should be a scale such as ["do", "re"], or a table such as '
            '{ "+" = ["b"], "-" = ["p"] } or { do = 262 }. A file is given as chart = "...".'
        )
    column: dict[str, Value] = {}
    for symbol, written in pairs:
        if column.setdefault(symbol, value := value_of(written, source)) != value:
            raise InputError(f"{source} gives {symbol!r} two values.")
    return column


def value_of(written: Any, source: str) -> Value:
    """`+` and true are 1, `-` and false are -1, a number is itself, and other text stays text."""
    if isinstance(written, bool):
        return 1.0 if written else -1.0
    if isinstance(written, str):
        is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", written)
        return float(written) if is_number else _SIGNS.get(written, written)
    if isinstance(written, int | float) and isfinite(written):
        return float(written)
    raise InputError(f'{source}: {written!r} should be a number, "+", "-" or a word.')


@dataclass(frozen=True)
class Constraint:
    """One step of a `where`, such as `A.tone < B.tone` or `C.voice == +`."""

    text: str
    slots: tuple[str, ...]
    sign: str
    operands: tuple[Mapping[str, Value] | Value, ...] = field(compare=False)
    """Each slot's word → its value; then the constant, if there is only one slot."""

    def holds(self, words: Mapping[str, str]) -> bool:
        """Given slot → word. A template that lacks one of the slots is not bound by it."""
        if not all(slot in words for slot in self.slots):
            return True
        slots = iter(self.slots)
        left, right = (
            x[words[next(slots)]] if isinstance(x, Mapping) else x for x in self.operands
        )
        return _OPERATORS[self.sign](left, right)


def read_where(
    text: str, slots: Mapping[str, Sequence[str]], features: Features, source: str
) -> list[Constraint]:
    """The steps of a chain of comparisons. `slots` has the listed words of each plain slot."""
    first, *rest = map(str.strip, _OPERATOR.split(text))
    terms, signs = [first, *rest[1::2]], rest[::2]
    if not signs or not all(len(term.split()) == 1 for term in terms):
        raise InputError(
            f'{source} is {text!r}, but should be like "A.tone < B.tone" or "A.voice == +". '
            "For several conditions, give a list."
        )

    def named(term: str) -> tuple[str, str] | None:
        slot, dot, name = term.partition(".")
        if not dot or isinstance(value_of(term, source), float):
            return None
        if slot not in slots:
            raise InputError(f"{source}: {slot!r} is no slot of one word. {choices(slot, slots)}")
        return slot, name

    def operand(term: str, compared: str) -> Mapping[str, Value] | Value:
        if not (own := named(term)):
            return features.constant(compared, term.strip("'\""), source)
        slot, name = own
        column = features.column(name, slots[slot], source)
        for word in slots[slot] or ["an invented word"]:
            if word not in column:
                raise InputError(f"{source}: {slot} may hold {word!r}, which has no {name}.")
        return column

    steps = []
    for pair, sign in zip(pairwise(terms), signs, strict=True):
        if not (own := [each for each in map(named, pair) if each]):
            raise InputError(f"{source}: {text!r} should name a slot's feature, such as A.tone.")
        operands = tuple(
            operand(term, own[0][1]) for term in sorted(pair, key=lambda t: not named(t))
        )
        operands = operands if named(pair[0]) else operands[::-1]
        for _, name in own if sign not in _EQUALITIES else ():
            if name not in features.ordered:
                raise InputError(
                    f"{source}: {sign} needs an order. Add {name!r} to features.ordered."
                )
        steps.append(Constraint(f" {sign} ".join(pair), tuple(s for s, _ in own), sign, operands))
    return steps
