"""Stimuli written out as rows of text."""

from typing import Any

from wuglab.design.stimuli import Stimuli, StringStimuli
from wuglab.records import Word

Rows = list[dict[str, Any]]


def training_rows(stimuli: Stimuli) -> Rows:
    """A row for each type, with its template and its tokens in one repetition."""
    if isinstance(stimuli, StringStimuli):
        training = stimuli.training
        counts = training.frequencies or [1] * len(training.items)
        return [
            {"item": training.separator.join(symbols), "template": template, "frequency": count}
            for (symbols, template, _), count in zip(training.items, counts, strict=True)
        ]
    lexicon = stimuli.lexicon
    return [
        _word(word, lexicon.separator) | {"template": template, "frequency": round(word.frequency)}
        for word, template in zip(lexicon.words, stimuli.templates, strict=True)
    ]


def test_rows(stimuli: Stimuli) -> dict[str, Rows]:
    """For each test set, a row for each pair, or for each stem with the rule's form."""
    if isinstance(stimuli, StringStimuli):
        written = stimuli.training.separator.join
        return {
            name: [{"rule": written(a.symbols), "foil": written(b.symbols)} for a, b in pairs]
            for name, pairs in stimuli.tests.items()
        }
    separator = stimuli.lexicon.separator
    return {name: [_word(w, separator) for w in words] for name, words in stimuli.tests.items()}


def _word(word: Word, separator: str) -> dict[str, Any]:
    row = {"stem": separator.join(word.stem), "form": separator.join(word.form or ())}
    return row | {"tag": word.tag} if word.tag else row
