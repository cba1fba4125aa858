"""The keys of the tables that make the items, and the values that each allows."""

from collections import Counter
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from wuglab.core.errors import listed
from wuglab.core.settings import Section
from wuglab.design.schema import (
    MAX_PAIRS,
    MAX_REPETITIONS,
    MAX_SYMBOLS,
    MAX_TOKENS,
    MAX_TYPES,
    Axis,
    Sizes,
    axis_values,
)

MAX_EDITS = 5
FoilKind = Literal["part-word", "non-word", "weaker-chunks"]


def _symbol(word: str) -> str:
    if len(word.split()) != 1:
        raise ValueError(f"{word!r} should be one word, with no space in it.")
    return word.strip()


def _weighted(value: Any) -> Any:
    """A list of expansions gives each the same weight."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | dict) or not all(isinstance(text, str) for text in texts):
        raise ValueError(
            f'{value!r} should be like ["a S b", "a b"] or {{ "x T" = 0.3, y = 0.7 }}.'
        )
    if not texts:
        raise ValueError('it is empty, so it makes no string. For the empty string, write [""].')
    return dict(Counter(texts)) if isinstance(texts, list) else texts


def _lengths(value: Any) -> Any:
    return axis_values({"by": 1} | value if isinstance(value, dict) else value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _counts(values: list[Any], limit: int) -> list[int]:
    for value in values or [values]:
        if type(value) is not int or not 1 <= value <= limit:
            raise ValueError(f"{value!r} should be a whole number from 1 to {limit:,}.")
    return values


def _frequencies(value: Any) -> Any:
    if isinstance(value, str) and value != "weights":
        raise ValueError(f'{value!r} should be a number, a list of numbers, or "weights".')
    if value != "weights":
        _counts(_as_list(value), MAX_REPETITIONS)
    return value


def _tokens(value: Any) -> Any:
    if isinstance(value, dict) and all(str(key).isdecimal() for key in value):
        return dict(zip(map(int, value), _counts(list(value.values()), MAX_TOKENS), strict=True))
    return _counts(axis_values(value), MAX_TOKENS)


Symbol = Annotated[str, AfterValidator(_symbol)]
Expansions = Annotated[
    dict[str, Annotated[float, Field(gt=0, le=1e100)]], BeforeValidator(_weighted)
]
"""`[grammar]` NAME: the text of each expansion → its weight."""
Length = Annotated[int, Field(ge=1, le=MAX_SYMBOLS)]
Tokens = Annotated[int, Field(ge=1, le=MAX_TOKENS)]


class PoolSection(Section):
    """`[words]` NAME: a list of words, or a table."""

    invented: Sizes | None = None
    style: Literal["letters", "pronounceable", "syllables"] = "letters"
    words: list[Symbol] | None = Field(default=None, min_length=1)
    file: str | None = None
    size: Sizes | None = None
    features: dict[str, Annotated[list[Any], BeforeValidator(_as_list)]] | None = None
    without: list[Symbol] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        if not isinstance(value, list | dict):
            raise ValueError(f"{value!r} should be a list of words, or like {{ invented = 100 }}.")
        return {"words": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _one_source(self) -> "PoolSection":
        sources = sum(source is not None for source in (self.invented, self.words, self.file))
        if sources > 1 or not (sources or self.features):
            raise ValueError("give exactly one of invented, words and file, or features.")
        if self.invented and (self.features or self.without):
            raise ValueError("features and without choose among listed words, not invented ones.")
        if self.invented and self.size:
            raise ValueError("invented is already the pool's size, so leave size out.")
        if not self.invented and "style" in self.model_fields_set:
            raise ValueError("style applies only to invented words.")
        return self


class SlotSection(Section):
    """A slot: the name of a pool, or a run of `length` words from it, in which words may recur."""

    pool: str
    length: int | None = Field(default=None, ge=1, le=MAX_SYMBOLS)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if not isinstance(value, str | dict):
            raise ValueError(f"{value!r} should be the name of a pool in [words].")
        return {"pool": value} if isinstance(value, str) else value


class ItemsSection(Section):
    """A template, a list of templates or items, or `{ file = ... }` with one item a line."""

    items: list[str] = Field(default_factory=list)
    file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not value or not isinstance(value, str | list | dict):
            raise ValueError(f'{value!r} should be a template, a list, or {{ file = "..." }}.')
        return value if isinstance(value, dict) else {"items": _as_list(value)}


class RivalsSection(ItemsSection):
    """Exceptions: written out as the rule is, or made by changing the rule's strings."""

    edits: int | None = Field(default=None, ge=1, le=MAX_EDITS)
    swaps: int | None = Field(default=None, ge=1, le=MAX_EDITS)
    at: Annotated[list[int], BeforeValidator(_as_list), Field(min_length=1)] | None = None
    using: str | None = None

    @property
    def made(self) -> bool:
        return not self.items and self.file is None

    @model_validator(mode="after")
    def _one_way(self) -> "RivalsSection":
        given = self.model_fields_set
        ways = [way for way in ("file", "edits", "swaps", "kind") if way in type(self).model_fields]
        if len(given & {"items", *ways}) != 1:
            raise ValueError(f"give exactly one of {listed(ways)}.")
        needs = {"at": ("edits", "swaps"), "using": ("edits",), "match": ("edits", "swaps")}
        for key, others in (needs | {"within": ("match",)}).items():
            if key in given and given.isdisjoint(others):
                raise ValueError(f"{key} applies only with {' or '.join(others)}.")
        if 0 in (self.at or ()):
            raise ValueError("at counts from 1, or from -1 at the end, so it cannot hold 0.")
        return self


class FoilSection(RivalsSection):
    kind: FoilKind | None = None
    match: Literal["chunk-strength"] | None = None
    within: float = Field(default=0.1, ge=0, le=1)

    @model_validator(mode="after")
    def _no_kind_as_item(self) -> "FoilSection":
        if len(self.items) == 1 and (kind := self.items[0]) in get_args(FoilKind):
            raise ValueError(f'{kind!r} would be a literal word. Write {{ kind = "{kind}" }}.')
        return self


class StreamSection(Section):
    items: Axis[Tokens]
    per_line: Axis[Tokens] | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_table(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError("it should be a table, such as { items = 180, per_line = 4 }.")
        return value


class StimuliSection(Section):
    slots: dict[str, SlotSection] = Field(default_factory=dict)
    distinct: bool = True
    rule: ItemsSection | None = None
    length: Annotated[list[Length], Field(min_length=1), BeforeValidator(_lengths)] | None = None
    even_lengths: bool = False
    repeats: bool = True
    where: Annotated[list[str], BeforeValidator(_as_list)] = Field(default_factory=list)
    word_list: str | None = None
    stem_column: str | int | None = None
    form_column: str | int | None = None
    tag_column: str | int | None = None
    from_cell: str | None = None
    to_cell: str | list[str] | None = None
    encoding: str | None = None


class TrainSection(StimuliSection):
    exception: RivalsSection | None = None
    exceptions_in: Literal["types", "tokens"] = "types"
    disjoint: bool = False
    class_column: str | int | None = None
    frequency_column: str | int | None = None
    separator: str = " "
    frequencies: Annotated[list[int] | int | str | None, PlainValidator(_frequencies)] = None
    tokens: Annotated[list[int] | dict[int, int] | None, PlainValidator(_tokens)] = None
    """Each number of tokens that is swept, or else length → the tokens of that length."""
    stream: StreamSection | None = None
    zipf: float | None = Field(default=None, gt=0, le=4)
    most_frequent: Literal["any", "rule", "exception", "alternate"] = "any"
    background: int | None = Field(default=None, ge=1, le=MAX_TYPES)
    segments: Literal["spelling", "ipa", "spaces"] = "spelling"


class TestSection(StimuliSection):
    foil: FoilSection | None = None
    file: str | None = None
    pairs: int | None = Field(default=None, ge=1, le=MAX_PAIRS)
    stems: int | None = Field(default=None, ge=1, le=MAX_PAIRS)
    familiar: bool = False
