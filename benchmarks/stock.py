"""The peers of `babyberta.py`: the same jobs with `transformers.Trainer` and minicons.

    python benchmarks/stock.py run EXPERIMENT DEVICE      prints each trial's accuracy
    python benchmarks/stock.py train CORPUS EPOCHS OUT LEARNER
    python benchmarks/stock.py score MODEL FILE METHOD    prints each sentence's surprisal

Trainer gets wuglab's model size, tokenizer, data, batch size, rate and epochs. Saving is off, and
its other arguments are the defaults, with `bf16=True` where the experiment's precision is bf16.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

import torch
import transformers

from wuglab.core.measures import forced_choice
from wuglab.design.experiment import load_experiment
from wuglab.design.stimuli import make_stimuli
from wuglab.learners.neural.learner import BabyBERTa, Causal
from wuglab.learners.neural.recipe import CORPUS_DEFAULTS
from wuglab.learners.neural.roberta.folder import stock_config
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.tokenizer import train_bpe, train_tokenizer

SCORING_BATCH = 16
LEARNERS = {"babyberta": BabyBERTa, "causal": Causal}


def fit(recipe, backend, texts, epochs, seed, device):
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", mask_token="<mask>"
    )
    tokenizer.add_special_tokens({"bos_token": "<s>", "eos_token": "</s>"})
    transformers.set_seed(seed)
    config = transformers.RobertaConfig(**stock_config(Shape.of(recipe, len(tokenizer)), recipe))
    model = getattr(transformers, config.architectures[0])(config)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            output_dir=scratch,
            save_strategy="no",
            per_device_train_batch_size=recipe.batch_size,
            learning_rate=recipe.learning_rate,
            num_train_epochs=epochs,
            seed=seed,
            use_cpu=device == "cpu",
            bf16=recipe.precision == "bf16",
        )
        transformers.Trainer(
            model=model,
            args=arguments,
            train_dataset=[{"input_ids": ids} for ids in tokenizer(texts)["input_ids"]],
            data_collator=transformers.DataCollatorForLanguageModeling(
                tokenizer, not recipe.causal
            ),
        ).train()
    return model.eval(), tokenizer


@torch.inference_mode()
def log_probabilities(model, tokenizer, texts):
    """A masked model's `holistic` score, or a causal one's of each piece after the first."""
    shift = int(model.config.is_decoder)
    scores = []
    for start in range(0, len(texts), SCORING_BATCH):
        batch = tokenizer(texts[start : start + SCORING_BATCH], padding=True, return_tensors="pt")
        batch = batch.to(model.device)
        answers = batch["input_ids"][:, shift:, None]
        log_p = model(**batch).logits.log_softmax(2).gather(2, answers)
        scores += (log_p[:, :, 0] * batch["attention_mask"][:, shift:]).sum(1).tolist()
    return scores


def run(path, device):
    experiment = load_experiment(path)
    ((learner, table),) = experiment.learners.items()
    settings = {key: values[0] for key, values in table.items()}
    initialisations = range(settings.pop("initialisations", 1))
    recipe = LEARNERS[learner](**settings)
    accuracies = []
    for (data, epochs), seed in product(experiment.conditions, initialisations):
        stimuli = make_stimuli(experiment.design, data)
        join = stimuli.training.separator.join
        backend = train_tokenizer(recipe, stimuli.training).backend
        backend.encode_special_tokens = False
        texts = [join(item.symbols) for item in stimuli.training.tokens()]
        (pairs,) = stimuli.tests.values()
        tests = [join(item.symbols) for pair in pairs for item in pair]
        scores = log_probabilities(*fit(recipe, backend, texts, epochs, seed, device), tests)
        accuracy = forced_choice(scores[::2], scores[1::2]).accuracy
        accuracies.append({"types": data.types, "repetitions": epochs, "trainer": accuracy})
    return accuracies


def train(corpus, epochs, out, learner):
    recipe = LEARNERS[learner](**CORPUS_DEFAULTS)
    texts = Path(corpus).read_text().splitlines()
    for part in fit(recipe, train_bpe(recipe, tuple(texts)), texts, int(epochs), 0, "cpu"):
        part.save_pretrained(out)


def score(model, path, method):
    from minicons.scorer import MaskedLMScorer

    scorer = MaskedLMScorer(model, "cpu")
    metric = {"pll": "original", "pll-word": "within_word_l2r"}[method]
    texts = Path(path).read_text().splitlines()
    surprisals = []
    for start in range(0, len(texts), SCORING_BATCH):
        # minicons 0.3 encodes texts through a method that transformers 5 has dropped.
        encoded = scorer.tokenizer(texts[start : start + SCORING_BATCH], padding=True)
        surprisals += scorer.sequence_score(encoded, lambda x: -x.sum().item(), PLL_metric=metric)
    return surprisals


if __name__ == "__main__":
    job = {"run": run, "train": train, "score": score}[sys.argv[1]]
    print("\n" + json.dumps(job(*sys.argv[2:])))
