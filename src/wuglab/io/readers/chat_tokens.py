"""The words of transcripts in any language, as the rows of a word list."""

import re
from collections.abc import Iterator
from functools import lru_cache

from wuglab.io.readers.chat import Transcripts
from wuglab.io.readers.chat_tiers import SpokenWord

COLUMNS = (
    *("lemma", "form", "tag", "target", "errors", "speaker", "age", "months", "child"),
    *("language", "imitation", "file", "line", "count"),
)

# A classic tier's translation, as in `-3S&PRES=speak`. UD's `-Number=Plur` is a feature.
_GLOSS = re.compile(r"((?:^|[-&])(?![A-Z][a-z])[^-&=]*)=.*")


def token_rows(transcripts: Transcripts) -> Iterator[tuple[object, ...]]:
    """The `COLUMNS` of each token. Its count is 1, which a word list sums to a frequency."""
    for said, word in transcripts.tokens():
        who = said.speaker
        yield (
            *_entry(word),
            *(who.code, who.age, who.months, who.child),
            *(said.language, said.imitation, str(said.path), said.line, 1),
        )


@lru_cache(1 << 15)
def _entry(word: SpokenWord) -> tuple[str, str, str, str, str]:
    lemma = word.lemma.replace("–", "-")  # A tier has no hyphens but those before features.
    # A clitic is heard in the form, so it has to be in the tag: `dog's` is no form of plain `n`.
    clitics = ("~" + ":".join(_features(clitic.replace("|", ":"))) for clitic in word.clitics)
    tag = ";".join([word.category, *_features(word.tag), *clitics])
    return lemma, _like(lemma, word.form), tag, _like(lemma, word.target), " ".join(word.errors)


def _features(tag: str) -> list[str]:
    """A tag's features without their marks: `&PAST`, `-PAST` and `-Past-irr` are all one."""
    return [name for name in re.split("[-&]", _GLOSS.sub(r"\1", tag)) if name not in ("", "irr")]


def _like(lemma: str, form: str) -> str:
    """A form without what only looks like inflection: a compound's `+`, or another capital."""
    form = form if "+" in lemma else form.replace("+", "")
    return lemma[:1] + form[1:] if lemma[:1].lower() == form[:1].lower() else form
