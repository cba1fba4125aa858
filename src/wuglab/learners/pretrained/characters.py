"""Whether a tokenizer would score the text that it is given, or some other."""

from collections.abc import Sequence
from itertools import chain
from string import ascii_uppercase
from typing import Literal

from wuglab.core.errors import InputError
from wuglab.learners.pretrained.model import SavedModel

Fate = Literal["", "ignored", "dropped", "unknown"]


def check_characters(model: SavedModel, texts: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Refuse text that would be dropped. Notes name what is ignored, or scored as unknown."""
    fates = {char: fate(model, char) for char in set(chain.from_iterable(texts)) - {" "}}

    def cause(chars: set[str]) -> str:
        affected = [at for at, text in enumerate(texts) if not chars.isdisjoint(text)]
        first = next(char for char in texts[affected[0]] if char in chars)
        return (
            f"The tokenizer of {model.name} has no piece for {first!r} in {sources[affected[0]]}. "
            f"{len(affected):,} of {len(texts):,} sentences hold such characters"
        )

    ignored, dropped, unknown = (
        {char for char in fates if fates[char] == each}
        for each in ("ignored", "dropped", "unknown")
    )
    uncased = all(fate(model, char) for char in ascii_uppercase)
    if capitals := {c for c in dropped | unknown if uncased and not fate(model, c.lower())}:
        raise InputError(
            f"{cause(capitals)}. It knows only lower case, but does not lower-case its text; "
            'transformers 5 can lose that step when it saves. Set "normalizer": '
            '{"type": "Lowercase"} in its tokenizer.json, or give the sentences in lower case.'
        )
    if dropped:
        raise InputError(
            f"{cause(dropped)}, which it would drop. Respell or remove those sentences, or set "
            '"unk_token": "<unk>" under "model" in its tokenizer.json.'
        )
    notes = [f"{cause(ignored)}, which it ignores, as in its training."] if ignored else []
    if unknown and model.unknown is not None:
        piece = model.tokenizer.backend.id_to_token(model.unknown)
        notes.append(f"{cause(unknown)}, which were scored as {piece}.")
    return notes


def fate(model: SavedModel, char: str) -> Fate:
    """What the tokenizer does with a character; empty if it keeps it.

    A normalizer may ignore it by design, and BPE drops a byte that it has no piece for.
    """
    backend = model.tokenizer.backend
    text = backend.normalizer.normalize_str(char) if backend.normalizer else char
    if text != char and not text.strip():
        return "ignored"
    if backend.pre_tokenizer:
        text = "".join(part for part, _ in backend.pre_tokenizer.pre_tokenize_str(text))
    encoding = backend.encode(char, add_special_tokens=False)
    if model.unknown in encoding.ids:
        return "unknown"
    return "dropped" if not text or len("".join(encoding.tokens)) < len(text) else ""
