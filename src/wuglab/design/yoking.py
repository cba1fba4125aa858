"""One draw of words and items for several conditions, so that only the counts differ.

Types stand in numbered places. A condition of N types and e exceptions has the first N places,
with an exception in the first e. Where the templates allow it, that exception is the place's
rule item recast: the same stem with another marker, or the same words in another order.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from wuglab.core.errors import InputError
from wuglab.core.seeds import stream
from wuglab.design.draw import Drawn, draw_training, of_types, training_types, words_of
from wuglab.design.draw_tests import draw_test
from wuglab.design.exposure import Labelled, Repetition, expose
from wuglab.design.generators.joining import joined
from wuglab.design.generators.phrased import Phrased
from wuglab.design.generators.protocol import Language, recast
from wuglab.design.generators.templates import Template
from wuglab.design.model import COLUMNS, LANGUAGE, DataSet, Design
from wuglab.design.pools import Words
from wuglab.design.stimuli import Stimuli, stimuli_from

_Types = list[Labelled]


class Yoked:
    """The stimuli of some data sets that have the same pools and the same seed."""

    def __init__(self, design: Design, data_sets: Sequence[DataSet]) -> None:
        self._design, first = design, data_sets[0]
        pools = tuple(size for size in first.sizes if size[0] not in (*COLUMNS, LANGUAGE))
        self._key = DataSet(0, 0, pools, first.seed)
        self._words = words_of(design, pools, first.seed)
        matched = self._matched(data_sets)
        self.is_matched = matched is not None
        """False if the pools are too small for it, and each data set has a draw of its own."""
        rng = stream("ranks", first.seed)
        ranks = [rng.random() for _ in range(max(data.types for data in data_sets))]
        self._types: dict[DataSet, _Types] = {}
        for data in data_sets:
            types = matched[data] if matched else _labelled(*draw_training(design, data))
            self._types[data] = [
                types[at] for at in sorted(range(len(types)), key=ranks.__getitem__)
            ]
        self._tests: dict[tuple[str, int | None], list[Drawn]] = {}

    def stimuli(self, data: DataSet, trials: Sequence[int | None]) -> Stimuli:
        """One data set's stimuli, with at most `trials` distinct items in each test set."""
        tests = {
            name: self._test(data, name, size)
            for name, size in zip(self._design.tests, trials, strict=True)
        }
        return stimuli_from(self._design, data, self._types[data], tests)

    def _matched(self, data_sets: Sequence[DataSet]) -> dict[DataSet, _Types] | None:
        design, rng = self._design, stream("train", self._key.seed)
        counts = {data: (data.types, of_types(design, data).exceptions) for data in data_sets}
        places, most = map(max, zip(*counts.values(), strict=True))
        rules = list(islice(training_types(design, self._words, rng)[0], places))
        recasts = list(_recast(design, rules[:most], self._words, rng))
        if len(rules) == places and len(recasts) == most:
            return {d: _labelled(rules[e:n], recasts[:e]) for d, (n, e) in counts.items()}
        regular = max(n - e for n, e in counts.values())
        following, breaking = training_types(design, self._words, rng)
        exceptions, rules = list(islice(breaking, most)), list(islice(following, regular))
        if len(exceptions) < most or len(rules) < regular:
            return None
        return {d: _labelled(rules[: n - e][::-1], exceptions[:e]) for d, (n, e) in counts.items()}

    def _test(self, data: DataSet, name: str, size: int | None) -> list[Drawn]:
        """Items that are new in every condition, unless they must be made from what was heard."""
        design, types = self._design, self._types[data]
        heard = expose(design, data, types)
        if design.tests[name].familiar or name in design.foils or not self.is_matched:
            own = data._replace(exceptions=0) if self.is_matched else data
            return _test_items(design, own, name, [drawn for drawn, _ in types], heard, size)
        if (name, size) not in self._tests:
            anyones = {drawn.sides: drawn for types in self._types.values() for drawn, _ in types}
            if design.exposure.in_tokens:
                heard = expose(design, max(self._types), self._types[max(self._types)])
            key = self._key._replace(types=len(anyones))
            try:
                items = _test_items(design, key, name, list(anyones.values()), heard, size)
            except InputError:
                self.is_matched = False
                return self._test(data, name, size)
            self._tests[name, size] = items
        return self._tests[name, size]


def _labelled(rules: Sequence[Drawn], exceptions: Sequence[Drawn]) -> _Types:
    return [*((each, "exception") for each in exceptions), *((each, "rule") for each in rules)]


def _recast(design: Design, rules: Sequence[Drawn], words: Words, rng: Random) -> Iterator[Drawn]:
    """Each rule item as an exception, by the templates in turn, until one cannot be recast."""
    templates = [each for each in design.exceptions if isinstance(each, Template | Phrased)]
    # An exception's own slots could take a word that a disjoint design has spent.
    if len(templates) < len(design.exceptions) or (
        design.exposure.disjoint and not design.inflects
    ):
        return
    regular = Language(design.rules, words, sides=1 + design.inflects)
    taken = set()
    turns = cycle(rng.sample(templates, len(templates)))
    for (sides, rule), exception in zip(rules, turns, strict=False):
        if not isinstance(rule, Template | Phrased):
            return
        if design.inflects:
            made = next(exception.sample(words, rng, sides[:1]), None)
        else:
            made = recast(joined(rule, exception), sides, words, rng)
        if made is None or made in taken or made in regular:
            return
        if design.readings(made, exception.tag)[0] in design.reserved:
            return
        taken.add(made)
        yield Drawn(made, exception)


def _test_items(
    design: Design,
    data: DataSet,
    name: str,
    training: Sequence[Drawn],
    heard: Repetition,
    most: int | None,
) -> list[Drawn]:
    """At most `most` items of a test set."""
    test = design.tests[name]
    if most and most < (test.size or most + 1):
        fewer = replace(design, tests={**design.tests, name: test._replace(size=most)})
        with suppress(InputError):
            return draw_test(fewer, data, name, training, heard)
    return draw_test(design, data, name, training, heard)
