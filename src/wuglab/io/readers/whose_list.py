"""Joining each answer to the list that its participant heard."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from wuglab.core.errors import InputError, choices, count
from wuglab.io.readers.answers import Answers
from wuglab.io.readers.heard import Heard


def keys_heard(table: Answers, heard: Heard, owners: Mapping[str, Sequence[str]]) -> list[Any]:
    """Find the list that each row's participant heard.

    A row gets a tuple: its value of each of `heard.keys`, empty where several would fit, and last
    the list's key in `heard.list_of`.
    """
    shared = [name for name in heard.keys if any(owners[name])]
    if not heard.keys and heard.others and len(set(owners["condition"])) > 1:
        raise InputError(
            f"{table.name} has several conditions, but {heard.name} has no column condition. Is it "
            f"among {', '.join(heard.others[:8])}? Head it condition or, if everybody heard the "
            "same list, leave those columns out."
        )
    index: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    folded: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    for key in heard.list_of:
        own = tuple(key[heard.keys.index(name)] for name in shared)
        index[own].append(key)
        folded[tuple(map(_plain, own))].append(key)
    asked = list(zip(*(owners[name] for name in shared), strict=True)) or [()] * len(table)
    found = {}
    for own in dict.fromkeys(asked):
        keys = index.get(own) or folded.get(tuple(map(_plain, own)), [])
        who = ", ".join(f"{name} {value!r}" for name, value in zip(shared, own, strict=True))
        if not keys:
            known = [" / ".join(key) for key in index]
            raise InputError(
                f"{table.where(asked.index(own))}: {heard.name} has no list for {who}. "
                + choices(" / ".join(own), known[:20])
                + (f" And {len(known) - 20:,} more." if known[20:] else "")
            )
        if (lists := len({heard.list_of[key] for key in keys})) > 1:
            lacked = " or ".join(name for name in heard.keys if name not in shared) or "spelling"
            raise InputError(
                f"{heard.name} has {count(lists, 'list')}{' for ' + who if who else ''}, which "
                f"differ in {lacked}. {table.name} needs that too, to say who heard which."
            )
        certain = (values[0] if len(set(values)) == 1 else "" for values in zip(*keys, strict=True))
        found[own] = (*certain, keys[0])
    return [found[own] for own in asked]


def _plain(label: str) -> str:
    """A label without case or leading zeros, which a spreadsheet may change: `P007` is `p7`."""
    return re.sub(r"(?<![\d.])0+(?=\d)|\.0$", "", label.casefold())
