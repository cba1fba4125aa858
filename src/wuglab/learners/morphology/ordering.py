"""The order of a training list's words, and of changes that tie.

An inflector starts `fit` by putting the words in canonical order, so that nothing it learns depends
on the order of a file's rows. Changes and rules are then ranked by `support`. Sorts are stable, so
a tie in both types and tokens goes to the one whose words come first in canonical order.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from wuglab.core.errors import InputError
from wuglab.core.records import Lexicon, Word

Key = TypeVar("Key", bound=Hashable)


class Support(NamedTuple):
    """The evidence for a change or a rule. In a comparison, tokens only break a tie in types."""

    types: int
    tokens: float


def canonical_order(words: Sequence[Word]) -> list[int]:
    """The words' indexes by falling frequency, and then by a digest of stem, form and tag.

    Alphabetical order would give every tie between doublets to the same affix, such as the empty
    one, and every other tie to the words that begin with the first letters.
    """
    keys = [(-word.frequency, _digest(word)) for word in words]
    return sorted(range(len(words)), key=keys.__getitem__)


def in_canonical_order(lexicon: Lexicon) -> Lexicon:
    """The same lexicon for any order of the same words."""
    return replace(lexicon, words=[lexicon.words[i] for i in canonical_order(lexicon.words)])


def support(members: Sequence[int], words: Sequence[Word]) -> Support:
    """Of the words at some indexes."""
    return Support(len(members), sum([words[index].frequency for index in members]))


def by_support(
    groups: Mapping[Key, list[int]], words: Sequence[Word]
) -> list[tuple[Key, list[int]]]:
    """Groups of words' indexes, the best supported first."""
    sizes = Counter(map(len, groups.values()))

    def rank(group: tuple[Key, list[int]]) -> tuple[int, float]:
        """Tokens are slow to add up, and matter only in a tie."""
        return support(group[1], words) if sizes[len(group[1])] > 1 else (len(group[1]), 0)

    return sorted(groups.items(), key=rank, reverse=True)


def commonest(
    keys: Sequence[Key], members: Iterable[int], words: Sequence[Word]
) -> list[tuple[Key, list[int]]]:
    """Group some words by their keys, such as their changes, and rank the groups `by_support`."""
    groups = defaultdict(list)
    for index in members:
        groups[keys[index]].append(index)
    return by_support(groups, words)


def most_frequent(lexicon: Lexicon, count: int) -> Lexicon:
    """So many types: the most frequent and, among equally frequent ones, the first in the list."""
    if count > len(lexicon.words):
        raise InputError(f"first is {count:,}, but the list has {len(lexicon.words):,} types.")
    return replace(lexicon, words=sorted(lexicon.words, key=lambda word: -word.frequency)[:count])


def _digest(word: Word) -> bytes:
    text = "\n".join([*word.stem, "", *(word.form or ()), "", word.tag])
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
