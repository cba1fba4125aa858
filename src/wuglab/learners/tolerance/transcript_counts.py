"""Counting a rule's types and exceptions in what each speaker said at each age."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.threshold import Formula
from wuglab.io.readers.chat import Use, Utterance, is_chat
from wuglab.learners.tolerance.wordlist_counts import Record, verdict


def transcript_paths(source: object) -> list[Path]:
    """The CHAT files and folders that a source names; none if it is a word list."""
    named = source if isinstance(source, list | tuple) else [source]
    paths = [Path(name) for name in named if isinstance(name, str | PathLike)]
    if any(path.suffix.lower() == ".zip" for path in paths):
        raise InputError("Unpack the zip archive, and give its folder.")
    if any(map(is_chat, paths)) or len(paths) > 1:
        if other := next((path for path in paths if not is_chat(path)), None):
            raise InputError(
                f"{other} is no transcript (.cha) or folder. Give one word list alone."
            )
        return paths
    return []


class SpeakerRule(NamedTuple):
    """One speaker's use of one rule. Sorting puts the target children first."""

    bystander: bool
    child: str
    speaker: str
    rule: str

    @classmethod
    def of(cls, said: Utterance, rule: str) -> "SpeakerRule":
        return cls(not said.by_target, said.speaker.child, said.speaker.code, rule)

    def labels(self, said: Utterance | None = None) -> Record:
        """The first columns of a row: at the age of an utterance, or at all ages together."""
        age, months = (said.speaker.age, said.speaker.months) if said else ("all", None)
        who = {"child": self.child, "speaker": self.speaker}
        return who | {"age": age, "months": months, "rule": self.rule}


def by_age(months: int | None) -> float:
    """A key for sorting, with unknown ages last."""
    return math.inf if months is None else months


def by_speaker_and_age(uses: Iterable[Use]) -> Iterator[tuple[SpeakerRule, list[list[Use]]]]:
    """Each speaker's uses of each rule, month by month."""
    groups: dict[SpeakerRule, dict[int | None, list[Use]]] = defaultdict(dict)
    for use in uses:
        group = groups[SpeakerRule.of(use.utterance, use.word.rule)]
        group.setdefault(use.utterance.speaker.months, []).append(use)
    for whose, group in sorted(groups.items()):
        yield whose, [group[months] for months in sorted(group, key=by_age)]


def speaker_records(uses: Iterable[Use], formula: Formula, cumulative: bool) -> Iterator[Record]:
    """Each speaker's rules at each age and, unless ages accumulate anyway, at all ages together.

    A type is a lemma, and it is an exception if the speaker gave it any irregular form.
    """
    for whose, months in by_speaker_and_age(uses):
        so_far = _Speech()
        for month in months:
            now = _Speech().add(month)
            so_far.add(month)
            counts = (so_far if cumulative else now).counts(formula)
            yield whose.labels(month[0].utterance) | counts | now.lines()
        if len(months) > 1 and not cumulative:
            yield whose.labels() | so_far.counts(formula) | so_far.lines()


class _Speech:
    """What a speaker has said under one rule."""

    def __init__(self) -> None:
        self.tokens = 0
        self.lemmas: set[str] = set()
        self.irregular: dict[str, list[Use]] = defaultdict(list)
        self.overregularised: dict[str, None] = {}

    def add(self, uses: Iterable[Use]) -> "_Speech":
        for use in uses:
            self.tokens += 1
            self.lemmas.add(use.word.lemma)
            if not use.word.regular:
                self.irregular[use.word.lemma].append(use)
            if use.word.overregularised:
                self.overregularised[use.word.form] = None
        return self

    def counts(self, formula: Formula) -> Record:
        return verdict(len(self.lemmas), len(self.irregular), formula) | {
            "tokens": self.tokens,
            "overregularised": ", ".join(self.overregularised),
        }

    def lines(self) -> Record:
        exceptions = [
            {"stem": lemma, "form": word.form, "place": said.place, "utterance": said.text}
            for lemma, uses in self.irregular.items()
            for said, word, _ in uses
        ]
        return {"exception_list": exceptions}
