"""A user's file as bytes, text or numbered lines."""

import codecs
import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path

from wuglab.core.errors import InputError

MAX_FILE_BYTES = 1 << 30
_MEND = "Save it as UTF-8, or name its encoding with --encoding."

# Byte-order marks, zero-width spaces, soft hyphens and marks of direction.
_INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# Joiners are part of the spelling in scripts such as Arabic and Devanagari, and of emoji.
_JOINING = "\u0590-\u1cff\u200c\u200d\u2600-\U0010ffff"
_IDLE_JOINER = re.compile(f"[\u200c\u200d](?<![{_JOINING}].)[\u200c\u200d]*(?![{_JOINING}])")


def clean(text: str) -> str:
    """The text in NFC, without the invisible characters that spell nothing."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _IDLE_JOINER.sub("", _INVISIBLE.sub("", text)))


def spaced_once(texts: Sequence[str]) -> list[str]:
    """Texts with one space between their words."""
    spaced = {text: " ".join(text.split()) for text in set(texts)}
    return [spaced[text] for text in texts]


def label_key(label: str) -> str:
    """What two spellings of one label share: `Adult` and `adult.` are both `adult`."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's contents; a missing, unreadable or oversized file is the user's mistake."""
    path = Path(path)
    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path} holds {size >> 20:,} MB; the limit is {limit >> 20:,} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(
    path: str | Path,
    limit: int = MAX_FILE_BYTES,
    *,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> str:
    """A file's `clean` text, with `\\n` line ends.

    A file that is not Unicode is read in `encoding`. With none it is taken for Windows-1252, which
    is said in `notes`, or else in a warning.
    """
    from bs4 import UnicodeDammit

    legacy = _codec(encoding or "windows-1252")
    if not (data := read_bytes(path, limit)):
        return ""
    order = [legacy, "utf-8"] if legacy.startswith("utf") else ["utf-8", legacy]
    read = UnicodeDammit(data, user_encodings=[*order, "iso-8859-1"])
    text, used = read.unicode_markup or "", _codec(str(read.original_encoding))
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    if used != legacy and not used.startswith("utf"):
        garbled = re.search(r".{0,40}\ufffd.{0,20}", data.decode(legacy, "replace"))
        raise InputError(
            f"{path} is not in {encoding or 'UTF-8 or Windows-1252'}, which gives "
            f"{garbled.group().strip() if garbled else ''!r}. {_MEND}"
        )
    if used == legacy and not encoding:
        word = max(re.findall(r'[^\t\r\n ,;|"]+', text), key=lambda w: len(w.encode()) - len(w))
        (warnings.warn if notes is None else notes.append)(
            f"{path} is not UTF-8, so it was read as Windows-1252, which gives {word[:40]!r}. "
            f"Is that wrong? {_MEND}"
        )
    return clean(re.sub(r"\r\n?", "\n", text))


def _codec(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Give one such as cp1251.") from None


def read_lines(
    path: str | Path,
    limit: int = MAX_FILE_BYTES,
    *,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> list[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number. An empty file is refused."""
    text = read_text(path, limit, encoding=encoding, notes=notes)
    stripped = (line.strip() for line in text.split("\n"))
    lines = [(number, line) for number, line in enumerate(stripped, 1) if line]
    if not lines:
        raise InputError(f"{path} is empty.")
    return lines
