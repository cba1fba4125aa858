"""What is worked out from a grammar once in a process, for all the seeds that share it."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from random import Random

from wuglab.core.records import Symbols
from wuglab.design.grammar.chart import Chart
from wuglab.design.grammar.normal_form import NormalForm
from wuglab.design.grammar.parser import Parser, Spans
from wuglab.design.grammar.productions import Expansion, Grammar
from wuglab.design.grammar.sampler import distinct_strings
from wuglab.design.pools import Words


class Compiled:
    """The strings that one expansion makes, by a grammar."""

    def __init__(self, grammar: Grammar, start: Expansion) -> None:
        self.grammar = grammar
        self.form = NormalForm(grammar, start)
        self._pools = [term.name for term in self.form.terminals.values() if term.kind == "pool"]
        self._chart = lru_cache(maxsize=2)(self._new_chart)
        self._spelling = lru_cache(maxsize=2)(Chart.spelling)
        self.spans = lru_cache(maxsize=4)(self._spans)

    def _new_chart(self, sizes: tuple[int, ...]) -> Chart:
        return Chart(self.form, self.grammar.pools, dict(zip(self._pools, sizes, strict=True)))

    def chart(self, sizes: Mapping[str, int]) -> Chart:
        return self._chart(tuple(sizes[pool] for pool in self._pools))

    def sample(self, lengths: Mapping[int, float], words: Words, rng: Random) -> Iterator[Symbols]:
        chart = self.chart(words.sizes)
        spell = self._spelling(chart, words).__getitem__
        return (tuple(map(spell, string)) for string in distinct_strings(chart, lengths, rng))

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.form)

    def _spans(self, symbols: Symbols, words: Words) -> Spans:
        return self.parser.spans(symbols, words)


compiled = lru_cache(maxsize=64)(Compiled)
