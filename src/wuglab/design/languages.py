"""One language of an experiment, read and checked, and several as one design."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.settings import checked
from wuglab.design.file_keys import ExperimentSection, schema_for
from wuglab.design.generators.phrased import Phrased
from wuglab.design.grid import check_drawable, conditions, extremes
from wuglab.design.inventory import NO_EFFECT
from wuglab.design.model import LANGUAGE, DataSet, Design
from wuglab.design.parse import DesignParser, training_axes
from wuglab.design.search_ranges import SearchRange, search_ranges
from wuglab.design.sources import Sources
from wuglab.design.stimuli import StringStimuli, make_stimuli
from wuglab.design.tokens import token_counts


class ReadLanguage(NamedTuple):
    name: str
    """Empty if the file has no `[languages]`."""
    file: ExperimentSection
    design: Design
    axes: Mapping[str, Sequence[int]]
    conditions: Sequence[tuple[DataSet, int]]
    searches: Sequence[SearchRange]
    files: Sequence[Path]
    notes: Sequence[str]


def read_language(
    name: str, number: int, tables: dict[str, Any], folder: Path, pronounceable: bool
) -> ReadLanguage:
    file = checked(schema_for(tables), tables)
    for pool in file.words.values():
        if pronounceable and pool.style == "letters":
            pool.style = "pronounceable"
    sources = Sources(folder, file.train)
    parser = DesignParser(file, sources)
    with parser.scope.grammar.suspected():
        design = parser.design()
    axes = {
        key: pool.invented or pool.size or [len(design.pools[key].words)]
        for key, pool in file.words.items()
        if key in design.pools
    }
    axes |= training_axes(file.train) | ({LANGUAGE: [number]} if name else {})
    with parser.scope.grammar.suspected():
        grid = conditions(design, file.sweep, axes)
        data_sets = list(dict.fromkeys(data for data, _ in grid))
        check_drawable(design, data_sets)
    notes = [*sources.notes, *_oddities(file, design, data_sets)]
    searches = search_ranges(design, file.sweep, axes)
    return ReadLanguage(name, file, design, axes, grid, searches, sources.files, notes)


def _oddities(file: ExperimentSection, design: Design, grid: Sequence[DataSet]) -> Iterator[str]:
    in_tokens = design.exposure.in_tokens
    if design.exceptions and all(
        (sweep.types or in_tokens) and not (sweep.exceptions or sweep.exception_rate)
        for sweep in file.sweep
    ):
        yield "No exception is heard: the sweep sets neither exceptions nor exception_rate."
    drawn_on = (g.used.productions.values() for g in design.rules if isinstance(g, Phrased))
    weighted = any(len(set(own.values())) > 1 for symbols in drawn_on for own in symbols)
    if weighted and file.train.frequencies != "weights" and not any(s.types for s in file.sweep):
        yield (
            "All the grammar's strings are trained, so its weights make no difference to training. "
            'Give sweep.types, or train.frequencies = "weights".'
        )
    for data in (data for data in grid if in_tokens and data.seed == 1):
        counts = token_counts(design, data.types, data.sizes) or [0]
        if 0 < min(data.exceptions, sum(counts) - data.exceptions) * counts[-1] < sum(counts):
            yield (
                f"With {data.exceptions:,} exceptions in {sum(counts):,} tokens, a type may have "
                "too few tokens to be heard both ways."
            )
            break
    if design.exposure.stream and design.presentation.separator:
        stimuli = make_stimuli(design, extremes(grid)[0])
        assert isinstance(stimuli, StringStimuli)
        if all(len(word.symbols) == 1 for word in stimuli.words):
            yield (
                "Each word of the stream is one symbol, so learners are told where it ends. "
                'Write its syllables apart, as in "tu pi ro".'
            )


def joined_design(languages: Sequence[ReadLanguage]) -> Design:
    first = languages[0]
    for other in languages:
        if other.design.inflects != first.design.inflects:
            raise InputError(
                f"languages.{first.name} and languages.{other.name} must both be of strings, or "
                "both of stems and forms, since the same learners hear them."
            )
    named = {each.name: each.design for each in languages}
    return replace(first.design, languages=named) if first.name else first.design


def notes_of(languages: Sequence[ReadLanguage]) -> list[str]:
    """The languages' notes. One on an unused key is dropped if another language uses the key."""
    notes = []
    for language in languages:
        for note in language.notes:
            if all(note in other.notes for other in languages):
                notes.append(note)
            elif not note.endswith(NO_EFFECT):
                notes.append(f"languages.{language.name}: {note}")
    return list(dict.fromkeys(notes))
