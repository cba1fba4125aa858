"""The error that wuglab raises for a user's mistake, and help in wording messages."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """A mistake in a user's file or settings. Commands print it and exit with status 2."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put the name of a file or table before each line of a mistake's message."""
    try:
        yield
    except InputError as error:
        lines = (f"{place}: {line}" for line in str(error).splitlines())
        raise InputError("\n".join(lines)) from None


def choices(name: str, allowed: Iterable[str]) -> str:
    """End a message about an unknown name with the nearest allowed one and the whole list."""
    allowed = list(allowed)
    by_lower_case = {option.lower(): option for option in allowed}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    suggestion = f"Did you mean {by_lower_case[nearest[0]]!r}? " if nearest else ""
    return f"{suggestion}Allowed: {', '.join(allowed) or 'none'}."


def count(number: int, noun: str) -> str:
    """A number with its noun, such as `1 trial` or `1,200 trials`."""
    return f"{number:,} {noun}{'' if number == 1 or noun.endswith('s') else 's'}"


def listed(names: Iterable[str], last: str = "and") -> str:
    """Names as a sentence lists them.

    >>> listed("abc"), listed("ab", "or"), listed("a")
    ('a, b and c', 'a or b', 'a')
    """
    names = list(names)
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def first_few(names: Collection[str], most: int = 40, separator: str = ", ") -> str:
    """The first names of a list that may be long, and the number of the others.

    >>> first_few("abcde", 2)
    'a, b and 3 more'
    """
    rest = len(names) - most
    return separator.join(islice(names, most)) + (f" and {rest:,} more" if rest > 0 else "")
