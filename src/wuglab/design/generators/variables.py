"""The variables of a template that names grammar symbols: filling them, and finding them again."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from wuglab.core.records import Symbols
from wuglab.design.generators.templates import Slot
from wuglab.design.grammar.normal_form import NormalForm
from wuglab.design.grammar.parser import Spans, places
from wuglab.design.grammar.productions import Expansion, Term
from wuglab.design.pools import Words

MARK = ""
"""Stands before each variable's words while they are drawn. No word is empty."""


class Phrase(NamedTuple):
    """A place for one string of a grammar's symbol."""

    symbol: str
    name: str | int
    """The slot that names it, or else which occurrence of the symbol it is on its side."""


Variable = Slot | Phrase
Part = str | Variable
Binding = dict[Variable, Symbols]


def term_of(part: Part) -> Term:
    if isinstance(part, str):
        return Term("word", part)
    return Term("pool", part.pool) if isinstance(part, Slot) else Term("symbol", part.symbol)


def marked(variables: Sequence[Variable]) -> Expansion:
    return tuple(term for each in variables for term in (Term("word", MARK), term_of(each)))


def filled(side: Sequence[Part], binding: Binding) -> Symbols:
    return tuple(chain.from_iterable((p,) if isinstance(p, str) else binding[p] for p in side))


class Parse(NamedTuple):
    """A string that has been parsed."""

    form: NormalForm
    symbols: Symbols
    spans: Spans
    words: Words

    def bindings(self, side: Sequence[Part], given: Binding) -> Iterator[Binding]:
        """Each way in which a side makes the string, with the variables that are already given."""
        waiting = [(0, 0, given)]
        while waiting:
            done, at, binding = waiting.pop()
            if done == len(side):
                yield from [binding] * (at == len(self.symbols))
            elif isinstance(part := side[done], str) or part in binding:
                known = filled([part], binding)
                if self.symbols[at : at + len(known)] == known:
                    waiting.append((done + 1, at + len(known), binding))
            else:
                for end in self._ends(part, at):
                    waiting.append((done + 1, end, binding | {part: self.symbols[at:end]}))

    def _ends(self, variable: Variable, at: int) -> Iterator[int]:
        if isinstance(variable, Phrase):
            node = self.form.nodes[term_of(variable)]
            yield from places(self.spans[at].get(node, 0))
            yield from [at] * (node in self.form.empty)
        elif at < len(self.symbols) and self.symbols[at] in self.words.members[variable.pool]:
            yield at + 1
