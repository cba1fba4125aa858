"""The masked language model's objective: hide some pieces, and predict them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from wuglab.learners.neural.dataset import Batch, Batches, Dataset, Integers, Stream, read_all
from wuglab.learners.neural.recipe import Recipe
from wuglab.learners.neural.tokenizer import END, MASK, PAD, START


def masked_batch(recipe: Recipe, dataset: Dataset, step: int) -> Batch:
    """A step's masked sentences, less those with no target, whose gradient is zero."""
    (ids, lengths), rng = dataset.sentences(step), dataset.rng(Stream.OBJECTIVE, step)
    return _masked(
        recipe,
        (ids, lengths, np.array([len(lengths)])),
        np.array([dataset.vocabulary]),
        lambda owners: rng.random(len(owners)),
        lambda _, limits: rng.integers(limits),
    ).joined


def masked_batches(recipe: Recipe, datasets: Sequence[Dataset], steps: range) -> Batches:
    """The same for each dataset at each step."""
    from wuglab.learners.neural.gpu.draws import Generators

    rngs = Generators(datasets, Stream.OBJECTIVE, steps)
    vocabularies = np.repeat([each.vocabulary for each in datasets], len(steps))
    return _masked(recipe, read_all(datasets, steps), vocabularies, rngs.random, rngs.integers)


def _masked(
    recipe: Recipe,
    text: tuple[Integers, Integers, Integers],
    vocabularies: Integers,
    random: Callable[[Integers], NDArray[np.float64]],
    integers: Callable[[Integers, Integers], Integers],
) -> Batches:
    """Each batch has its own generator, so a draw names its owner: the batch that it is for."""
    ids, lengths, counts = text
    owners = np.repeat(np.arange(len(counts)), counts)
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    is_target = (random(owners[sentence]) < recipe.mask_rate) & (ids != START) & (ids != END)
    has_target = np.bincount(sentence[is_target], minlength=len(lengths)) > 0
    if recipe.mask_every_item:
        lacking = ~has_target & (lengths > 2)
        starts = (lengths.cumsum() - lengths)[lacking]
        is_target[starts + 1 + integers(owners[lacking], lengths[lacking] - 2)] = True
        has_target |= lacking
    kept, asking = has_target[sentence], owners[sentence[is_target]]
    ids, targets = ids[kept], np.flatnonzero(is_target[kept])
    answers = ids[targets]

    # A target is shown as the mask, as itself, or as any piece but padding, which has no position.
    lot = random(asking)
    other = integers(asking, vocabularies[asking] - 1)
    shown = np.where(lot < recipe.random_rate, other + (other >= PAD), MASK)
    ids[targets] = np.where(lot >= 1 - recipe.keep_rate, answers, shown)
    left = np.bincount(owners[has_target], minlength=len(counts))
    return Batches(Batch(ids, lengths[has_target], targets, answers), left)
