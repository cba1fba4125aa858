"""The strings of each node and length, and exact counts of them.

A string here has one character for each word, so it is the same whatever words a seed invents.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, product

from wuglab.core.errors import InputError
from wuglab.design.grammar.normal_form import START, NormalForm, log_sum
from wuglab.design.grammar.productions import Term
from wuglab.design.pools import Pool, Words

MAX_JOINS = 10_000_000
"""The most strings that are built, repeats included, to tell a grammar's distinct ones apart."""
_SYMBOLS_A_JOIN = 40
"""A long string counts as one more for every so many symbols, which bounds the memory too."""


class Cell:
    """The strings that one node makes at one length, or the words of a pool."""

    __slots__ = (
        "bounds",
        "least",
        "length",
        "most",
        "node",
        "options",
        "strings",
        "tried",
        "weights",
    )

    def __init__(self, node: int, length: int) -> None:
        self.node, self.length = node, length
        self.options: Sequence[Sequence[Cell | str]] = ()
        """The parts of each way to make it, last first as a stack takes them. Filled on demand."""
        self.weights: Sequence[float] = ()
        """The log probability of each option."""
        self.bounds: Sequence[float] = ()
        """Their probabilities added up, but for the last."""
        self.least, self.most = 0, 0
        """Bounds on the number of its distinct strings."""
        self.strings: dict[str, float] | None = None
        """Each with its probability, once they have been listed."""
        self.tried = -1
        """The highest cap under which listing them has been tried."""


class Chart:
    """A normal form's cells, for pools of given sizes."""

    def __init__(self, form: NormalForm, pools: Mapping[str, Pool], sizes: Mapping[str, int]):
        self.form = form
        self._cells: dict[tuple[int, int], Cell] = {}
        self._codes: dict[str | tuple[str, int], str] = {}
        self._terminals = {
            node: self._terminal(node, term, pools, sizes) for node, term in form.terminals.items()
        }
        self._joins = 0

    def _terminal(
        self, node: int, term: Term, pools: Mapping[str, Pool], sizes: Mapping[str, int]
    ) -> Cell | str:
        if term.kind == "word":
            return self._code(term.name)
        size, cell = sizes[term.name], Cell(node, 1)
        # A listed word is the same word wherever it occurs, and an invented one is like no other.
        words = pools[term.name].words[:size] or [(term.name, index) for index in range(size)]
        _set_options(cell, list(map(self._code, words)), [0.0] * size)
        return cell

    def _code(self, word: str | tuple[str, int]) -> str:
        if len(self._codes) > sys.maxunicode:
            raise InputError(f"The grammar has more than the limit of {sys.maxunicode:,} words.")
        return self._codes.setdefault(word, chr(len(self._codes)))

    def spelling(self, words: Words) -> dict[str, str]:
        """The word that each character stands for."""
        return {
            code: word if isinstance(word, str) else words.pools[word[0]][word[1]]
            for word, code in self._codes.items()
        }

    def top(self, length: int) -> Cell:
        """The whole strings of a length that some string has."""
        self.form.sum_up_to(length)
        return self._cell(START, length)

    def _cell(self, node: int, length: int) -> Cell:
        if (node, length) not in self._cells:
            self._cells[node, length] = Cell(node, length)
        return self._cells[node, length]

    def _part(self, node: int, length: int) -> Cell | str:
        return self._terminals.get(node) or self._cell(node, length)

    def options(self, cell: Cell) -> Sequence[Sequence[Cell | str]]:
        if cell.options:
            return cell.options
        ways: list[tuple[tuple[Cell | str, ...], float]] = [
            ((self._part(right, cell.length - first), self._part(left, first)), weight)
            for left, right, first, weight in self.form.splits(cell.node, cell.length)
        ]
        if cell.length == 1:
            ways = [((self._terminals[t],), w) for t, w in self.form.leaves[cell.node].items()]
        _set_options(cell, [parts for parts, _ in ways], [weight for _, weight in ways])
        return cell.options

    def count(self, lengths: Iterable[int], enough: int) -> int:
        """The number of distinct strings of these lengths, or `enough` if there are more.

        Two bounds meet at once for most grammars that are not ambiguous. Otherwise ever larger
        sets of strings are listed, until they do or the lower one is enough.
        """
        tops, cap = list(map(self.top, lengths)), 0
        while True:
            self._joins = least = most = 0
            for top in tops:
                self._survey(top, cap)
                least, most = least + top.least, most + top.most
                if least >= enough:
                    return enough
            if least == most:
                return least
            cap = min(8 * cap + 8, enough)

    def listed(self, cell: Cell, cap: int) -> dict[str, float] | None:
        """A cell's strings if it has no more than `cap`, whatever has been listed before."""
        self._joins = 0
        self._survey(cell, 0)
        if cell.least <= cap:
            self._survey(cell, cap)
        return cell.strings if cell.least <= cap else None

    def _survey(self, top: Cell, cap: int) -> None:
        """Bound every cell below, shortest first, and list each that has at most `cap` strings."""
        waiting = [top]
        while waiting:
            cell = waiting[-1]
            if cell.strings is None and cell.tried < cap:
                parts = (part for option in self.options(cell) for part in option)
                if below := [
                    part
                    for part in parts
                    if isinstance(part, Cell) and part.strings is None and part.tried < cap
                ]:
                    waiting += below
                    continue
                _bound(cell)
                if cell.least <= cap:
                    self._list(cell, cap)
                cell.tried = cap
            waiting.pop()

    def _list(self, cell: Cell, cap: int) -> None:
        strings: dict[str, float] = defaultdict(float)
        for option, weight in zip(cell.options, cell.weights, strict=True):
            firsts, seconds, *_ = (*map(_strings, reversed(option)), {"": 1.0})
            self._joins += len(firsts) * len(seconds) * (1 + cell.length // _SYMBOLS_A_JOIN)
            if self._joins > MAX_JOINS:
                raise InputError(
                    f"The grammar makes its strings of {cell.length:,} symbols in too many ways: "
                    f"telling them apart takes more than the limit of {MAX_JOINS:,} steps. "
                    "Ask for fewer types or shorter ones, or make the grammar less ambiguous."
                )
            chance = math.exp(weight)
            for (first, p), (second, q) in product(firsts.items(), seconds.items()):
                strings[first + second] += chance * p * q
            if len(strings) > cap:
                cell.least = max(cell.least, len(strings))
                return
        cell.strings, cell.least, cell.most = strings, len(strings), len(strings)


def _set_options(cell: Cell, options: Sequence[Sequence[Cell | str]], weights: list[float]) -> None:
    total = log_sum(weights)
    cell.options, cell.weights = options, [weight - total for weight in weights]
    cell.bounds = list(accumulate(map(math.exp, cell.weights[:-1])))


def _strings(part: Cell | str) -> Mapping[str, float]:
    return {part: 1.0} if isinstance(part, str) else part.strings or {}


def _bound(cell: Cell) -> None:
    """Bound a cell's number of distinct strings from those of its parts.

    Two options may make the same strings, unless they begin, or end, with different words.
    """
    most = 0
    by_end: list[dict[str, int]] = [{}, {}]
    for option in cell.options:
        cells = [part for part in option if isinstance(part, Cell)]
        least = math.prod(part.least for part in cells)
        most += math.prod(part.most for part in cells)
        cell.least = max(cell.least, least)
        for counts, end in zip(by_end, (option[0], option[-1]), strict=True):
            if isinstance(end, str):
                counts[end] = max(counts.get(end, 0), least)
    cell.least, cell.most = max(cell.least, *(sum(each.values()) for each in by_end)), most
