"""Training a saved model further, by its own objective, on the one trainer."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wuglab.learners.neural.dataset import Batch, Dataset
from wuglab.learners.neural.masking import masked_batch
from wuglab.learners.neural.recipe import Recipe, TrainingSettings, epoch_losses
from wuglab.learners.neural.scoring import Markers
from wuglab.learners.neural.tokenizer import END, MASK, SPECIAL_PIECES, START
from wuglab.learners.neural.trainer import Trainer
from wuglab.learners.pretrained.network import Ids, LoadedNetwork

_SHIFT = len(SPECIAL_PIECES)
"""A dataset keeps the lowest ids for its own markers, so a model's ids are moved past them."""


def trained_further(
    saved: LoadedNetwork,
    markers: Markers,
    settings: TrainingSettings,
    sentences: Sequence[Ids],
    shuffle: bool,
    seed: int,
    epochs: int,
    pauses: Iterable[int],
) -> Iterator[tuple[int, LoadedNetwork, float | None]]:
    """After each of some epochs: its number, a trained copy, and that epoch's mean loss."""
    shifted = ([piece + _SHIFT for piece in ids] for ids in sentences)
    dataset = Dataset(shifted, saved.vocabulary, settings.batch_size, epochs, seed, shuffle)
    own_ids = np.concatenate([np.full(_SHIFT, markers.mask), np.arange(saved.vocabulary)])
    own_ids[[START, END, MASK]] = markers
    masking = Recipe.model_construct(mask_every_item=True)

    def objective(dataset: Dataset, step: int) -> Batch:
        batch = (
            _next_pieces(dataset, step) if saved.causal else masked_batch(masking, dataset, step)
        )
        return batch._replace(ids=own_ids[batch.ids], answers=own_ids[batch.answers])

    network, load = saved.trainable()
    trainer = Trainer(settings, network, objective, [dataset], str(saved.device))
    for _, epoch in trainer.run_with_pauses({dataset: pauses}):
        losses = epoch_losses(trainer.losses_of(dataset), dataset.steps_per_epoch)
        yield epoch, load(trainer.weights_of(dataset)), losses[-1]


def _next_pieces(dataset: Dataset, step: int) -> Batch:
    """Each line has its own ending, so the dataset's end marker is neither shown nor predicted."""
    ids, lengths = dataset.sentences(step)
    ids, lengths = ids[ids != END], lengths - 1
    shown = np.delete(ids, lengths.cumsum() - 1)
    return Batch(shown, lengths - 1, np.arange(len(shown)), ids[ids != START])
