"""Tags as bundles of features, whose order and punctuation do not matter."""

import re
from collections import Counter
from collections.abc import Iterable

_PERSONS = ("1", "2", "3")


def tag_features(tag: str) -> list[str]:
    """`V;PST;3` and `V, PST, 3` are bundles of three features. Brackets give theirs a role.

    >>> tag_features("V;NOM(3,SG);ACC(1)")
    ['V', 'NOM(3)', 'NOM(SG)', 'ACC(1)']
    """
    features, roles = [], list[str]()
    for name, opens, closes in re.findall(r"([^;,|()\s]*)(\(?)(\)?)", tag):
        if opens:
            roles.append(f"{name}(")
        if name and (closes or not opens):
            features.append("".join(roles) + name * (not opens) + ")" * len(roles))
        if closes and roles:
            roles.pop()
    return list(dict.fromkeys(features))


def respell(tags: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
    """Each tag's one spelling: a `known` one with its features, or else the commonest.

    >>> respell(["V;PST;3", "V;3;PST", "V;PST;3"])["V;3;PST"]
    'V;PST;3'
    """
    counts = Counter(tags)
    spellings: dict[object, str] = {}
    for tag in [*sorted(known), *sorted(counts, key=lambda tag: (-counts[tag], tag))]:
        spellings.setdefault(_identity(tag), tag)
    return {tag: spellings[_identity(tag)] for tag in counts}


def _identity(tag: str) -> object:
    """What two spellings of a tag share: its features.

    With two persons, as in `V;1;SG;3;PL`, the order matters too, since it tells subject from
    object.
    """
    ordered = sum(part in _PERSONS for part in re.split(r"[;,|\s]+", re.sub(r"\(.*?\)", "", tag)))
    return tag if ordered > 1 else frozenset(tag_features(tag)) or tag
