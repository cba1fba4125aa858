"""Names and random streams that depend on settings alone, never on order or process."""

import hashlib
import json
from random import Random
from typing import Any


def digest(*parts: Any) -> str:
    """Twenty hexadecimal digits that stand for some JSON values."""
    return text_digest(json.dumps(parts, sort_keys=True, default=str))


def text_digest(text: str) -> str:
    """Like `digest`, for one text. It is several times as quick."""
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def seed_from(*parts: Any) -> int:
    """A seed below 2^31, which every generator accepts."""
    return int(digest(*parts), 16) >> 49


def stream(*parts: Any) -> Random:
    """A random stream of its own for each purpose."""
    return Random(int(digest(*parts), 16))
