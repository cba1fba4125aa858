"""Cues, the features of the log-linear model: each is a template with its facts' values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wuglab.learners.crp.model import Array, kernel, unsigned
from wuglab.learners.morphology.transducer.state import (
    AT,
    FACTS,
    IN1,
    NEW_LENGTH,
    OUT1,
    OUT_VOWEL,
    OUT_VOWEL3,
    SPACE,
    mix,
)

# Each line is a template: a conjunction of `FACTS`. These count alone, with the whole tag, and with
# each of its features, so that what is learned of one tag carries over to tags that share one.
_BY_TAG = """
last to_go done
last rest
last in1 vowels_to_go
old new rest
new to_go done
new_frame to_go
new_length to_go
out1 rest last
out1 out2 to_go last
out1 out2 out3 to_go
frame1 frame2 to_go last
frame1 frame2 frame3 to_go last
new to_go out_vowel
new rest end2
new edits to_go
new old done in1
new at start2
new at shape
new rest_shape in1
new done end2
new old rest_pattern
new at length
new old vowels_done vowels_to_go kind1
new rest end3
last out1 in1
"""
_ALONE = """
last
last kind1 kind2
out_vowel to_go
out_vowel out1 to_go last
out_vowel new_frame to_go
in_vowel done last
out1 in1 last
out1 in1 in2 last
out1 out2 in1 last
out1 in1 in2 in3 last
out1 out2 out3 out4 last
old new in1 out1
stem at new
new at start3 tag
echoing last to_go
echoing echo to_go
out_classes new to_go tag
vowel_classes new_frame to_go
out_vowels to_go
out_vowels frame1 last to_go
feature_pairs new_frame to_go done
feature_pairs frame1 frame2 to_go last
feature_pairs last rest
"""

_FIRST_RATES = {"": 0.3, "tag": 2.0, "features": 1.0}

# Sets that a template can be crossed with: it then makes one cue for each member.
_SETS = ("features", "feature_pairs", "out_classes", "vowel_classes", "out_vowels")
_FEATURES, _FEATURE_PAIRS, _OUT_CLASSES, _VOWEL_CLASSES, _OUT_VOWELS = range(len(_SETS))

MAX_CUES = 1024
N_PHASES = 3
"""A step is inside the stem (0), where an affix may start (1), or in an insertion (2)."""
GROUP_BITS = 10
"""A cue's lowest bits hold its group, counted from 1. A group is a template in one phase."""


class Templates(NamedTuple):
    """The templates as numbers."""

    facts: Array
    """(templates, any width), padded with -1."""
    sets: Array
    """The set that each is crossed with, or -1."""


def make_templates(several_tags: bool) -> tuple[Templates, Array]:
    """The templates, and the rate that each group of their cues starts from."""
    extras = _FIRST_RATES if several_tags else {"": 1.0}
    lines = {
        f"{line} {e}": rate for line in _BY_TAG.strip().split("\n") for e, rate in extras.items()
    }
    lines |= dict.fromkeys(_ALONE.strip().split("\n"), 1.0)
    names = [line.split() for line in lines]
    facts = padded([[FACTS.index(n) for n in own if n not in _SETS] for own in names], -1)
    sets = [next((_SETS.index(n) for n in own if n in _SETS), -1) for own in names]
    return Templates(facts, np.array(sets)), np.repeat([*lines.values()], N_PHASES)


def padded(rows: Sequence[list[int]], filler: int) -> Array:
    """Rows of any lengths as a matrix."""
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows], np.int64)


@kernel
def find_cues(templates: Templates, classes: Array, facts: Array, tag: Array, cues: Array) -> int:
    """Fill in the cues that hold, as hashes, and return how many there are."""
    phase = 2 if facts[NEW_LENGTH] else int(facts[AT] == 0 or facts[IN1] <= SPACE)
    count, room = 0, MAX_CUES - len(templates.sets)
    for number in range(len(templates.sets)):
        cue = group = number * N_PHASES + phase
        for column in range(templates.facts.shape[1]):
            fact = templates.facts[number, column]
            if fact < 0:
                break
            cue = mix(cue, facts[unsigned(fact)])
        crossed = templates.sets[number]
        if crossed < 0:
            cues[unsigned(count)] = cue << GROUP_BITS | group + 1
            count += 1
            continue
        members = tag[1:]
        if crossed == _OUT_VOWELS:
            members = facts[OUT_VOWEL : OUT_VOWEL3 + 1]
        elif crossed >= _OUT_CLASSES:
            members = classes[facts[OUT1 if crossed == _OUT_CLASSES else OUT_VOWEL]]
        for n in range(len(members)):
            first, last = (0, n) if crossed == _FEATURE_PAIRS else (n, n + 1)
            for m in range(first, last):
                one, other = members[n], members[unsigned(m)]
                if one and other and count < room:
                    pair = mix(mix(cue, min(one, other)), max(one, other))
                    cues[unsigned(count)] = pair << GROUP_BITS | group + 1
                    count += 1
    return count
