"""The composer: how likely a change is before any rule is known to make it.

Rules are whole changes, so they say nothing of a tag that training lacks, or of a known suffix
after a new stem change. The composer builds a change one segment at a time, from cues in the stem,
the tag's features and what it has written. It reads in both directions and averages the two.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wuglab.learners.inflection import steps
from wuglab.learners.inflection.alignment import Span
from wuglab.learners.inflection.sounds import tag_features
from wuglab.learners.inflection.steps import Array, Grammar, Words
from wuglab.records import Symbols, Word

P = dict(
    rate=0.04,
    dropout=0.3,
    epochs=8,
    adapt=0.1,
    rounds=2,
    dirs=(1,),
    width=8,
    floor=0.003,
    scale=0.8,
    r0=0.3,
    rt=2,
    rf=1,
    ra=1,
    rc=0.5,
)

# Each line is a conjunction of facts. These count alone, with the whole tag, and with each of its
# features, so that what is learned of one tag carries over to tags that share a feature.
BY_TAG = """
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
ALONE = """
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


class Composer:
    """P(form | stem, tag), fitted to aligned words."""

    def __init__(
        self,
        words: Sequence[Word],
        alignments: Sequence[Sequence[Span]],
        vowels: set[str],
        classes: Mapping[str, frozenset[str]],
        rng: np.random.Generator,
    ) -> None:
        segments = (s for word in words for s in (*word.stem, *(word.form or ())))
        self._segments = list(dict.fromkeys(["", " ", *segments]))
        self._symbols = len(self._segments)
        self._codes = {segment: code for code, segment in enumerate(self._segments)}
        self._vowels, self._classes = vowels, list(classes.values())
        tags = {word.tag: tag_features(word.tag) for word in words}
        common = set.intersection(*map(set, tags.values()))
        self._tags = {tag: code for code, tag in enumerate(tags, 1)}
        varying = dict.fromkeys(f for bundle in tags.values() for f in bundle if f not in common)
        self._features = {feature: code for code, feature in enumerate(varying, 1)}
        self._growth = max(len(word.form or ()) - len(word.stem) for word in words)

        templates = _templates(len(tags) > 1)
        epochs = int(P["epochs"])
        self._grammars = {}
        for direction in P["dirs"]:
            paths = [self._path(w, a, direction) for w, a in zip(words, alignments, strict=True)]
            packed = self._pack(words, paths, direction)
            order = np.concatenate([rng.permutation(len(words)) for _ in range(epochs)])
            grammar = Grammar(
                templates[0],
                templates[1].copy(),
                *self._describe_segments(),
                np.zeros((1 << (18 if len(words) < 200 else 20), 2), np.int64),
                np.zeros(1 << 23, steps.WEIGHT),
                np.zeros(2, np.int64),
            )
            for _ in range(P["rounds"]):
                steps.train(
                    grammar,
                    packed,
                    rng.permutation(len(words)),
                    self._symbols,
                    P["rate"],
                    0.0,
                    P["adapt"],
                )
                grammar.slots[:] = 0
                grammar.used[:] = 0
            steps.train(grammar, packed, order, self._symbols, P["rate"], P["dropout"], 0.0)
            self._grammars[direction] = grammar

    def propose(self, words: Sequence[Word]) -> list[list[Symbols]]:
        """A few likely forms for each word."""
        proposals: list[dict[Symbols, None]] = [{} for _ in words]
        for direction in self._grammars:
            chances, forms = self._search(words, [[]] * len(words), direction)
            likely = chances > P["floor"] * chances[:, :1]
            for word, form in zip(
                likely.nonzero()[0].tolist(), forms[likely].tolist(), strict=True
            ):
                proposals[word][tuple(self._segments[s] for s in form[::direction] if s)] = None
        return [[form for form in forms if form] for forms in proposals]

    def log_odds(self, words: Sequence[Word]) -> Array:
        """The log probability of each word's form, averaged over the two directions."""
        logs = []
        for direction in self._grammars:
            targets = [self._encode(word.form or (), direction) for word in words]
            chances, _ = self._search(words, targets, direction)
            logs.append(np.log(chances.sum(axis=1) + 1e-100))
        return np.array(logs)

    def _search(
        self, words: Sequence[Word], targets: Sequence[list[int]], direction: int
    ) -> tuple[Array, Array]:
        packed = self._pack(words, targets, direction)
        is_vowel, classes = self._describe_segments()
        grammar = self._grammars[direction]._replace(is_vowel=is_vowel, classes=classes)
        longest = max(len(word.stem) for word in words) + max(self._growth, 0) + 10
        room = max(longest, *map(len, targets))
        return steps.search(
            grammar, packed, self._symbols, P["scale"], int(P["width"]), P["floor"], room
        )

    def _encode(self, word: Symbols, direction: int) -> list[int]:
        for segment in word:
            if segment not in self._codes:
                self._codes[segment] = len(self._segments)
                self._segments.append(segment)
        return [*map(self._codes.__getitem__, word[::direction]), 0]

    def _describe_segments(self) -> tuple[Array, Array]:
        member_of = [
            [n for n, members in enumerate(self._classes, 1) if segment in members]
            for segment in self._segments
        ]
        return np.array([s in self._vowels for s in self._segments]), _padded(member_of, 0)

    def _path(self, word: Word, spans: Sequence[Span], direction: int) -> list[int]:
        """The steps that make a word's form, reading forwards (1) or backwards (-1)."""
        path, read, length = list[int](), 0, len(word.stem)
        for start, stop, new in spans[::direction]:
            if direction < 0:
                start, stop = length - stop, length - start
            path += [steps.COPY] * (start - read) + [steps.DELETE] * (stop - start)
            path += [self._codes[segment] + 1 for segment in new[::direction]]
            read = stop
        return path + [steps.COPY] * (length - read + 1)

    def _pack(self, words: Sequence[Word], targets: Sequence[list[int]], direction: int) -> Words:
        stems = [self._encode(word.stem, direction) for word in words]
        bundles = {
            tag: [self._tags.get(tag, 0), *(self._features.get(f, 0) for f in tag_features(tag))]
            for tag in {word.tag for word in words}
        }
        tags = _padded([bundles[word.tag] for word in words], 0)
        return Words(*_end_to_end(stems), tags, *_end_to_end(targets))


def _templates(several_tags: bool) -> Array:
    extras = ("", "tag", "features") if several_tags else ("",)
    lines = [f"{line} {extra}" for line in BY_TAG.strip().splitlines() for extra in extras]
    rows = []
    for names in map(str.split, [*lines, *ALONE.strip().splitlines()]):
        bag = next((steps.BAGS.index(name) for name in names if name in steps.BAGS), -1)
        rows.append([bag, *(steps.FACTS.index(name) for name in names if name not in steps.BAGS)])
    rates = [P["r" + (e[:1] or "0")] for _ in BY_TAG.strip().splitlines() for e in extras]
    rates += [
        P["rc" if "classes" in l or "pairs" in l else "ra"] for l in ALONE.strip().splitlines()
    ]
    return _padded(rows, -1), np.array(rates, float)


def _padded(rows: Sequence[list[int]], filler: int) -> Array:
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows], np.int64)


def _end_to_end(rows: Sequence[Iterable[int]]) -> tuple[Array, Array]:
    flat = np.array([value for row in rows for value in row], np.int64)
    return flat, np.cumsum([0, *map(len, rows)])
