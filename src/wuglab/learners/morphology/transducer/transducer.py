"""Training a transducer on a word list, and asking it about words.

Rules are whole changes, so they say nothing of a tag that training lacks, or of a known suffix
after a new stem change. The transducer builds a change one segment at a time, from cues in the
stem, the tag's features and what it has written.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from wuglab.core.records import Symbols, Word
from wuglab.core.tags import tag_features
from wuglab.learners.crp.model import Array
from wuglab.learners.morphology.alignment import Span, align
from wuglab.learners.morphology.transducer.cues import MAX_CUES, make_templates, padded
from wuglab.learners.morphology.transducer.model import Model, PackedWords, label_kinds
from wuglab.learners.morphology.transducer.search import FLOOR, search
from wuglab.learners.morphology.transducer.state import COPY, DELETE, Alphabet
from wuglab.learners.morphology.transducer.training import train
from wuglab.learners.morphology.transducer.weights import N_KINDS, no_weights

_ADAPTATION = 0.2
_PILOTS, _PILOT_WORDS = 8, 1000
"""A longer list has fewer pilot runs, but at least two, each on a sample of this size."""
_EPOCHS, _VISITS = 16, 20_000
"""A long list is read fewer times: as many as make these visits to words, but at least three."""
_IMPOSSIBLE = -60.0


class Transducer:
    """P(form | stem, tag), as a product over the steps that make the form.

    What is learned depends on the order of the words, so one model is trained with each generator.
    """

    def __init__(
        self,
        words: Sequence[Word],
        vowels: set[str],
        classes: Mapping[str, frozenset[str]],
        generators: Sequence[np.random.Generator],
    ) -> None:
        pairs = [(word.stem, word.form or ()) for word in words]
        self._codes = {"": 0, " ": 1}
        self._add_symbols(words)
        self._heard = len(self._codes)
        self._vowels, self._classes = vowels, list(classes.values())
        tags = {tag: tag_features(tag) for tag in dict.fromkeys(word.tag for word in words)}
        common = set.intersection(*map(set, tags.values()))
        varying = dict.fromkeys(f for bundle in tags.values() for f in bundle if f not in common)
        self._tags = {tag: code for code, tag in enumerate(tags, 1)}
        self._features = {feature: code for code, feature in enumerate(varying, 1)}
        self._growth = max(0, *(len(form) - len(stem) for stem, form in pairs))

        steps = [self._steps(w.stem, spans) for w, spans in zip(words, align(pairs), strict=True)]
        packed = self._pack(words, steps)
        self._models = [self._trained(packed, rng) for rng in generators]

    def propose(self, words: Sequence[Word]) -> list[list[Symbols]]:
        """Each model's few likely forms for each word, the likeliest first."""
        self._add_symbols(words)
        limits = [2 * len(word.stem) + self._growth for word in words]
        segments, proposals = list(self._codes), [list[Symbols]() for _ in words]
        for chances, forms in self._search(words, [[]] * len(words), limits):
            likely = (chances > FLOOR * chances[:, :1]) & (forms[:, :, 0] > 0)
            for word, form in zip(
                likely.nonzero()[0].tolist(), forms[likely].tolist(), strict=True
            ):
                proposals[word].append(tuple(map(segments.__getitem__, filter(None, form))))
        return proposals

    def log_probabilities(self, words: Sequence[Word]) -> Array:
        """Of each word's form, summed over the likeliest ways to make it: the models' mean."""
        self._add_symbols(words)
        targets = [self._encode(word.form or ()) for word in words]
        found = self._search(words, targets, [len(target) for target in targets])
        logs = [np.log(chances.sum(axis=1) + np.exp(_IMPOSSIBLE)) for chances, _ in found]
        return np.asarray(np.mean(logs, axis=0))

    def _trained(self, words: PackedWords, rng: np.random.Generator) -> Model:
        """Pilot runs, each from no weights, set the rates: which templates this language needs."""
        alphabet, size, steps = self._alphabet(), len(words.tags), len(words.targets)
        templates, first_rates = make_templates(several_tags=len(self._tags) > 1)
        rates = np.repeat(first_rates[:, None], N_KINDS, axis=1)

        def untrained(steps: int) -> Model:
            weights = no_weights(steps * len(templates.sets) // 2, rates, label_kinds(alphabet))
            return Model(alphabet, templates, weights, *np.empty((2, MAX_CUES), np.int64))

        for _ in range(min(_PILOTS, max(2, _PILOTS * _PILOT_WORDS // size))):
            order = rng.permutation(size)[:_PILOT_WORDS]
            train(untrained(steps * len(order) // size), words, order, _ADAPTATION)
        epochs, model = min(_EPOCHS, max(3, _VISITS // size)), untrained(steps)
        train(model, words, np.concatenate([rng.permutation(size) for _ in range(epochs)]))
        return model

    def _search(
        self, words: Sequence[Word], targets: Sequence[list[int]], limits: list[int]
    ) -> Iterator[tuple[Array, Array]]:
        packed, alphabet = self._pack(words, targets), self._alphabet()
        for model in self._models:
            yield search(model._replace(alphabet=alphabet), packed, np.array(limits))

    def _add_symbols(self, words: Sequence[Word]) -> None:
        """A segment that training lacks gets a new symbol, which can only be copied or deleted."""
        texts = (text for word in words for text in (word.stem, word.form or ()))
        for segment in dict.fromkeys(chain.from_iterable(texts)):
            self._codes.setdefault(segment, len(self._codes))

    def _encode(self, word: Symbols) -> list[int]:
        return [*map(self._codes.__getitem__, word), 0]

    def _alphabet(self) -> Alphabet:
        member_of = [
            [n for n, members in enumerate(self._classes, 1) if segment in members]
            for segment in self._codes
        ]
        is_vowel = np.array([segment in self._vowels for segment in self._codes])
        return Alphabet(is_vowel, padded(member_of, 0), self._heard)

    def _steps(self, stem: Symbols, spans: Sequence[Span]) -> list[int]:
        steps, read = list[int](), 0
        for start, stop, new in spans:
            steps += [COPY] * (start - read) + [DELETE] * (stop - start)
            steps += [self._codes[segment] + 1 for segment in new]
            read = stop
        return steps + [COPY] * (len(stem) - read + 1)

    def _pack(self, words: Sequence[Word], targets: Sequence[list[int]]) -> PackedWords:
        stems = [self._encode(word.stem) for word in words]
        rows = {tag: row for row, tag in enumerate({word.tag for word in words})}
        bundles = [
            [self._tags.get(tag, 0), *(self._features.get(f, 0) for f in tag_features(tag))]
            for tag in rows
        ]
        tags = padded(bundles, 0)[[rows[word.tag] for word in words]]
        return PackedWords(*_end_to_end(stems), tags, *_end_to_end(targets))


def _end_to_end(rows: Sequence[list[int]]) -> tuple[Array, Array]:
    return np.fromiter(chain.from_iterable(rows), np.int64), np.cumsum([0, *map(len, rows)])
