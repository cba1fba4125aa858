"""Which rules of a word list, or of some transcripts, are productive."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Literal

from wuglab.api.list_productivity import list_productivity
from wuglab.api.productivity_result import Productivity
from wuglab.api.transcript_productivity import transcript_productivity
from wuglab.core.errors import InputError
from wuglab.core.garbage import few_full_collections
from wuglab.core.threshold import Formula, threshold
from wuglab.io.readers.tables import Source
from wuglab.io.readers.wordlists import Choice, Columns, read_wordlists
from wuglab.learners.tolerance.transcript_counts import transcript_paths


@few_full_collections()
def productivity(
    source: "Source | Sequence[str | PathLike[str]]",
    *,
    stem: Choice = None,
    form: Choice = None,
    tag: Choice = None,
    from_cell: str | None = None,
    to_cell: str | Sequence[str] | None = None,
    classes: Choice = None,
    frequency: Choice = None,
    encoding: str | None = None,
    segments: str = "spelling",
    features: "Source | None" = None,
    vowels: str | None = None,
    formula: Formula = "log",
    cumulative: bool = False,
    child_per_file: bool = False,
    count: Literal["forms", "stems"] = "forms",
    speaker: str | Sequence[str] = (),
) -> Productivity:
    """Test rules against the Tolerance Principle, e ≤ N / ln N (Yang 2016).

    For a word list, the rules are those that the `tolerance` learner finds or, with `classes`,
    the values of that column. `stem`, `form`, `tag` and `frequency` name its other columns, by
    heading or number. Words enter the trace by falling frequency, else in the list's order.
    Each rule that the search finds has a `p`, the chance of one as good in a list whose changes
    are shuffled among its stems. Those above .05 are in `chance_rules`, and `gaps` has the tags
    with no default. Natural classes come from `segments="ipa"`, a chart of `features`, or `vowels`.
    `from_cell` and `to_cell` name cells of a paradigm table or Paralex package.

    For CHAT files or folders, the rules are the English past and plural, by speaker and age. With
    `cumulative`, each age also counts the words of earlier ones. `count="stems"` is Yang's count:
    every verb or noun said so far, in any form. `speaker` keeps only some codes, such as `CHI`.
    The result also has `onsets`, `rates_by_age` and `rates_by_word` of overregularisation (Marcus
    et al. 1992), and the `tokens` of any language. With `child_per_file`, no two files are taken
    to be of one child. `encoding` is that of files that are not UTF-8.

    >>> nouns = [("gentif", "gentifka"), ("mawg", "mawgka"), ("tomber", "tomberpo")]
    >>> productivity(nouns).rules[["rule", "types", "exceptions", "productive"]]
      rule  types  exceptions  productive
    0  +ka      3           1        True
    """
    threshold(1, formula)
    columns = Columns(stem, form, tag)
    if not (from_cell or to_cell) and (transcripts := transcript_paths(source)):
        if (
            {*columns, classes, frequency, vowels} != {None}
            or features is not None
            or segments != "spelling"
        ):
            raise InputError("Columns and segments apply to word lists, not transcripts.")
        return transcript_productivity(
            transcripts,
            formula=formula,
            encoding=encoding,
            cumulative=cumulative,
            child_per_file=child_per_file,
            count=count,
            speakers=[speaker] if isinstance(speaker, str) else speaker,
        )
    if cumulative or child_per_file or speaker or count != "forms":
        raise InputError(
            "count, speaker, cumulative and child_per_file apply to CHAT transcripts, "
            "not word lists."
        )
    lexicon, words, _, notes = read_wordlists(
        source,
        columns=columns,
        from_cell=from_cell,
        to_cell=to_cell,
        segments=segments,
        features=features,
        vowels=vowels,
        frequency=frequency,
        classes=classes,
        encoding=encoding,
    )
    if classes is None:
        words = replace(words, classes=None)
    return list_productivity([source, features], lexicon, words, notes, formula)
