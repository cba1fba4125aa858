"""A pretrained language model as an inflector."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, PrivateAttr, field_validator

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.learners.morphology.changes import Change, find_changes
from wuglab.learners.pretrained.exposure import Exposed, HeardLines
from wuglab.learners.pretrained.lines import Line
from wuglab.learners.protocols import TestAfter

Forms = dict[Symbols, str]
"""Each form, and the rule that made it."""

OWN_FORM = "the model's own"
LEAST_SHARE = 0.01
"""The model's own form is given up once it is less likely than this share of the best other."""
EXTRA_PIECES = 4
"""It may be so much longer than the longest other."""


class PretrainedInflector(Exposed):
    """Any causal or masked language model, exposed to lines such as `wug -> wugs`.

    It chooses among the forms that the training words' changes make of a stem. A form's score is
    its probability after the prompt, and `luce` its share of those. The result with no exposure is
    always given too. The settings from `batch_size` to `precision` concern `exposure = "training"`.
    """

    prompt: str = Field("{stem} {tag} ->", description="The text that comes before each form.")
    spaced: bool = Field(
        False,
        description="Whether spaces separate the segments, so that an affix cannot change the "
        "stem's pieces.",
    )
    free: bool = Field(
        False,
        description="Whether it may also give the bare stem or, if causal and exposed, a form of "
        "its own making, such as an irregular that it knew before.",
    )
    hears: Literal["tokens", "types"] = Field(
        "tokens", description="Whether each repetition presents the tokens or only the types."
    )

    _separator: str = PrivateAttr("")
    _changes: list[Change] = PrivateAttr(default_factory=list)

    @field_validator("prompt")
    @classmethod
    def _has_a_stem(cls, prompt: str) -> str:
        if "{stem}" not in prompt:
            raise ValueError(f"{prompt!r} should hold {{stem}}.")
        return prompt

    def fit(self, lexicon: Lexicon, test_after: TestAfter | None = None) -> None:
        """Expose the model, on one thread of the CPU. Each repetition has an order of its own."""
        self.fit_stack([self], [lexicon], "cpu", 1, [test_after])

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        forms = [self._forms(word.stem, self._changes, self._separator) for word in words]
        scores = self._scores(words, forms)
        exposed = self._fitted.reader.context or self._fitted.loss is not None
        if self.free and exposed and self._model.causal:
            own = self._own_forms(words, forms, scores)
            for at, new in enumerate(self._scores(words, own)):
                forms[at], scores[at] = forms[at] | own[at], scores[at] | new
        return [
            [
                Guess(form, math.exp(of[form]), rules[form])
                for form in sorted(of, key=lambda f: -of[f])
            ]
            for rules, of in zip(forms, scores, strict=True)
        ]

    def rate(self, words: Sequence[Word]) -> list[float]:
        """The probability of each word's form and its end, after the prompt."""
        lines = [self._line(word, word.form, self._separator) for word in words]
        return list(map(math.exp, self._log_probabilities(lines)))

    def check(self, lexicon: Lexicon, test_words: Sequence[Word]) -> None:
        """Refuse an exposure that the context cannot hold, or words that the model cannot read."""
        changes, separator = _changes_in(lexicon), lexicon.separator
        tests = [
            self._line(word, form, separator)
            for word in test_words
            for form in self._forms(word.stem, changes, separator)
        ]
        self._check(self._heard(lexicon), tests)

    def _exposure(self, lexicon: Lexicon) -> HeardLines:
        self._separator, self._changes = lexicon.separator, _changes_in(lexicon)
        return self._heard(lexicon)

    def _heard(self, lexicon: Lexicon) -> HeardLines:
        """A lexicon's frequencies count all its repetitions."""
        words, repetitions = lexicon.words, lexicon.repetitions or 1
        lines = [self._line(word, word.form, lexicon.separator) for word in words]
        counts = [
            max(1, round(word.frequency / repetitions)) if self.hears == "tokens" else 1
            for word in words
        ]
        return HeardLines(lines, counts, None, repetitions, lexicon.seed)

    def _line(self, word: Word, form: Symbols | None, separator: str) -> Line:
        separator = " " if self.spaced else separator
        stem = separator.join(word.stem)
        prompt = stem.join(part.replace("{tag}", word.tag) for part in self.prompt.split("{stem}"))
        return Line(separator.join(form or ()), " ".join(prompt.split()))

    def _forms(self, stem: Symbols, changes: Sequence[Change], separator: str) -> Forms:
        """Each form that is written differently, with the first change that makes it."""
        written: dict[str, tuple[Symbols, str]] = {}
        for change in changes:
            if form := change.apply(stem):
                written.setdefault(separator.join(form), (form, change.text(separator)))
        if self.free or not written:
            written.setdefault(separator.join(stem), (stem, Change().text()))
        return dict(written.values())

    def _scores(self, words: Sequence[Word], forms: Sequence[Forms]) -> list[dict[Symbols, float]]:
        each = zip(words, forms, strict=True)
        lines = [self._line(word, form, self._separator) for word, own in each for form in own]
        scores = iter(self._log_probabilities(lines))
        return [{form: next(scores) for form in own} for own in forms]

    def _own_forms(
        self, words: Sequence[Word], forms: Sequence[Forms], scores: Sequence[dict[Symbols, float]]
    ) -> list[Forms]:
        """For each word, the form that greedy decoding gives, if that is a new one."""
        from wuglab.learners.neural.hardware import computing
        from wuglab.learners.pretrained.completion import Beginning, complete

        (reader, threads, _), writer, separator = self._fitted, self._writer, self._separator
        room = self._model.max_pieces - self._model.marker_count - len(reader.context)
        known = [
            [self._line(word, form, separator) for form in own]
            for word, own in zip(words, forms, strict=True)
        ]
        beginnings = []
        for lines, own in zip(known, scores, strict=True):
            longest = max(writer.queries(lines), key=lambda query: len(query.ids))
            pieces = min(len(longest.ids) + EXTRA_PIECES, room)
            surprisal = -max(own.values()) - math.log(LEAST_SHARE)
            beginnings.append(Beginning(longest.given, pieces, surprisal))
        with computing(threads):
            texts = complete(reader, writer, beginnings)
        found = []
        for word, others, text in zip(words, known, texts, strict=True):
            form = tuple(text.split() if separator or self.spaced else text)
            is_new = form and writer.is_new(self._line(word, form, separator), others, room)
            found.append({form: OWN_FORM} if is_new else {})
        return found


def _changes_in(lexicon: Lexicon) -> list[Change]:
    return list(dict.fromkeys(find_changes(lexicon.words)))
