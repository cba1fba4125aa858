"""Cutting items and sentences into pieces."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import Field

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Training
from wuglab.core.settings import Settings

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

SPECIAL_PIECES = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
START, PAD, END, UNKNOWN, MASK = range(len(SPECIAL_PIECES))
BYTES = 256


class Pieces(NamedTuple):
    """One string's pieces, without its start and end markers."""

    ids: tuple[int, ...]
    words: tuple[int, ...]
    """For each piece, the number of the word that it is part of."""

    @classmethod
    def of(cls, encoding: "Encoding") -> "Pieces":
        return cls(tuple(encoding.ids), tuple(word or 0 for word in encoding.word_ids))

    def parts(self, size: int) -> Iterator[tuple[int, ...]]:
        """All the ids, in parts of at most `size`. Only a word longer than that is cut."""
        start = 0
        while start < len(self.ids):
            stop = start + size
            if stop < len(self.ids) and self.words[stop] != self.words[start]:
                stop = self.words.index(self.words[stop], start)
            yield self.ids[start:stop]
            start = stop


class WordTokenizer:
    """One piece for each symbol."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.ids = {s: i for i, s in enumerate(dict.fromkeys(symbols), len(SPECIAL_PIECES))}
        self.size = len(SPECIAL_PIECES) + len(self.ids)

    def encode(self, items: Sequence[Item]) -> list[Pieces]:
        try:
            ids = [tuple(self.ids[symbol] for symbol in item.symbols) for item in items]
        except KeyError as error:
            raise InputError(f"The symbol {error} is not in the vocabulary.") from None
        return [Pieces(row, tuple(range(len(row)))) for row in ids]


class SubwordTokenizer:
    """Byte-level BPE on an item's text."""

    def __init__(self, backend: "Tokenizer", separator: str = " ") -> None:
        # A user's "<mask>" is text like any other. A backend that another thread is using, which
        # has been here before, would refuse to be set again.
        if not backend.encode_special_tokens:
            backend.encode_special_tokens = True
        self.backend = backend
        self.separator = separator
        self.size: int = backend.get_vocab_size()

    def encode(self, items: Sequence[Item]) -> list[Pieces]:
        texts = [self.separator.join(item.symbols) for item in items]
        return [Pieces.of(encoding) for encoding in self.encodings(texts)]

    def encodings(self, texts: Sequence[str]) -> Iterator["Encoding"]:
        """A few thousand at a time, since an encoding takes far more memory than its ids."""
        for start in range(0, len(texts), 4096):
            batch = texts[start : start + 4096]
            yield from self.backend.encode_batch(batch, add_special_tokens=False)


class TokenizerSettings(Settings):
    """How a learner cuts items into pieces. All but `tokenizer` concern `subword` alone."""

    tokenizer: Literal["word", "subword"] = Field(
        "word",
        description="word makes each symbol one piece, and subword learns pieces by byte-pair "
        "encoding (BPE).",
    )
    vocabulary_size: int | None = Field(
        None,
        ge=BYTES + len(SPECIAL_PIECES),
        le=1_000_000,
        description="The most pieces that BPE may make. By default there is no limit.",
    )
    min_frequency: int = Field(
        1, ge=1, le=10**9, description="How often two pieces must meet for BPE to merge them."
    )
    lowercase: bool = Field(True, description="Whether BPE lower-cases the text.")
    prefix_space: bool = Field(True, description="Whether BPE puts a space before the first word.")


def train_tokenizer(
    settings: TokenizerSettings, training: Training
) -> WordTokenizer | SubwordTokenizer:
    """The tokenizer that these settings give on these stimuli. It draws nothing at random."""
    if settings.tokenizer == "word":
        seen = (symbol for item in training.items for symbol in item.symbols)
        return WordTokenizer([*training.vocabulary, *seen])
    background = training.vocabulary if training.background is None else training.background
    texts = (*background, *(training.separator.join(item.symbols) for item in training.items))
    return SubwordTokenizer(train_bpe(settings, texts), training.separator)


def train_bpe(settings: TokenizerSettings, texts: tuple[str, ...]) -> "Tokenizer":
    """Learn byte-level BPE from lines of text."""
    size, frequency = settings.vocabulary_size, settings.min_frequency
    return _train_bpe(texts, size, frequency, settings.lowercase, settings.prefix_space)


# Trials that differ in repetitions or initialisation alone share their tokenizer.
@lru_cache(maxsize=2)
def _train_bpe(
    texts: tuple[str, ...], size: int | None, frequency: int, lowercase: bool, prefix_space: bool
) -> "Tokenizer":
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
    from tokenizers.processors import RobertaProcessing

    backend = Tokenizer(models.BPE())
    if lowercase:
        backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space)
    backend.decoder = decoders.ByteLevel()
    backend.post_processor = RobertaProcessing(
        (SPECIAL_PIECES[END], END), (SPECIAL_PIECES[START], START), add_prefix_space=prefix_space
    )
    trainer = trainers.BpeTrainer(
        # Each merge removes at least one boundary between bytes, so this is never reached.
        vocab_size=size or len(SPECIAL_PIECES) + BYTES + sum(map(most_pieces, set(texts))),
        min_frequency=frequency,
        special_tokens=list(SPECIAL_PIECES),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(texts, trainer)
    return backend


def most_pieces(text: str) -> int:
    """The most pieces that BPE could cut a text into: one a byte, and one for a prefix space."""
    return max(len(text.encode()), len(text.lower().encode())) + 1


def check_length(pieces: int, limit: int, source: str, advice: str = "") -> None:
    """Refuse a string that does not fit the model. The limit counts the two markers."""
    if pieces + 2 > limit:
        raise InputError(
            f"{source} has {pieces + 2:,} pieces with its start and end markers, "
            f"but the model's limit (max_pieces) is {limit:,}.{advice}"
        )
