"""The transducer's state: the facts that its next step can depend on, as an array of integers.

Symbols are integers, and 0 closes every word. A step is COPY, DELETE or the insertion of symbol
s, which is numbered s + 1. Copying the closing 0 ends the form.
"""

from typing import NamedTuple

from wuglab.learners.crp.model import Array, inlined, kernel

COPY, DELETE = 0, 1
SPACE = 1
"""The symbol for a space, at which distances to the end of a word start again."""

# Facts up to `dropped` change with each step, those up to `rest_pattern` follow from the place in
# the stem, and the others are fixed. Strings are held as hashes.
#   out1…, frame1…    the last symbols written, and the same with all vowels taken as one
#   old, new, edits   what this edit has deleted and inserted so far, and the edits before it
#   echo, dropped     how much of the stem's beginning has just been inserted, and was deleted
#   in1…, kind1…      the next symbols to read, and whether each is a vowel, consonant or edge
#   rest…             what is left of this word: as it is, as Cs and Vs, and with its own vowels
#   to_go, done       the distances to the end of this word and from the start of the stem
FACTS = (
    *("at", "last", "out1", "out2", "out3", "out4", "frame1", "frame2", "frame3"),
    *("out_vowel", "out_vowel2", "out_vowel3"),
    *("old", "new", "new_frame", "new_length", "edits", "echo", "dropped"),
    *("in1", "in2", "in3", "kind1", "kind2", "rest", "rest_shape", "to_go", "done"),
    *("vowels_to_go", "vowels_done", "in_vowel", "echoing", "rest_pattern"),
    *("tag", "stem", "shape", "end1", "end2", "end3", "start1", "start2", "start3", "length"),
)
(
    AT, LAST, OUT1, OUT2, OUT3, OUT4, FRAME1, FRAME2, FRAME3,
    OUT_VOWEL, OUT_VOWEL2, OUT_VOWEL3,
    OLD, NEW, NEW_FRAME, NEW_LENGTH, EDITS, ECHO, DROPPED,
    IN1, IN2, IN3, KIND1, KIND2, REST, REST_SHAPE, TO_GO, DONE,
    VOWELS_TO_GO, VOWELS_DONE, IN_VOWEL, ECHOING, REST_PATTERN,
    TAG, STEM, SHAPE, END1, END2, END3, START1, START2, START3, LENGTH,
) = range(len(FACTS))  # fmt: skip
N_FACTS = len(FACTS)


class Alphabet(NamedTuple):
    """What the transducer knows of each symbol."""

    is_vowel: Array
    classes: Array
    """(symbols, any width): the natural classes of each symbol, then 0s."""
    heard: int
    """The symbols below this number were in training, and only they can be inserted."""


@inlined
def mix(seed: int, value: int) -> int:
    """The hash of a sequence, given its last value and the hash of those before."""
    product = (seed + value + 1) * 0x2545F4914F6CDD1D
    return product ^ ((product >> 29) & 0x7FFFFFFFF)


@kernel
def begin(is_vowel: Array, stem: Array, tag: int, facts: Array) -> None:
    """Fill in the facts before a word's first step."""
    for fact in range(N_FACTS):
        facts[fact] = 0
    facts[TAG] = tag
    facts[LENGTH] = length = len(stem) - 1
    for i in range(length):
        symbol = stem[i]
        facts[STEM] = mix(facts[STEM], symbol)
        facts[SHAPE] = mix(facts[SHAPE], symbol if is_vowel[symbol] else 0)
        for n in range(i, 3):
            facts[START1 + n] = mix(facts[START1 + n], symbol)
        for n in range(length - 1 - i, 3):
            facts[END1 + n] = mix(facts[END1 + n], symbol)
    _look_ahead(is_vowel, stem, facts)


@kernel
def advance(is_vowel: Array, stem: Array, facts: Array, step: int) -> None:
    """Update the facts for one more step."""
    symbol = stem[facts[AT]] if step <= DELETE else step - 1
    frame = -1 if is_vowel[symbol] else symbol
    if step == COPY:
        if facts[OLD] or facts[NEW]:
            facts[EDITS] = mix(mix(facts[EDITS], facts[OLD]), facts[NEW])
        facts[OLD] = facts[NEW] = facts[NEW_FRAME] = facts[NEW_LENGTH] = facts[ECHO] = 0
    elif step == DELETE:
        facts[OLD] = mix(facts[OLD], symbol)
        facts[DROPPED] += facts[DROPPED] == facts[AT]
    else:
        facts[NEW] = mix(facts[NEW], symbol)
        facts[NEW_FRAME] = mix(facts[NEW_FRAME], frame)
        facts[NEW_LENGTH] += 1
        facts[ECHO] = facts[ECHO] + 1 if symbol == stem[facts[ECHO]] else 0
    if step != DELETE:
        if frame < 0 and facts[FRAME1] >= 0:
            facts[VOWELS_DONE] = min(facts[VOWELS_DONE] + 1, 3)
        facts[OUT4], facts[OUT3], facts[OUT2] = facts[OUT3], facts[OUT2], facts[OUT1]
        facts[FRAME3], facts[FRAME2] = facts[FRAME2], facts[FRAME1]
        facts[OUT1], facts[FRAME1] = symbol, frame
        if frame < 0 and symbol != facts[OUT_VOWEL]:
            if symbol != facts[OUT_VOWEL2]:
                facts[OUT_VOWEL3] = facts[OUT_VOWEL2]
            facts[OUT_VOWEL2], facts[OUT_VOWEL] = facts[OUT_VOWEL], symbol
        elif symbol == SPACE:
            facts[OUT_VOWEL2] = facts[OUT_VOWEL3] = facts[VOWELS_DONE] = 0
    facts[LAST] = min(step, 2) + 1
    facts[ECHOING] = (facts[DROPPED] > 0) + (0 < facts[DROPPED] <= facts[ECHO])
    if step <= DELETE and facts[AT] < len(stem) - 1:
        facts[AT] += 1
        _look_ahead(is_vowel, stem, facts)


@kernel
def _look_ahead(is_vowel: Array, stem: Array, facts: Array) -> None:
    """Update what follows from the place in the stem."""
    at, end = facts[AT], len(stem) - 1
    for n in range(3):
        facts[IN1 + n] = stem[min(at + n, end)]
    for n in range(2):
        symbol = facts[IN1 + n]
        facts[KIND1 + n] = symbol if symbol <= SPACE else 2 + is_vowel[symbol]
    rest = shape = pattern = vowels = next_vowel = 0
    i = at
    while stem[i] > SPACE:
        vowel = is_vowel[stem[i]]
        rest, shape = mix(rest, stem[i]), mix(shape, int(vowel))
        pattern = mix(pattern, stem[i] * vowel)
        if vowel:
            next_vowel = next_vowel or stem[i]
            vowels += not is_vowel[stem[i + 1]]
        i += 1
    facts[REST] = mix(rest, stem[i]) if i - at <= 5 else stem[at]
    facts[REST_SHAPE] = mix(shape, stem[i]) if i - at <= 5 else 0
    facts[REST_PATTERN] = pattern if i - at <= 7 else 0
    facts[TO_GO] = 2 * min(i - at, 5) + stem[i]
    facts[VOWELS_TO_GO] = 2 * min(vowels, 3) + stem[i]
    facts[IN_VOWEL] = next_vowel
    facts[DONE] = min(at, 4)
