"""CHAT transcripts as a stream of tokens, and the English past tenses and plurals among them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wuglab.core.errors import InputError, choices
from wuglab.io.readers.chat_speakers import Children, Speaker
from wuglab.io.readers.chat_tiers import SpokenWord, aligned, has_words
from wuglab.io.readers.english import Inflected, inflected, maybe_possessive
from wuglab.io.readers.text import read_text

if TYPE_CHECKING:
    from pylangacq import Headers

MAX_TRANSCRIPT_BYTES = 50 << 20

_TIER = re.compile(r"\s*(@[^:]*|[*%][^\s:]+\s*(?=:)):?\s*(.*)")
_AGE = re.compile(r"(?m)^@ID:(?:[^|\n]*\|){2} *(\w+) *\| *([^|\s]+)")
_LANGUAGE = re.compile(r"\[- (\w+)")
_TIME_MARK = re.compile(r"\x15.*?\x15|•[\d_]+•")
_IMITATION = re.compile(r"(?i)\[\+ e?imit\w*\]|\$e?imit")
_ENGLISH = ("eng", "en")


class Utterance(NamedTuple):
    """One main tier of a transcript."""

    speaker: Speaker
    language: str
    path: Path
    line: int
    text: str
    by_target: bool
    imitation: bool
    """Whether the transcriber marked it so: `[+ IMIT]`, or `$IMIT` on a tier below it."""

    @property
    def place(self) -> str:
        """The file and the line."""
        return f"{self.path}, line {self.line}"


class Use(NamedTuple):
    """One token of a past tense or a plural."""

    utterance: Utterance
    word: Inflected
    maybe_possessive: bool
    """Whether it is a plural in -s before a noun, with no transcriber's mark: `peoples house`."""


class Transcripts:
    """The transcripts in some files and folders, in any language.

    Only the `speakers` with these codes are read, if any are given. `notes` says what was assumed,
    and grows by what is skipped in reading.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        child_per_file: bool = False,
        encoding: str | None = None,
        speakers: Sequence[str] = (),
    ) -> None:
        self._encoding = encoding
        self._speakers = {code.strip("*: ").upper() for code in speakers}
        self.notes: list[str] = []
        self.analysed = 0
        """The number of words that have been read."""
        self._headers = {path: self._read_headers(path) for path in _files(paths)}
        people = {path: headers.participants for path, headers in self._headers.items()}
        self._children = Children(people, child_per_file)
        self.notes += self._children.notes

    def tokens(self) -> Iterator[tuple[Utterance, SpokenWord]]:
        """Every analysed word in order, with its utterance."""
        return ((utterance, word) for utterance, words in self._analysed() for word in words)

    def english(self) -> Iterator[tuple[Utterance, Sequence[SpokenWord]]]:
        """The utterances that are in English, with their words."""
        foreign: Counter[Path] = Counter()
        for utterance, words in self._analysed():
            if utterance.language in _ENGLISH:
                yield utterance, words
            elif words:
                foreign[utterance.path] += 1
        self.notes += [
            f"{path}: {count:,} utterance(s) are not in English, and count for no rule."
            for path, count in foreign.items()
        ]

    def _analysed(self) -> Iterator[tuple[Utterance, Sequence[SpokenWord]]]:
        """Each utterance with its aligned words, reading one file at a time."""
        heard = set()
        for path in self._headers:
            skipped: Counter[str] = Counter()
            for utterance, mor in self._utterances(path):
                heard.add(code := utterance.speaker.code.upper())
                if self._speakers and code not in self._speakers:
                    continue
                if mor is None:
                    skipped["no %mor tier"] += has_words(utterance.text)
                elif "^" in mor and re.search(r"\^[\w:#]+\|", mor):
                    skipped["several analyses of a word, which CLAN's POST chooses among"] += 1
                elif (words := aligned(utterance.text, mor)) is None:
                    cause = "its words and its %mor tier do not align"
                    self.notes.append(f"{utterance.place}: skipped, because {cause}.")
                else:
                    self.analysed += len(words)
                    yield utterance, words
            for cause, count in (+skipped).items():
                self.notes.append(f"{path}: skipped {count:,} utterance(s) with {cause}.")
        if heard and (silent := sorted(self._speakers - heard)):
            raise InputError(
                f"No utterance is by the speaker {silent[0]!r}. {choices(silent[0], sorted(heard))}"
            )

    def _utterances(self, path: Path) -> Iterator[tuple[Utterance, str | None]]:
        """Each main tier with its `%mor` tier."""
        speaker = cache(partial(self._children.speaker, path))
        is_target = cache(partial(self._children.is_target, path))
        language = next(iter(self._headers[path].languages), "eng")
        utterance, mor, ended = None, None, False
        for line, name, text in self._tiers(path, self.notes):
            if name[0] == "*":
                if utterance:
                    yield utterance, mor
                own = _LANGUAGE.search(text)
                said = _TIME_MARK.sub("", text).strip()
                utterance = Utterance(
                    speaker(name[1:]),
                    own[1] if own else language,
                    path,
                    line,
                    said,
                    is_target(name[1:]),
                    "[+" in text and _IMITATION.search(text) is not None,
                )
                mor = None
            elif name == "%mor":
                if mor is not None or not utterance:
                    found = "a second %mor tier for one" if utterance else "a %mor tier with no"
                    raise InputError(
                        f"{path}, line {line}: {found} utterance. "
                        "Check that the utterance above begins like `*CHI:`."
                    )
                mor = text
            elif utterance and "$" in text and _IMITATION.search(text):
                utterance = utterance._replace(imitation=True)
            elif utterance and name in ("@Begin", "@Participants", "@ID"):
                raise InputError(
                    f"{path}, line {line}: {name} after the first utterance. "
                    "Keep each transcript in a file of its own, with its headers first."
                )
            ended |= name == "@End"
        if not utterance:
            self.notes.append(f"{path}: skipped, because no line begins like `*CHI:`.")
            return
        yield utterance, mor
        if not ended:
            self.notes.append(f"{path} has no @End, and may have been cut short.")

    def _read_headers(self, path: Path) -> "Headers":
        from pylangacq import CHAT

        opening = takewhile(lambda tier: tier[1][0] != "*", self._tiers(path, notes=[]))
        wanted = ("@Languages", "@Participants", "@ID")
        lines = [f"{name}:\t{text}" for _, name, text in opening if name in wanted]
        text = "\n".join(["@UTF8", "@Begin", *lines, "@End\n"])
        try:
            (headers,) = CHAT.from_strs([text], [str(path)], parallel=False, strict=False).headers()
        except ValueError as error:
            raise InputError(f"{path} is not valid CHAT: {error}") from None
        aged = {person.code for person in headers.participants if person.age}
        self.notes += [
            f"{path}: {code}'s age {age!r} was not read. Write it like 3;02.15, "
            f"and list {code} under @Participants."
            for code, age in _AGE.findall(text)
            if code not in aged
        ]
        return headers

    def _tiers(self, path: Path, notes: list[str]) -> Iterator[tuple[int, str, str]]:
        """Each header and tier, with the lines that continue it: its line, name and text."""
        start, name = 0, ""
        parts: list[str] = []
        text = read_text(path, MAX_TRANSCRIPT_BYTES, encoding=self._encoding, notes=notes)
        for number, line in enumerate(text.split("\n"), 1):
            if line.startswith("%gra:"):  # A third of a corpus, and never needed.
                if name:
                    yield start, name, " ".join(parts).rstrip()
                name = ""
            elif tier := _TIER.match(line):
                if name:
                    yield start, name, " ".join(parts).rstrip()
                start, name, parts = number, tier[1].rstrip(), [tier[2]]
            else:
                parts.append(line.strip())
        if name:
            yield start, name, " ".join(parts).rstrip()


def is_chat(path: Path) -> bool:
    """Whether a path is a transcript, or a folder in which to look for some."""
    return path.suffix.lower() == ".cha" or path.is_dir()


def uses_in(utterance: Utterance, words: Sequence[SpokenWord]) -> Iterator[Use]:
    """The past tenses and plurals of an English utterance."""
    for after, word in enumerate(words, 1):
        if found := inflected(word):
            yield Use(utterance, found, maybe_possessive(word, words[after : after + 1]))


def _files(paths: Sequence[Path]) -> list[Path]:
    """Each transcript once, without the `._` files that macOS leaves beside them."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(path.rglob("*.[cC][hH][aA]")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no CHAT transcripts (.cha files).")
        files |= {file.resolve(): file for file in found if not file.name.startswith("._")}
    return list(files.values())
