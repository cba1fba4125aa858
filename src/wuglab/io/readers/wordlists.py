"""Word lists: training and test files to words in segments, and a lexicon."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wuglab.core.errors import InputError, choices
from wuglab.core.records import Lexicon, Template
from wuglab.core.segments import Segmenter, is_spaced, spaced_kind
from wuglab.io.readers.cells import words_in
from wuglab.io.readers.charts import read_chart
from wuglab.io.readers.features import Features, features_of, segments_in, with_vowels
from wuglab.io.readers.headers import heading_key, named
from wuglab.io.readers.layouts import (
    FORM,
    FREQUENCY,
    RATING,
    STEM,
    TAG,
    TEMPLATE_NAMES,
    read_layout,
)
from wuglab.io.readers.paradigm_files import read_paradigms
from wuglab.io.readers.paradigms import with_cells
from wuglab.io.readers.tables import Column, Source, Table
from wuglab.io.readers.text import clean
from wuglab.io.readers.wide_tables import read_pairs_of_forms
from wuglab.io.readers.word_rows import WordList, tested_list, training_list

__all__ = ["Choice", "Columns", "WordList", "WordLists", "read_wordlists", "template_of"]

Choice = str | int | None
"""A column's heading or its number from 1, or None to have it found."""


class Columns(NamedTuple):
    """The columns of a list that the user names."""

    stem: Choice = None
    form: Choice = None
    tag: Choice = None


class WordLists(NamedTuple):
    """What an inflector is fitted to and tested on. `lexicon.words` is `train.words`."""

    lexicon: Lexicon
    train: WordList
    test: WordList | None
    notes: list[str]
    """What was merged, skipped or assumed, for the user to see."""


def read_wordlists(
    train: Source,
    test: "Source | None" = None,
    *,
    columns: Columns = Columns(),  # noqa: B008
    test_columns: Columns = Columns(),  # noqa: B008
    from_cell: str | None = None,
    to_cell: str | Sequence[str] | None = None,
    segments: str = "spelling",
    features: "Source | None" = None,
    vowels: str | None = None,
    frequency: Choice = None,
    rating: Choice = None,
    count: Choice = None,
    classes: Choice = None,
    headed_classes: bool = False,
    groups: Choice = None,
    encoding: str | None = None,
    seed: int = 0,
) -> WordLists:
    """Read a training list, and a test list if there is one.

    `columns`, `frequency` and `classes` name columns of the training list; a list with classes may
    lack the forms. `test_columns`, `rating`, `count` and `groups` name columns of the test list,
    and the groups become its `classes`. `from_cell` and `to_cell` name cells of a table of
    paradigms. Training rows that repeat a stem, form and tag are one type, with their frequencies
    summed. Doublets are two types. Test rows all stay, in their order. With `headed_classes`,
    a column headed `class` need not be named.
    """
    if test is None and (column := next(filter(None, (rating, count, groups, *test_columns)), 0)):
        raise InputError(f"The column {column!r} belongs to a test file, but none was given.")
    if to_cell and not from_cell:
        raise InputError("--to needs --from, the cell to start from.")
    chart, notes = read_chart(features, encoding) if features is not None else (None, [])
    segmenter = Segmenter(segments, chart or ())
    wanted = [*map(named, (STEM, replace(FORM, required=classes is None), TAG), columns)]
    wanted += [named(FREQUENCY, frequency), *_if_named("class", classes)]
    wanted += [Column("class", required=False)] if headed_classes and classes is None else []
    targets: dict[str, str] = {}
    if from_cell and (paradigms := read_paradigms(train, from_cell, wanted, encoding=encoding)):
        wishes = [to_cell] if isinstance(to_cell, str) else to_cell or ()
        targets = paradigms.targets(from_cell, wishes)
        table = paradigms.word_list(from_cell, targets)
        if paradigms.phonemic and not segmenter.separator:
            segments, segmenter = "spaced-ipa", Segmenter("ipa", chart or ())
    else:
        table = read_pairs_of_forms(train, wanted, not segmenter.separator, encoding)
    spaced = (is_spaced(words_in(table, column)) for column in ("stem", "form"))
    if not Segmenter(segments).separator and any(spaced):
        segments = spaced_kind(segments)
        notes.append(f"{table.name} has spaces between its segments, and was cut at them.")
    separator = Segmenter(segments).separator
    lists = [training_list(table, segmenter, separator)]
    if test is not None:
        answers = [named(RATING, rating), FREQUENCY]
        answers += [*_if_named("class", groups), *_if_named("count", count)]
        numbers = [own or shared for own, shared in zip(test_columns, columns, strict=True)]
        alike = [*map(named, (STEM, FORM, TAG), numbers), *answers]
        if from_cell and (
            own := read_paradigms(test, from_cell, alike, encoding=encoding, test=True)
        ):
            tested = own.word_list(from_cell, targets, test=True)
        else:
            wanted = _like_training(table, Columns(tag=columns.tag) if from_cell else columns)
            wanted = [*map(named, wanted, test_columns)]
            tags = {word.tag for word in lists[0].words} | {*targets}
            read = partial(read_layout, test, spaces=not separator, encoding=encoding, tags=tags)
            tested = read([*wanted, *answers], "rating")
            headless = not (table.headings or tested.headings)
            if headless and tested.width == table.width and any(columns):
                # Two lists with no header and one width are laid out alike.
                tested = read([*map(named, wanted, numbers), *answers], "rating")
            tested = with_cells(tested, targets) if targets else tested
        lists.append(tested_list(tested, segmenter, separator, lists[0]))
    notes += [note for words in lists for note in words.notes]
    described = _features(lists, segments, chart, notes)
    if vowels is not None:
        given = re.split(r"[,\s]+", clean(vowels).strip())
        used = segments_in([word for words in lists for word in words.words])
        described = with_vowels(described, used, given if given[1:] else Segmenter().split(*given))
    lexicon = Lexicon(lists[0].words, described, separator, seed)
    return WordLists(lexicon, lists[0], lists[1] if test is not None else None, notes)


def template_of(label: str, place: str) -> Template:
    """Whether a word's class says that it follows the rule."""
    if label.lower() not in TEMPLATE_NAMES:
        raise InputError(f"{place}: the class is {label!r}. {choices(label, TEMPLATE_NAMES)}")
    return TEMPLATE_NAMES[label.lower()]


def _if_named(name: str, choice: Choice) -> list[Column]:
    return [] if choice is None else [Column(name, chosen=choice)]


def _like_training(table: Table, columns: Columns) -> list[Column]:
    """A test list's columns. A heading that was named for training replaces the synonyms."""
    wanted = [STEM, replace(FORM, required=False), TAG]
    for at, (column, choice) in enumerate(zip(wanted, columns, strict=True)):
        if choice is not None and table.headings:
            heading = heading_key(table.heading(column.name))
            others = column.synonyms if column is STEM else ()
            wanted[at] = replace(column, synonyms=(heading, *others))
        wanted[at] = replace(wanted[at], option=f"--test-{column.name}")
    return wanted


def _features(
    lists: list[WordList], segments: str, chart: Features | None, notes: list[str]
) -> Features:
    """The features of the segments in use, with a note of those that have none."""
    tested = [word for other in lists[1:] for word in other.words]
    features = features_of(lists[0].words, tested, segments, chart)
    if chart is None and not segments.endswith("ipa"):
        return features
    used = segments_in([*lists[0].words, *tested])
    if chart and not features:
        raise InputError(
            f"The chart has none of the list's segments: it begins {' '.join([*chart][:8])}, "
            f"and the list uses {' '.join(used[:8])}."
        )
    if unknown := [s for s in used if s not in features and s not in " ˈˌ.-"]:
        notes.append(
            f"{'The chart' if chart else 'panphon'} has no features for {' '.join(unknown[:30])}. "
            "They stay in their words, and belong to no natural class."
        )
    return features
