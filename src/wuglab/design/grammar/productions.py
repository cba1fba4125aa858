"""A grammar as the user wrote it, and the mistakes that its productions alone reveal."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from string import digits
from typing import Literal, NamedTuple, TypeVar

from wuglab.core.errors import InputError
from wuglab.core.seeds import digest
from wuglab.design.pools import Pool

Key = TypeVar("Key")
Parts = TypeVar("Parts")

_HINTS = {"|": 'List the expansions, as in ["a", "b"].', "ε": 'The empty expansion is "".'}
_DOUBTS = 5


class Term(NamedTuple):
    """A word of an expansion: a symbol of the grammar, any word of a pool, or itself."""

    kind: Literal["symbol", "pool", "word"]
    name: str


Expansion = tuple[Term, ...]
Productions = Mapping[str, Mapping[Expansion, float]]
"""Symbol → expansion → its probability."""


@dataclass(frozen=True, eq=False)
class Grammar:
    """Equal grammars have equal digests, so that a worker process finds its tables again."""

    productions: Productions
    pools: Mapping[str, Pool]
    """Every pool of the experiment."""

    @classmethod
    def read(cls, table: Mapping[str, Mapping[str, float]], pools: Mapping[str, Pool]) -> "Grammar":
        """From symbol → the text of an expansion → its weight."""

        def term(word: str) -> Term:
            return Term("symbol" if word in table else "pool" if word in pools else "word", word)

        productions: dict[str, dict[Expansion, float]] = {}
        for symbol, weights in table.items():
            if symbol in pools:
                raise InputError(f"grammar.{symbol} has the name of a pool. Rename one of them.")
            own, total = productions.setdefault(symbol, {}), sum(weights.values())
            for text, weight in weights.items():
                expansion = tuple(map(term, text.split()))
                own[expansion] = own.get(expansion, 0) + weight / total
        ending = closure(productions, lambda terms, found: symbols_in(terms) <= found)
        if endless := [symbol for symbol in productions if symbol not in ending]:
            # Name a symbol that loops itself, and not one that merely leads to a loop.
            loops = (s for s in endless if s in _reached(productions, _named(productions[s])))
            raise InputError(
                f"grammar.{next(loops)} never ends: each of its expansions holds a symbol that "
                f"cannot finish ({', '.join(endless[:8])}). Add an expansion of words alone."
            )
        return cls(productions, pools)

    def of(self, symbols: Iterable[str]) -> "Grammar":
        """The part that these symbols lead to."""
        reached = _reached(self.productions, symbols)
        return Grammar({s: own for s, own in self.productions.items() if s in reached}, self.pools)

    def names(self, kind: str) -> list[str]:
        """Its words, or its pools, in order."""
        terms = (term for own in self.productions.values() for each in own for term in each)
        return list(dict.fromkeys(term.name for term in terms if term.kind == kind))

    def doubts(self) -> Iterator[str]:
        """Literal words that were probably meant as something else."""
        words, symbols = self.names("word"), self.productions
        names = {name.casefold(): name for name in (*symbols, *self.pools) if name[1:]}
        numbered = {name.rstrip(digits) for name in symbols if name[-1:].isdigit()} - {""}
        # Where symbols are in capitals and most words are not, a word in capitals stands out.
        capitals = sum(map(str.isupper, words))
        few_capitals = 2 * capitals < len(words) + len(self.names("pool"))
        stands_out = few_capitals and all(map(str.isupper, symbols))

        def hint(word: str) -> str | None:
            if word.casefold() in names:
                return f"Did you mean {names[word.casefold()]!r}?"
            if word[-1].isdigit() and word[1:] in symbols:
                return f"Did you mean '{word[0]} {word[1:]}'?"
            is_state = word[-1].isdigit() and word.rstrip(digits) in numbered
            if is_state or (stands_out and word.isupper()):
                return "It looks like a symbol, but has no expansions."
            return _HINTS.get(word)

        hinted = ((word, text) for word in words if (text := hint(word)))
        for word, text in islice(hinted, _DOUBTS):
            yield f"In [grammar], {word!r} is a literal word. {text}"

    @contextmanager
    def suspected(self) -> Iterator[None]:
        """Add the `doubts` to any error, since a misread word may be its cause."""
        try:
            yield
        except InputError as error:
            if doubts := list(self.doubts()):
                raise InputError(" ".join([str(error), *doubts])) from None
            raise

    @cached_property
    def content(self) -> list[object]:
        return [(symbol, list(own.items())) for symbol, own in self.productions.items()]

    @cached_property
    def _digest(self) -> str:
        return digest(self.content, self.pools)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grammar) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)


def symbols_in(expansion: Expansion) -> set[str]:
    return {term.name for term in expansion if term.kind == "symbol"}


def closure(
    productions: Mapping[Key, Iterable[Parts]],
    holds: Callable[[Parts, set[Key]], bool],
    given: Iterable[Key] = (),
) -> set[Key]:
    """The symbols with an expansion of which something holds, given the symbols found so far."""
    found, size = set(given), -1
    while size < (size := len(found)):
        # Grammars are mostly written from the top down, so one pass from the bottom finds most.
        for symbol in reversed(list(productions)):
            if symbol not in found and any(holds(each, found) for each in productions[symbol]):
                found.add(symbol)
    return found


def _named(expansions: Iterable[Expansion]) -> set[str]:
    return set().union(*map(symbols_in, expansions))


def _reached(productions: Productions, symbols: Iterable[str]) -> set[str]:
    reached, waiting = set(), list(symbols)
    while waiting:
        if (symbol := waiting.pop()) not in reached:
            reached.add(symbol)
            waiting += _named(productions[symbol])
    return reached
