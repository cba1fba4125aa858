"""Whether a form adds what its tag calls for, judged over the whole word.

The transducer chooses one step at a time, so nothing makes it finish a long affix. Here the
segments and pairs of segments that a form gains or loses are regressed on the features of its tag.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wuglab.core.records import Symbols, Word
from wuglab.core.tags import tag_features

_MAX_GRAMS = 2000
_MAX_FEATURES = 300
_LEAST_VARIANCE = 0.05
_EDGE, _VOWEL = "", "\0"


class Coverage:
    """A Gaussian for each n-gram's change in count, with all vowels taken as one.

    Its mean is a sum of effects of the tag's features and of the tag itself, each with a standard
    normal prior. Its variance is that of the leave-one-out errors.
    """

    def __init__(self, words: Sequence[Word], vowels: set[str]) -> None:
        self._frames = dict.fromkeys(vowels, _VOWEL)
        gains = Counter((word.tag, self._gains(word.stem, word.form or ())) for word in words)
        seen = Counter(gram for _, grams in gains for gram, _ in grams)
        self._grams = {gram: n for n, (gram, _) in enumerate(seen.most_common(_MAX_GRAMS))}
        tags = Counter(word.tag for word in words)
        self._tags = {tag: n for n, tag in enumerate(tags)}
        common = Counter(f for tag in tags for f in tag_features(tag)).most_common(_MAX_FEATURES)
        self._features = [feature for feature, _ in common]

        sums, squares = np.zeros((2, len(tags), len(self._grams)))
        for (tag, grams), count in gains.items():
            for gram, gain in grams:
                if gram in self._grams:
                    sums[self._tags[tag], self._grams[gram]] += count * gain
                    squares[self._tags[tag], self._grams[gram]] += count * gain**2
        n = np.array([*tags.values()])[:, None]
        design = np.array([self._row(tag) for tag in tags])
        inverse = np.linalg.inv(design.T @ (design * n / (n + 1)) + np.eye(design.shape[1]))
        self._effects = inverse @ design.T @ (sums / (n + 1))
        self._means = (sums + design @ self._effects) / (n + 1)
        leverage = 1 / (n + 1) + (design @ inverse * design).sum(1, keepdims=True) / (n + 1) ** 2
        errors = (squares - 2 * self._means * sums + n * self._means**2) / (1 - leverage) ** 2
        self._precision = 1 / (errors.sum(axis=0) / len(words) + _LEAST_VARIANCE)

    def judge(self, words: Sequence[Word]) -> NDArray[np.float64]:
        """For each word, its form's log density minus the bare stem's, and its unseen n-grams.

        The density's square term is halved, which offsets the transducer's bias to short forms.
        """
        by_tag = defaultdict(list)
        for number, word in enumerate(words):
            by_tag[word.tag].append(number)
        results, precision = np.zeros((len(words), 2)), self._precision.tolist()
        for tag, numbers in by_tag.items():
            known = self._tags.get(tag)
            means = (
                self._row(tag) @ self._effects if known is None else self._means[known]
            ).tolist()
            for number in numbers:
                density, unheard = 0.0, 0
                for gram, gain in self._gains(words[number].stem, words[number].form or ()):
                    if (at := self._grams.get(gram)) is not None:
                        density += gain * (means[at] - gain / 4) * precision[at]
                    else:
                        unheard += gain > 0
                results[number] = density, unheard
        return results

    def _row(self, tag: str) -> NDArray[np.float64]:
        features = set(tag_features(tag))
        return np.array([1.0, *(feature in features for feature in self._features)])

    def _gains(self, stem: Symbols, form: Symbols) -> tuple[tuple[Hashable, int], ...]:
        """How many more times each gram is in the form than in the stem, where they differ."""
        start, shortest = 0, min(len(stem), len(form))
        while start < shortest and stem[start] == form[start]:
            start += 1
        gains: dict[Hashable, int] = {}
        for sign, word in ((1, form), (-1, stem)):
            frame = [self._frames.get(s, s) for s in (_EDGE, *word, _EDGE)[start:]]
            for gram in (*frame, *pairwise(frame)):
                gains[gram] = gains.get(gram, 0) + sign
        return tuple((gram, gain) for gram, gain in gains.items() if gain)
