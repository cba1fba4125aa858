"""What the Bayesian and hybrid inflectors work out about a training list before they learn."""

from collections.abc import Sequence
from functools import cached_property

from wuglab.core.records import Lexicon, Symbols, Word
from wuglab.core.segments import join_marks
from wuglab.learners.morphology.changes import find_changes, split_words
from wuglab.learners.morphology.inflection_rules import each_value, pairs_of
from wuglab.learners.morphology.ordering import in_canonical_order
from wuglab.learners.morphology.schemas import Condition, Index, Slot
from wuglab.learners.morphology.sounds import find_vowels, natural_classes

_SEGMENT_SLOTS: tuple[Slot, ...] = (-1, -2, "last vowel", -3, -4, 0, 1, "syllables")
_CLASS_SLOTS: tuple[Slot, ...] = (-1, -2, "last vowel", 0)


class TrainingData:
    """A list's words in canonical order, with their changes, sounds and possible conditions."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = in_canonical_order(lexicon)
        self.words = split_words(self.lexicon.words, lexicon)
        texts = [text for pair in pairs_of(self.words) for text in pair]
        self.changes = find_changes(self.words)
        self.vowels = find_vowels(texts, lexicon)
        self._heard = {segment for text in texts for segment in text}
        self.classes = natural_classes(lexicon.features, self._heard, self.vowels)
        self.index = Index(self.words, self.vowels)

    def split(self, words: Sequence[Word]) -> list[Word]:
        """Test words in the segments that rules work on."""
        return [
            word._replace(stem=self._cut(word.stem), form=word.form and self._cut(word.form))
            for word in split_words(words, self.lexicon)
        ]

    def joined(self, form: Symbols, word: Word) -> Symbols:
        """A form that rules made, in the segments of the list and of the test word."""
        for segment in [s for s in dict.fromkeys(word.stem) if s not in self._heard]:
            parts, at = self._cut((segment,)), 0
            while len(parts) > 1 and at < len(form):
                form = (
                    (*form[:at], segment, *form[at + 2 :]) if form[at : at + 2] == parts else form
                )
                at += 1
        return join_marks(form, self.lexicon)

    def _cut(self, word: Symbols) -> Symbols:
        """An unheard segment that is spelt like two heard ones, such as `ts`, counts as those."""
        if self._heard.issuperset(word):
            return word
        parts: list[str] = []
        for s in word:
            halves = ((s[:n], s[n:]) for n in range(len(s) - 1, 0, -1) if s not in self._heard)
            parts += next(filter(self._heard.issuperset, halves), (s,))
        return tuple(parts)

    @cached_property
    def tag_conditions(self) -> list[list[Condition]]:
        """Whole tags, then each feature. A word meets at most one condition of each list."""
        features = each_value(self.index, "feature")
        return [each_value(self.index, "tag"), *([feature] for feature in features)]

    @cached_property
    def stem_conditions(self) -> list[list[Condition]]:
        """Segments at `_SEGMENT_SLOTS`, then classes at `_CLASS_SLOTS`, in lists of that kind."""
        index = self.index
        columns = [each_value(index, slot) for slot in _SEGMENT_SLOTS]
        for slot in _CLASS_SLOTS:
            distinct: dict[int, Condition] = {}
            for name, members in self.classes.items():
                condition = Condition(slot, members, name)
                distinct.setdefault(index.meeting([condition]), condition)
            columns += [[c] for words, c in distinct.items() if 0 < words < index.everything]
        return columns
