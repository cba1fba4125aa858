"""An LSTM encoder and decoder that write a form by editing its stem.

A pointer starts at the stem's first segment. At each turn the network copies the segment there and
moves on, deletes it and moves on, repeats the last segment written, or inserts any segment.
Copying the stem's `END` finishes the form. The edits are those of Makarov & Clematide (2018), with
`repeat` added.

The choice depends on the encoder's state at the pointer and the decoder's state after the
segments written. Of the earlier edits it knows only whether it has just inserted, which tells a
suffix from a stem that ends alike. So a form's probability, the sum over all its sequences of
edits, is exact by the forward algorithm, as in Graves's (2012) transducer. Training needs no
alignments, and the probabilities of all forms sum to 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wuglab.learners.seq2seq.coding import END, START, UNHEARD, Coded

COPY, DELETE, REPEAT, INSERT = range(4)
"""Places among the edits. Inserting the segment numbered n is the edit `INSERT + n`."""
NEVER = -1e4
"""Stands for log 0, whose gradients would be NaN."""


class Encoded(NamedTuple):
    """What the encoder makes of some stems. A place is a segment or the `END`."""

    segments: Tensor
    """[words, places]"""
    states: Tensor
    """[words, places, hidden]"""
    tags: Tensor
    """[words, 1, embedding]"""


class NeuralTransducer(nn.Module):
    """Called with a batch of words, it gives the mean of minus their forms' log probabilities."""

    def __init__(
        self, segments: int, features: int, embedding: int, hidden: int, dropout: float
    ) -> None:
        super().__init__()
        self.alphabet = segments
        self.embed = nn.Embedding(segments, embedding)
        self.embed_tags = nn.Linear(features, embedding, bias=False)
        nn.init.normal_(self.embed_tags.weight, std=0.5)
        self.rightward, self.leftward, self.decoder = (
            nn.LSTM(2 * embedding, hidden, batch_first=True) for _ in range(3)
        )
        self.from_encoder = nn.Linear(2 * hidden + embedding, hidden)
        self.from_decoder = nn.Linear(hidden, hidden, bias=False)
        self.to_edits = nn.Linear(hidden, INSERT + segments)
        self.after_inserting = nn.Linear(hidden, INSERT + segments)
        for weight in self.after_inserting.parameters():
            nn.init.zeros_(weight)
        self.dropout = nn.Dropout(dropout)
        self.hiding = dropout / 3
        """The chance that training shows a segment as `UNHEARD`, so that it learns to copy any."""

    def forward(self, words: Coded) -> Tensor:
        return -self.log_probabilities(words).mean()

    def log_probabilities(self, words: Coded) -> Tensor:
        """log P(form | stem, tag) for each word."""
        stems, forms = self.encode(words), torch.tensor(words.forms)
        last = functional.pad(forms[:, :-1], (1, 0), value=START)
        edits = self.edits(stems, self.decode(stems, last)[0], last)
        staying, copying = self.writing(edits, stems.segments[:, None], last, forms)
        pointer, copied = at_start(stems.segments), []
        turns = (part.unbind(1) for part in (*deleting(edits), staying, copying))
        for skipped, leaving, stay, copy in zip(*turns, strict=True):
            ready = after_deletions(pointer, skipped, leaving)
            pointer, by_copying = after_writing(ready, stay, copy)
            copied.append(by_copying)
        ends = (torch.tensor(words.form_lengths), torch.tensor(words.stem_lengths))
        return torch.stack(copied, 1)[torch.arange(len(forms)), *ends]

    def encode(self, words: Coded) -> Encoded:
        segments, tags = torch.tensor(words.stems), self.embed_tags(torch.tensor(words.tags))
        inputs = self._inputs(segments, tags[:, None])
        # Each stem is reversed within its own length, so that no state has read any padding.
        places, lengths = torch.arange(segments.shape[1]), torch.tensor(words.stem_lengths)
        mirror = torch.arange(len(segments))[:, None], (lengths[:, None] - places).clamp(min=0)
        sides = self.rightward(inputs)[0], self.leftward(inputs[mirror])[0][mirror]
        states = torch.cat([*sides, inputs[..., : tags.shape[1]]], 2)
        return Encoded(segments, self.from_encoder(self.dropout(states)), tags[:, None])

    def decode(
        self, stems: Encoded, last: Tensor, memory: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """The decoder's state after each of the segments `last`, and its memory after them all."""
        states, after = self.decoder(self._inputs(last, stems.tags), memory)
        return self.from_decoder(self.dropout(states)), after

    def edits(self, stems: Encoded, decoded: Tensor, last: Tensor) -> Tensor:
        """Log probabilities, [words, turns, places, 2, edits], where 1 is after an insertion."""
        joint = torch.tanh(stems.states[:, None] + decoded[:, :, None])
        weight, bias = (
            torch.cat([own, own + extra])
            for own, extra in zip(
                self.to_edits.parameters(), self.after_inserting.parameters(), strict=True
            )
        )
        logits = functional.linear(joint, weight, bias).float().view(*joint.shape[:3], 2, -1)
        logits[..., INSERT + START : INSERT + END + 1] = NEVER
        logits[..., DELETE].masked_fill_((stems.segments == END)[:, None, :, None], NEVER)
        logits[..., REPEAT].masked_fill_((last == START)[..., None, None], NEVER)
        return logits.log_softmax(4)

    def writing(
        self, edits: Tensor, segments: Tensor, last: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log probabilities, [..., places, 2], of writing `wanted` in place and by copying."""
        wanted, last = wanted[..., None, None], last[..., None, None]
        insertion = (INSERT + self._as_seen(wanted))[..., None].expand(*edits.shape[:-1], 1)
        staying = torch.logaddexp(
            edits.gather(-1, insertion)[..., 0].where(wanted < self.alphabet, NEVER),
            edits[..., REPEAT].where(wanted == last, NEVER),
        )
        return staying, edits[..., COPY].where(wanted == segments[..., None], NEVER)

    def _as_seen(self, segments: Tensor) -> Tensor:
        return segments.where(segments < self.alphabet, UNHEARD)

    def _inputs(self, segments: Tensor, tags: Tensor) -> Tensor:
        seen = self._as_seen(segments)
        if self.training:
            seen = seen.where((seen <= END) | (torch.rand(seen.shape) >= self.hiding), UNHEARD)
        embedded = self.dropout(self.embed(seen))
        return torch.cat([embedded, tags.expand_as(embedded)], 2)


def at_start(segments: Tensor) -> Tensor:
    """A pointer that is surely at the first place.

    A pointer, [words, places, 2], holds the log probability of the segments written so far, jointly
    with being at each place, either newly or after an insertion there.
    """
    pointer = torch.full((*segments.shape, 2), NEVER)
    pointer[:, 0, 0] = 0
    return pointer


def deleting(edits: Tensor) -> tuple[Tensor, Tensor]:
    """The log probabilities of deleting up to each place, and there just after an insertion."""
    deletions = edits[..., DELETE]
    return functional.pad(deletions[..., :-1, 0].cumsum(-1), (1, 0)), deletions[..., 1]


def after_deletions(pointer: Tensor, skipped: Tensor, leaving: Tensor) -> Tensor:
    """Add to each place the ways of reaching it by deleting from an earlier one."""
    newly, inserted = pointer.unbind(-1)
    newly = torch.logaddexp(newly, _moved_on(inserted + leaving))
    return torch.stack([(newly - skipped).logcumsumexp(-1) + skipped, inserted], -1)


def after_writing(ready: Tensor, staying: Tensor, copying: Tensor) -> tuple[Tensor, Tensor]:
    """The pointer after one more segment, and the part of it that copied from each place."""
    inserted, copied = (torch.logaddexp(*(ready + way).unbind(-1)) for way in (staying, copying))
    return torch.stack([_moved_on(copied), inserted], -1), copied


def _moved_on(places: Tensor) -> Tensor:
    return functional.pad(places[..., :-1], (1, 0), value=NEVER)
