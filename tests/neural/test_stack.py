"""Models in a stack learn what they learn alone."""

import numpy as np
import pytest
import torch

from wuglab import Item, Training
from wuglab.learners.neural import hardware
from wuglab.learners.neural.dataset import Dataset
from wuglab.learners.neural.learner import BabyBERTa
from wuglab.learners.neural.roberta.training import transformer_trainer
from wuglab.learners.neural.trainer import Trainer

SETTINGS = {"layers": 2, "heads": 2, "hidden": 16, "inner": 32, "batch_size": 4}
SETTINGS |= {"learning_rate": 1e-3, "weight_decay": 0.1, "warmup_steps": 2, "max_gradient_norm": 2}


def trial(types, words, longest, repetitions, seed):
    rng = np.random.default_rng(seed)
    vocabulary = [f"w{number}" for number in range(words)]
    lengths = rng.integers(1, longest + 1, types)
    items = [Item(tuple(rng.choice(vocabulary, length).tolist())) for length in lengths]
    return Training(items, vocabulary, repetitions=repetitions, seed=seed)


TRIALS = [trial(13, 6, 2, 3, seed=1), trial(30, 150, 12, 3, seed=2), trial(18, 70, 7, 4, seed=3)]


def stacked_and_alone(threads, **settings):
    stacked, alone = ([BabyBERTa(**SETTINGS, **settings) for _ in TRIALS] for _ in range(2))
    runtime = BabyBERTa.fit_stack(stacked, TRIALS, "cpu", threads)
    assert runtime == {"device": "cpu", "precision": settings["precision"], "threads": threads}
    for learner, training in zip(alone, TRIALS, strict=True):
        learner.fit(training)
    return zip(stacked, alone, TRIALS, strict=True)


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_three_different_trials_get_their_own_losses_and_weights(tokenizer, threads):
    for stacked, alone, training in stacked_and_alone(
        threads, tokenizer=tokenizer, precision="fp32"
    ):
        assert stacked.fitted.losses == pytest.approx(alone.fitted.losses, abs=1e-5)
        torch.testing.assert_close(stacked.fitted.model.flat, alone.fitted.model.flat)
        assert stacked.score(training.items) == pytest.approx(alone.score(training.items), abs=1e-4)


def test_a_stack_in_bf16(threads):
    for stacked, alone, _ in stacked_and_alone(threads, precision="bf16"):
        assert stacked.fitted.losses == pytest.approx(alone.fitted.losses, abs=0.01)


def test_no_step_mixes_devices_or_waits_for_a_value():
    """Tensors on `meta` have no values, and refuse to meet the host's, as a GPU's do."""
    recipe = BabyBERTa(**(SETTINGS | {"layers": 1}), precision="bf16")
    dataset = [
        Dataset([range(5, 20)] * 4, 20 * n, recipe.batch_size, epochs=n, seed=n) for n in (1, 2)
    ]
    with hardware.computing(1):
        trainer = transformer_trainer(recipe, dataset, "meta")
        assert list(trainer.run()) == [1, 2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_learns_as_the_cpu_does():
    on_gpu = [BabyBERTa(**SETTINGS, precision="fp32", dropout=0) for _ in TRIALS]
    assert BabyBERTa.stack_size(on_gpu[0], TRIALS[0], "cuda:0") >= 3
    BabyBERTa.fit_stack(on_gpu, TRIALS, "cuda:0", 1)
    for learner, training in zip(on_gpu, TRIALS, strict=True):
        on_cpu = BabyBERTa(**SETTINGS, precision="fp32", dropout=0)
        on_cpu.fit(training)
        assert learner.fitted.losses == pytest.approx(on_cpu.fitted.losses, abs=1e-4)
        assert learner.score(training.items) == pytest.approx(
            on_cpu.score(training.items), abs=1e-3
        )


def test_a_stack_has_one_recipe():
    learners = [BabyBERTa(**SETTINGS), BabyBERTa(**SETTINGS, dropout=0.2)]
    with pytest.raises(ValueError, match="same training settings"):
        BabyBERTa.fit_stack(learners, TRIALS[:2], "cpu", 1)


def test_a_full_gpu_is_a_memory_error(monkeypatch):
    def run_out(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Trainer, "_advance", run_out)
    with pytest.raises(MemoryError):
        BabyBERTa(**SETTINGS).fit(TRIALS[0])


def test_the_stack_is_sized_from_free_memory(monkeypatch):
    sizes = []
    for free in (1 << 20, 1 << 32, 1 << 33):
        monkeypatch.setattr(hardware, "free_bytes", lambda _, free=free: free)
        sizes.append(BabyBERTa.stack_size(BabyBERTa(), TRIALS[1], "cuda:0"))
    assert sizes[0] == BabyBERTa.stack_size(BabyBERTa(), TRIALS[1], "cpu") == 1
    assert 10 < sizes[1] < 2**32 / (4 * 4 * 6.4e6)
    assert sizes[2] in (2 * sizes[1], 2 * sizes[1] + 1)
