"""A run of training on a text, in a folder from which it can be resumed."""

import hashlib
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab import __version__
from wuglab.core.errors import InputError
from wuglab.core.progress import Progress
from wuglab.io.readers.corpus import Corpus
from wuglab.learners.neural.corpus import CorpusRecipe, check_plainly_long, sentence_ids
from wuglab.learners.neural.devices import find_devices
from wuglab.learners.neural.recipe import epoch_losses
from wuglab.learners.neural.run_folder import BIGRAMS_FILE, Record, RunFolder, sole_use
from wuglab.learners.neural.tokenizer import SubwordTokenizer, train_bpe

if TYPE_CHECKING:
    from wuglab.learners.neural.trainer import Trainer

FINISHED = "This run had already finished."
LOSS_SECONDS = 0.25


def train_in_folder(
    text: Corpus,
    run: CorpusRecipe,
    out: Path,
    overwrite: bool,
    inputs: Sequence[object],
    device: str,
    threads: int | None,
    checkpoint_seconds: float,
    progress: Progress | None,
) -> tuple[Record, list[str]]:
    """Start, resume or recognise a run. Returns its record, and notes for the user."""
    if out.is_file():
        raise InputError(f"{out} is a file, but a model needs a folder.")
    check_plainly_long(text, run)
    digest = hashlib.sha256("\n".join(text.sentences).encode()).hexdigest()
    identity = {"corpus_sha256": digest, **run.model_dump()}
    if (place := RunFolder(out, identity, overwrite, inputs)).finished:
        return place.record, [FINISHED]

    import torch

    from wuglab.learners.neural import checkpoint, hardware
    from wuglab.learners.neural.counts import bigrams_file
    from wuglab.learners.neural.dataset import Dataset
    from wuglab.learners.neural.roberta import folder
    from wuglab.learners.neural.roberta.shape import Model, Shape
    from wuglab.learners.neural.roberta.training import transformer_trainer

    device, threads = find_devices(device)[0], threads or hardware.all_threads()
    notes = list(text.notes)
    tokenizer = SubwordTokenizer(train_bpe(run, tuple(text.sentences)))
    sentences = sentence_ids(text, tokenizer, run, notes)
    dataset = Dataset(sentences, tokenizer.size, run.batch_size, run.epochs, run.seed)
    if not dataset.steps:
        raise InputError(f"Every sentence is longer than max_pieces, {run.max_pieces}.")

    with sole_use(out), hardware.computing(threads):
        # Another run may have come and gone while the tokenizer was trained.
        if (place := RunFolder(out, identity, overwrite, inputs)).finished:
            return place.record, [FINISHED]
        kept = {"precision": place.precision} if place.precision else {}
        trainer = transformer_trainer(run.model_copy(update=kept), [dataset], device)
        runtime = {"device": device, "precision": trainer.precision, "threads": threads}
        place.begin(runtime)
        if place.checkpoint.exists():
            checkpoint.restore(place.checkpoint, trainer)
            notes.append(f"Resumed after step {trainer.step:,} of {dataset.steps:,}.")
            if not kept and run.precision == "auto":
                notes.append(
                    f"Its precision was not on record, so it goes on in {trainer.precision}."
                )
        _run_to_end(trainer, place.checkpoint, checkpoint_seconds, progress)
        model = Model(Shape.of(run, tokenizer.size), trainer.weights_of(dataset))
        outcome = {
            "sentences": len(dataset.lengths),
            "vocabulary_pieces": tokenizer.size,
            "weights": run.weight_count(tokenizer.size),
            "steps": dataset.steps,
            "epoch_losses": epoch_losses(trainer.losses_of(dataset), dataset.steps_per_epoch),
            "runtime": runtime,
            "versions": {"wuglab": __version__, "torch": str(torch.__version__)},
        }
        files = {BIGRAMS_FILE: bigrams_file(dataset), **folder.model_files(model, tokenizer, run)}
        return place.finish(files, outcome), notes


def _run_to_end(
    trainer: "Trainer[Any]", path: Path, seconds: float, progress: Progress | None
) -> None:
    from wuglab.learners.neural import checkpoint

    (dataset,) = trainer.datasets
    saved_at = time.monotonic()
    loss, read_at = 0.0, -math.inf
    for done in trainer.run():
        if time.monotonic() - saved_at >= seconds:
            checkpoint.save(path, trainer)
            saved_at = time.monotonic()
        if progress:
            # Reading a loss waits for a GPU to catch up, so it is not done at every step.
            if time.monotonic() - read_at >= LOSS_SECONDS or done == dataset.steps:
                recent = trainer.losses[0, max(0, done - 100) : done]
                loss = float(recent.sum() / recent.count_nonzero().clamp(min=1))
                read_at = time.monotonic()
            epoch = (done - 1) // dataset.steps_per_epoch + 1
            remark = f"epoch {epoch}, step {done:,} of {dataset.steps:,}, loss {loss:.2f}"
            progress(done / dataset.steps, remark)
