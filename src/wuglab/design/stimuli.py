"""The stimuli of one data set, in the records that learners take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from wuglab.core.errors import InputError
from wuglab.core.records import MAX_WORD_LENGTH, Item, Lexicon, Pair, Template, Training, Word
from wuglab.core.seeds import stream
from wuglab.design.draw import Drawn, draw_background, draw_training, of_types, words_of
from wuglab.design.draw_tests import draw_test
from wuglab.design.exposure import Labelled, Repetition, expose
from wuglab.design.features import Features
from wuglab.design.model import DataSet, Design, Sizes

Texts = dict[str, dict[str, list[str]]]
"""Test set → column → the text of each item."""


@dataclass(frozen=True)
class StringStimuli:
    """Strings to learn from, and the pairs of each test set."""

    training: Training
    tests: Mapping[str, Sequence[Pair]]
    words: Sequence[Item] = ()
    """The types that a stream is made of. No learner sees these."""

    def test_items(self) -> list[Item]:
        return [item for pairs in self.tests.values() for pair in pairs for item in pair]

    @cached_property
    def texts(self) -> Texts:
        """Spaces keep `0 1 1` text where R or a spreadsheet would read `011` as eleven."""
        return {
            name: {
                "rule": [" ".join(pair.rule.symbols) for pair in pairs],
                "foil": [" ".join(pair.foil.symbols) for pair in pairs],
            }
            for name, pairs in self.tests.items()
        }


@dataclass(frozen=True)
class WordStimuli:
    """Stems and forms to learn from, and each test set's stems with the rule's form."""

    lexicon: Lexicon
    templates: Sequence[Template]
    """Whether each word of the lexicon follows the rule. No learner sees this."""
    tests: Mapping[str, Sequence[Word]]

    @cached_property
    def texts(self) -> Texts:
        return {name: self.written(words) for name, words in self.tests.items()}

    def written(self, words: Sequence[Word]) -> dict[str, list[str]]:
        """The columns `stem` and `form`, and `tag` if any word has one."""
        join, tags = self.lexicon.separator.join, [word.tag for word in words]
        columns = {
            "stem": [join(w.stem) for w in words],
            "form": [join(w.form or ()) for w in words],
        }
        return columns | {"tag": tags} if any(tags) else columns


Stimuli = StringStimuli | WordStimuli


@lru_cache(maxsize=2)
def make_stimuli(design: Design, data: DataSet) -> Stimuli:
    """The same stimuli for every learner and number of repetitions, in any process."""
    design = design.of(data.sizes)
    rules, exceptions = draw_training(design, data)
    types: list[Labelled] = [(drawn, "rule") for drawn in rules]
    types += [(drawn, "exception") for drawn in exceptions]
    stream("order", of_types(design, data)).shuffle(types)
    heard = expose(design, data, types)
    tests = {
        name: draw_test(design, data, name, rules + exceptions, heard) for name in design.tests
    }
    return _stimuli(design, data, types, heard, tests)


def stimuli_from(
    design: Design, data: DataSet, types: Sequence[Labelled], tests: Mapping[str, Sequence[Drawn]]
) -> Stimuli:
    """The stimuli of types and test items that were chosen elsewhere. The types are shuffled."""
    return _stimuli(design, data, types, expose(design, data, types), tests)


def _stimuli(
    design: Design,
    data: DataSet,
    types: Sequence[Labelled],
    heard: Repetition,
    tests: Mapping[str, Sequence[Drawn]],
) -> Stimuli:
    if design.inflects:
        return _word_stimuli(design, heard, tests)
    vocabulary = words_of(design, data.sizes, data.seed).vocabulary
    training = Training(
        items=_items(heard.types),
        vocabulary=vocabulary,
        frequencies=heard.counts,
        separator=design.presentation.separator,
        background=_background(design, data.sizes, data.seed),
        features=design.features.of(vocabulary),
        ordered=design.features.ordered,
        order=heard.order,
    )
    regular = {name for name, foils in design.foils.items() if foils.kind == "weaker-chunks"}
    pairs = {
        name: [_pair(each, "rule" if name in regular else "foil") for each in drawn]
        for name, drawn in tests.items()
    }
    return StringStimuli(training, pairs, _items(types) if design.exposure.stream else ())


def _items(types: Sequence[Labelled]) -> list[Item]:
    return [Item(drawn.sides[0], template, drawn.generator.source) for drawn, template in types]


def _pair(drawn: Drawn, second: Template) -> Pair:
    (rule, foil), source = drawn.sides, drawn.generator.source
    return Pair(Item(rule, "rule", source), Item(foil, second, source))


@lru_cache(maxsize=4)
def _background(design: Design, sizes: Sizes, seed: int) -> list[str] | None:
    if design.presentation.background is None:
        return None
    strings = draw_background(design, sizes, seed, design.presentation.background)
    return list(map(design.presentation.separator.join, strings))


def _word_stimuli(
    design: Design, heard: Repetition, tests: Mapping[str, Sequence[Drawn]]
) -> WordStimuli:
    """Cut the words into segments, as those of a user's own list are."""
    from wuglab.core.segments import Segmenter
    from wuglab.io.readers.features import features_of, segments_in

    shown, types = design.presentation, heard.types
    segmenter = Segmenter(shown.segments)

    def word(drawn: Drawn, frequency: float = 1.0) -> Word:
        stem, form = (segmenter.split(shown.written(side)) for side in drawn.sides)
        if (length := max(len(stem), len(form))) > MAX_WORD_LENGTH:
            raise InputError(
                f"{drawn.generator.source} makes a word of {length:,} segments; "
                f"the limit is {MAX_WORD_LENGTH}."
            )
        return Word(stem, form, drawn.generator.tag, frequency)

    counts: Sequence[float] = heard.counts or [drawn.generator.frequency for drawn, _ in types]
    words = [word(drawn, count) for (drawn, _), count in zip(types, counts, strict=True)]
    if len({each[:3] for each in words}) < len(words):
        raise InputError("Two training stems are spelt alike. Use pools whose words cannot merge.")
    tested = {name: list(map(word, drawn)) for name, drawn in tests.items()}
    new = list(chain(*tested.values()))
    features = features_of(words, new, shown.segments)
    for segment, own in _as_numbers(design.features, segments_in(words + new)).items():
        features[segment] = features.get(segment, {}) | own
    lexicon = Lexicon(words, features, segmenter.separator)
    return WordStimuli(lexicon, [template for _, template in types], tested)


def _as_numbers(features: Features, segments: Sequence[str]) -> dict[str, dict[str, float]]:
    """Inflectors take numbers, so `place = labial` becomes a feature for each place, of 1 or -1."""
    from wuglab.io.readers.charts import with_syl

    rows = features.of(segments)
    classes = sorted(
        {(n, v) for own in rows.values() for n, v in own.items() if isinstance(v, str)}
    )
    return with_syl(
        {
            segment: {name: value for name, value in own.items() if not isinstance(value, str)}
            | {f"{n}={v}": 1.0 if own[n] == v else -1.0 for n, v in classes if n in own}
            for segment, own in rows.items()
        }
    )
