"""Beam search for a stem's likeliest forms.

A hypothesis is the start of a form, with the pointer's distribution over all the edits that write
it. So no two are alike, and each finished form has its exact probability.
"""

import torch
from torch import Tensor

from wuglab.learners.seq2seq import network
from wuglab.learners.seq2seq.coding import END, START, UNHEARD, Coded
from wuglab.learners.seq2seq.network import COPY, INSERT, NEVER, REPEAT, Encoded, NeuralTransducer

MARGIN = 12.0
"""A hypothesis so many nats behind a finished form is dropped."""
_FAINTEST = -80.0
"""Smaller numbers than e to this power are denormal, and so slow."""

Found = list[tuple[float, list[int]]]
"""Log probabilities and their forms, the likeliest first."""


def likeliest_forms(model: NeuralTransducer, words: Coded, width: int, longest: int) -> list[Found]:
    """Up to `width` forms for each stem, with at most `longest` segments more than it has."""
    stems, count = model.encode(words), len(words.stems)
    limits = torch.tensor(words.stem_lengths) + longest
    owner, written = torch.arange(count), torch.full((count, 1), START)  # A row a hypothesis.
    pointer, memory = network.at_start(stems.segments), None
    best, found = torch.full((count,), NEVER), [Found() for _ in range(count)]
    while len(owner):
        own, last = Encoded(*(part[owner] for part in stems)), written[:, -1:]
        decoded, memory = model.decode(own, last, memory)
        edits = model.edits(own, decoded, last)[:, 0]  # [hypotheses, places, 2, edits]
        ready = network.after_deletions(pointer, *network.deleting(edits))
        following = _following(ready, edits, own.segments, last)

        ended = following[:, END]
        best = best.scatter_reduce(0, owner, ended, "amax")
        near = ended > best[owner] - MARGIN
        finished = owner[near].tolist(), ended[near].tolist(), written[near, 1:].tolist()
        for word, score, form in zip(*finished, strict=True):
            found[word].append((score, form))
        following[:, [START, END, UNHEARD]] = NEVER
        following[written.shape[1] > limits[owner]] = NEVER

        row, segment = _survivors(following, owner, (best - MARGIN).clamp(min=NEVER / 2), width)
        ways = model.writing(edits[row], own.segments[row], last[row, 0], segment)
        pointer, _ = network.after_writing(ready[row], *ways)
        owner, written = owner[row], torch.cat([written[row], segment[:, None]], 1)
        memory = memory[0][:, row], memory[1][:, row]
    return [
        [form for form in sorted(forms, reverse=True)[:width] if form[0] > top - MARGIN]
        for forms, top in zip(found, best.tolist(), strict=True)
    ]


def _following(ready: Tensor, edits: Tensor, segments: Tensor, last: Tensor) -> Tensor:
    """The log probability of each hypothesis with each next segment: [hypotheses, segments]."""
    scale = ready.amax((1, 2))[:, None]
    joint = ((ready - scale[..., None])[..., None] + edits).clamp_(min=_FAINTEST).exp_().sum(2)
    anywhere = joint.sum(1)
    # The further columns are for the stem's unheard segments, which can only be copied.
    total = torch.cat([anywhere[:, INSERT:], torch.zeros_like(joint[..., COPY])], 1)
    total.scatter_add_(1, segments, joint[..., COPY]).scatter_add_(1, last, anywhere[:, [REPEAT]])
    return (total.log() + scale).clamp(min=NEVER)


def _survivors(
    following: Tensor, owner: Tensor, floors: Tensor, width: int
) -> tuple[Tensor, Tensor]:
    """The row and the next segment of each word's `width` best continuations above its floor."""
    row, segment = (following > floors[owner, None]).nonzero(as_tuple=True)
    order = following[row, segment].argsort(descending=True, stable=True)
    order = order[owner[row[order]].argsort(stable=True)]
    word = owner[row[order]]
    kept = order[torch.arange(len(order)) - torch.searchsorted(word, word) < width]
    return row[kept], segment[kept]
