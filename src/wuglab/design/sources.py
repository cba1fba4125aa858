"""The files that an experiment names: lists of words, items and pairs, and charts."""

import re
from itertools import islice
from pathlib import Path

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Pair
from wuglab.design.features import Values
from wuglab.design.generators.listed import Listed
from wuglab.design.item_keys import StimuliSection, TrainSection
from wuglab.io.readers.strings import read_strings

_TABLE_MARK = re.compile(r'.[,;"]|[,;"].')


class Sources:
    """Reads files, and collects what the user should know about their experiment."""

    def __init__(self, folder: Path, train: TrainSection) -> None:
        self.folder, self.train = folder, train
        self.notes: list[str] = []
        self.files: list[Path] = []
        self.segments: str = train.segments
        """How words are cut, which a spaced training list changes."""

    def _path(self, file: str) -> Path:
        self.files.append(self.folder / file)
        return self.files[-1]

    def lines(self, file: str) -> list[Item]:
        lines = read_strings(self._path(file), notes=self.notes)
        marked = ((i, word) for i in lines for word in i.symbols if _TABLE_MARK.search(word))
        for item, word in islice(marked, 1):
            self.notes.append(
                f"{item.source}: {word!r} is one word, punctuation and all. This file is read as "
                "words with spaces between them, not as a table."
            )
        return lines

    def pairs(self, file: str) -> list[Pair]:
        from wuglab.io.readers.pairs import read_pairs

        return list(read_pairs(self._path(file)))

    def chart(self, file: str) -> Values:
        from wuglab.io.readers.charts import read_symbol_chart

        chart, notes = read_symbol_chart(self._path(file))
        self.notes += notes
        return chart

    def word_list(self, file: str, section: StimuliSection) -> tuple[list[Listed], list[Listed]]:
        """Its words that follow the rule, and its exceptions."""
        from wuglab.core.segments import spaced_kind
        from wuglab.io.readers.wordlists import Columns, read_wordlists, template_of

        trains = section is self.train
        lists = read_wordlists(
            self._path(file),
            columns=Columns(section.stem_column, section.form_column, section.tag_column),
            from_cell=section.from_cell,
            to_cell=section.to_cell,
            segments=self.train.segments,
            frequency=self.train.frequency_column if trains else None,
            classes=self.train.class_column if trains else None,
            headed_classes=True,
            encoding=section.encoding,
        )
        if trains and lists.lexicon.separator:
            self.segments = spaced_kind(self.segments)
        self.notes += lists.notes
        groups: dict[str, list[Listed]] = {"rule": [], "exception": []}
        labels = lists.train.classes or ["rule"] * len(lists.train.words)
        for word, place, label in zip(lists.train.words, lists.train.places, labels, strict=True):
            template = template_of(label, place)
            if not word.form:
                raise InputError(f"{place}: the word has no form.")
            listed = Listed((word.stem, word.form), place, word.tag, word.frequency)
            groups[template].append(listed)
        return groups["rule"], groups["exception"]
