"""How a learner's items are written out for a model: one after another, each with its end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from wuglab.core.errors import InputError
from wuglab.learners.neural.tokenizer import Pieces
from wuglab.learners.pretrained.characters import fate
from wuglab.learners.pretrained.model import SavedModel

if TYPE_CHECKING:
    from wuglab.learners.pretrained.scoring import Query


class Line(NamedTuple):
    """A text to score, after a prompt that is given."""

    text: str
    prompt: str = ""

    def __str__(self) -> str:
        return f"{self.prompt} {self.text}" if self.prompt else self.text


class Writer:
    """Lines as pieces. Each begins with a space, so that a word is the same pieces everywhere."""

    def __init__(self, model: SavedModel, delimiter: str | None) -> None:
        self.model = model
        if delimiter is None and model.causal and not model.native and not fate(model, "\n"):
            delimiter = "\n"
        self.ending = (delimiter or "").rstrip(" ")
        self.marker = (model.markers.end,) if delimiter is None else ()
        """Ends a line in place of any text."""
        once, twice = model.tokenizer.encodings(["a", "a a"])
        self._space = "" if twice.ids == 2 * once.ids else " "

    def queries(self, lines: Sequence[Line]) -> "list[Query]":
        """The lines as pieces to score. A causal model also scores each line's ending."""
        from wuglab.learners.pretrained.scoring import Query

        model, queries = self.model, []
        texts = [f"{self._space}{line}{self.ending}" for line in lines]
        lost = {char for char in set("".join(texts)) - {" "} if fate(model, char)}
        for line, text, encoding in zip(
            lines, texts, model.tokenizer.encodings(texts), strict=True
        ):
            if model.unknown in encoding.ids or not lost.isdisjoint(text):
                what = next((repr(char) for char in text if char in lost), "a word")
                raise InputError(
                    f"The tokenizer of {model.name} has no piece for {what} in "
                    f"{text.lstrip()!r:.80}. Respell it, or choose another model."
                )
            edge = len(self._space + line.prompt)
            given = sum(end <= edge for _, end in encoding.offsets) if line.prompt else 0
            ids, words = Pieces.of(encoding)
            marker = self.marker if model.causal else ()
            pieces = Pieces(ids[given:] + marker, words[given:] + (-1,) * len(marker))
            if not pieces.ids:
                raise InputError(f"An item is empty, and delimiter is {self.ending!r}: give one.")
            queries.append(Query(pieces, ids[:given]))
        self._check_distinct(lines, queries)
        return queries

    def heard(self, query: "Query") -> tuple[int, ...]:
        """A line as it stands in a context."""
        return query.ids if self.model.causal else query.ids + self.marker

    def is_new(self, line: Line, others: Sequence[Line], room: int) -> bool:
        """Whether the model can read a line in so many pieces, and tell it from the others."""
        try:
            query, *_ = self.queries([line, *others])
        except InputError:
            return False
        return line not in others and len(query.ids) <= room

    def _check_distinct(self, lines: Sequence[Line], queries: "Sequence[Query]") -> None:
        """Refuse two lines with the same pieces, as from a tokenizer that drops case or accents."""
        seen: dict[tuple[int, ...], str] = {}
        for line, query in zip(lines, queries, strict=True):
            other = seen.setdefault(query.ids, str(line))
            if other.split() != str(line).split():
                raise InputError(
                    f"The tokenizer of {self.model.name} cannot tell {other!r:.80} from "
                    f"{str(line)!r:.80}. Respell them, or choose another model."
                )
