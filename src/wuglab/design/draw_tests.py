"""Drawing the test items of one data set, given its training types."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from random import Random

from wuglab.core.errors import InputError, count
from wuglab.core.records import Symbols
from wuglab.core.seeds import stream
from wuglab.design.draw import COUNTED, Drawn, capacity, how_few, of_types, usable_items, words_of
from wuglab.design.exposure import Repetition
from wuglab.design.foils import Foils, FoilSources
from wuglab.design.generators.protocol import Generator, Language, Sample, Sides, in_turn
from wuglab.design.model import DataSet, Design, Reading, TestSet
from wuglab.design.pools import Words

DEFAULT_TEST_ITEMS = 1000
_NO_FOIL = {
    "near-miss": " A foil must be outside the language, so a string may have few or none.",
    "part-word": " A part-word joins the end of one word to the start of another.",
    "non-word": " No two neighbours in a non-word are neighbours in the stream.",
    "weaker-chunks": " Both members are the rule's, of one length and unlike in chunk strength.",
}
_APART = ' Write the syllables of a word apart, as in "tu pi ro".'
_LOOSER = " Raising `within` matches chunk strength more loosely."


def draw_test(
    design: Design,
    data: DataSet,
    name: str,
    training: Sequence[Drawn],
    heard: Repetition | None = None,
) -> list[Drawn]:
    """Distinct test items, of which only a familiar set's rule members occur in training.

    `heard` is what the types were made into. Without it, each was heard once.
    """
    test, foils = design.tests[name], design.foils.get(name)
    open_ended = not all(generator.listed for generator in test.generators) or not test.generators
    wanted = test.size or max(DEFAULT_TEST_ITEMS * open_ended, len(test.generators))
    needed = test.size or 1
    bound = needed if foils else capacity(test.generators, dict(data.sizes), needed)
    drawn: list[Drawn] = []
    if not COUNTED < bound < needed:
        rng = stream("test", name, of_types(design, data))
        if wanted < len(test.generators):
            order = rng.sample(test.generators, len(test.generators))
            test = test._replace(generators=tuple(order))
        heard = heard or Repetition([(each, "rule") for each in training], None)
        drawing = _Drawing(design, test, words_of(design, data.sizes, data.seed), training, heard)
        items = drawing.with_foils(foils, wanted, rng) if foils else drawing.written(rng)
        drawn = list(islice(items, wanted))
    if len(drawn) < needed:
        unit = count(needed, "distinct stem" if design.inflects else "distinct pair")
        kind = "from the training items" if test.familiar else "that are not in training"
        if foils and (foils.kind == "weaker-chunks" or drawing.members):
            hint = _NO_FOIL[foils.kind] + _LOOSER * (foils.within is not None)
            whole = foils.kind.endswith("-word") and all(len(t.sides[0]) == 1 for t in training)
            hint += _APART * whole
        else:
            hint = "" if drawn or test.familiar else " To test trained items, set familiar = true."
        few = how_few(len(drawn), bound, needed, test.generators)
        raise InputError(
            f"The test set {name!r} needs {unit}, but with {data.types:,} training types it "
            f"can make {few} {kind}.{hint}"
        )
    return drawn


class _Drawing:
    def __init__(
        self,
        design: Design,
        test: TestSet,
        words: Words,
        training: Sequence[Drawn],
        heard: Repetition,
    ) -> None:
        self.design, self.test, self.words = design, test, words
        self.training, self.heard = training, heard
        self.members: dict[Symbols, Generator] = {}
        """The strings for which foils have been sought, and what made each."""
        # A familiar test of variation asks which of a type's own variants is preferred.
        variants = () if test.familiar else heard.variants
        self.trained = {
            self._read(each.sides, each.generator.tag)[0] for each in (*training, *variants)
        }

    def _read(self, sides: Sides, tag: str = "") -> list[Reading]:
        return self.design.readings(sides, tag)

    def written(self, rng: Random, has_foils: bool = True) -> Iterator[Drawn]:
        """The items of the test's own generators."""
        test = self.test
        regular = Language(test.generators, self.words, sides=1)
        taken = {generator.listed for generator in test.generators}
        has_foils = has_foils and not self.design.inflects

        def usable(sides: Sides, generator: Generator) -> bool:
            if generator.listed:
                return True
            novel = self._read(sides, generator.tag)[test.familiar :]
            if sides in taken or not self.trained.isdisjoint(novel):
                return False
            taken.add(sides)
            return not (has_foils and sides[1:] in regular)

        def sample(generator: Generator) -> Sample:
            if generator.listed or not test.familiar:
                return generator.sample(self.words, rng)
            shuffled = rng.sample(self.training, len(self.training))
            return in_turn(generator.sample(self.words, rng, heard.sides) for heard in shuffled)

        return in_turn([usable_items(each, sample(each), usable) for each in test.generators])

    def with_foils(self, foils: Foils, wanted: int, rng: Random) -> Iterator[Drawn]:
        """Pairs whose foils are made by `foils`.

        The rule's members come from the test's generators or, if it has none, from the training
        types.
        """
        design, own = self.design, self.test.generators
        exceptional = {drawn.sides for drawn, kind in self.heard.types if kind != "rule"}
        types = [drawn for drawn in self.training if drawn.sides not in exceptional]
        regular = Language([*own, *design.rules], self.words, sides=1)
        # Any syllables could have been a word, so only the words themselves are no foils.
        is_regular = (lambda _: False) if foils.kind.endswith("-word") else regular.__contains__

        def is_foil(string: Symbols) -> bool:
            return self._read((string,))[0] not in self.trained and not is_regular((string,))

        def members() -> Iterator[Symbols]:
            for drawn in (
                self.written(rng, has_foils=False) if own else rng.sample(types, len(types))
            ):
                self.members[drawn.sides[0]] = drawn.generator
                yield drawn.sides[0]

        spelt_by = own if not all(each.listed for each in own) else [*own, *design.rules]
        alphabet = foils.change.alphabet(spelt_by, self.words)
        context = FoilSources(
            [t.sides[0] for t in types], self._tokens(), alphabet, is_foil, wanted, rng
        )
        return (Drawn(pair, self.members[pair[0]]) for pair in foils.pairs(members(), context))

    def _tokens(self) -> Mapping[Symbols, int]:
        counts = self.heard.counts or [1] * len(self.heard.types)
        return {d.sides[0]: n for (d, _), n in zip(self.heard.types, counts, strict=True)}
