"""What a GPU's step costs the host, counted with no GPU. It says nothing of the card's speed.

    python benchmarks/gpu_step.py [--learner causal]

The models are Experiment 1's in size, of all its lengths, on tensors that have no values (`meta`).
Operations are those that a graph records. They are left out of the times, as is the one call that
replays them. `babyberta.py gpu` times a real card.
"""

import argparse
import os
import time
from importlib.resources import files
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from wuglab.design.experiment import load_experiment
from wuglab.design.stimuli import make_stimuli
from wuglab.learners.neural.dataset import Dataset
from wuglab.learners.neural.hardware import computing
from wuglab.learners.neural.learner import BabyBERTa, Causal
from wuglab.learners.neural.roberta import gpu_step
from wuglab.learners.neural.roberta.training import Roberta, transformer_trainer

LEARNERS = {"babyberta": BabyBERTa, "causal": Causal}
VOCABULARY, PIECES, TYPES = 35_000, 7, (1000, 2000, 4000, 6000, 8000, 10000)
WARM_UP, TIMED = 65, 512


class Counts(TorchDispatchMode):
    operations = uploads = uploaded = 0

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        self.operations += 1
        if any(torch.is_tensor(each) and each.is_meta for each in tree_leaves(result)):
            sent = [each for each in tree_leaves(args) if torch.is_tensor(each) and each.is_cpu]
            self.uploads += len(sent)
            self.uploaded += sum(each.nbytes for each in sent)
        return result


def measure(recipe, models):
    rng = np.random.default_rng(0)
    texts = [rng.integers(5, VOCABULARY, (types, PIECES)).tolist() for types in TYPES]
    datasets = [Dataset(texts[n % 6], VOCABULARY, 16, epochs=10, seed=n) for n in range(models)]
    with patch.object(Roberta, "initialise"):
        steps = transformer_trainer(recipe, datasets, "meta").run()
    next(steps)
    with Counts() as counts:
        next(steps)
    # A plain copy stands in for the one into pinned memory.
    with (
        patch.object(gpu_step.Graphs, "run", lambda *_: None),
        patch.object(gpu_step, "pinned", lambda block, _: block.clone()),
    ):
        list(islice(steps, WARM_UP))
        own, whole = time.thread_time(), time.process_time()
        list(islice(steps, TIMED))
        own, whole = time.thread_time() - own, time.process_time() - whole
    print(
        f"{models:>6} {counts.operations:>11,} {counts.uploads:>8} {counts.uploaded / 1e3:>12.0f}"
        f" {1e3 * own / TIMED:>10.2f} {1e3 * (whole - own) / TIMED:>19.2f}"
    )


def set_up(learner):
    """One model of 6,000 sentences, with the tokenizers' setting that a sweep's worker has."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    experiment = load_experiment(Path(files("wuglab.studies") / "experiments/friedman-1.toml"))
    for data in [each for each in experiment.data_sets if each.types == 6000][:2]:
        start = time.process_time()
        training = make_stimuli(experiment.design, data).training
        learner.prepare_stack([learner], [training])
        prepared = time.process_time()
        learner._trainer([learner._prepared.dataset], "meta")
    print(
        f"Setting up a model takes {prepared - start:.2f} s of CPU while another stack trains, "
        f"and {time.process_time() - prepared:.2f} s for its initial weights."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--learner", choices=LEARNERS, default="babyberta")
    recipe = LEARNERS[parser.parse_args().learner](precision="bf16", tokenizer="subword")
    print("models  operations  uploads  uploaded kB  serial ms  ms in another thread")
    with computing(1):
        for models in (8, 33, 128):
            measure(recipe, models)
        set_up(recipe)


if __name__ == "__main__":
    main()
