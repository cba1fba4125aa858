"""From `[words]` to pools, and which of them a design uses."""

from collections.abc import Iterable, Mapping, Sequence

from wuglab.core.errors import InputError
from wuglab.design.features import Features
from wuglab.design.generators.protocol import Generator
from wuglab.design.item_keys import PoolSection
from wuglab.design.pools import Pool
from wuglab.design.sources import Sources

NO_EFFECT = "so it has no effect."


def read_pool(key: str, section: PoolSection, sources: Sources, features: Features) -> Pool:
    if section.invented:
        return Pool(style=section.style)
    written = section.words or list(features.given)
    if section.file is not None:
        written = [word for item in sources.lines(section.file) for word in item.symbols]
    words = list(dict.fromkeys(written))
    if repeats := len(written) - len(words):
        sources.notes.append(f"{key} repeats {repeats:,} word(s); each counts once.")
    if section.features:
        if features.ipa and not (section.words or section.file):
            raise InputError(f"{key} needs words to choose among, since the IPA has thousands.")
        words = _in_class(f"{key}.features", words, section.features, features)
    if absent := set(section.without).difference(words):
        raise InputError(f"{key}.without has {min(absent)!r}, which is not in the pool anyway.")
    pool = Pool(tuple(word for word in words if word not in section.without))
    if not pool.words:
        raise InputError(f"{key} is left with no word.")
    if section.size and max(section.size) > len(pool.words):
        raise InputError(
            f"{key}.size is {max(section.size):,}, but the pool has {len(pool.words):,} words."
        )
    return pool


def _in_class(
    key: str, words: list[str], wanted: Mapping[str, Sequence[object]], features: Features
) -> list[str]:
    chosen = words
    for name, values in wanted.items():
        column = features.column(name, words, key)
        allowed = {features.constant(name, value, key) for value in values}
        chosen = [word for word in chosen if column.get(word) in allowed]
    return chosen


def used_pools(
    pools: Mapping[str, Pool],
    training: Sequence[Generator],
    tested: Sequence[Generator],
    also: Iterable[str | None],
    notes: list[str],
) -> dict[str, Pool]:
    """The pools that the design uses, with a note on each of the others.

    A pool that is in no slot still counts if it holds all the words of the listed training items.
    """
    generators = [*training, *tested]
    drawn_on = {*also, *(pool for generator in generators for pool in generator.pools)}
    used = {}
    for name, pool in pools.items():
        if name in drawn_on:
            used[name] = pool
            continue
        words = set(pool.words)
        if not all(each.listed and words.issuperset(each.literals) for each in training):
            notes.append(f"words.{name} is in no slot, {NO_EFFECT}")
            continue
        used[name] = pool
        if others := len(words.difference(*(each.literals for each in generators))):
            notes.append(
                f"words.{name} holds all the words of the listed training items, so its "
                f"other {others:,} count towards the vocabulary too."
            )
    return used
