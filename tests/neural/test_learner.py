"""BabyBERTa as a scorer: tokenizers, masking, scoring and limits."""

import json
import math
import os
import pickle
import subprocess
import sys
from collections import Counter

import numba
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wuglab import InputError, Item, Training
from wuglab.core.measures import forced_choice
from wuglab.learners.neural import adam_loops
from wuglab.learners.neural.dataset import Dataset
from wuglab.learners.neural.learner import BabyBERTa
from wuglab.learners.neural.masking import masked_batch
from wuglab.learners.neural.roberta.packing import draw_dropout
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.scoring import Markers, inputs
from wuglab.learners.neural.tokenizer import END, MASK, PAD, START, Pieces, train_tokenizer

TINY = {"layers": 2, "heads": 2, "hidden": 16, "inner": 32}
WORDS = ["ga", "ti", "lo", "fi", "dax", "mip", "tog", "."]


def items(*texts):
    return [Item(tuple(text.split())) for text in texts]


def fitted(texts=("ga ti ti", "lo fi .", "dax mip tog mip dax tog ."), epochs=3, **settings):
    learner = BabyBERTa(**(TINY | settings))
    learner.fit(Training(items(*texts), WORDS, repetitions=epochs))
    return learner


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_steps_that_draw_no_mask_leave_everything_finite(precision):
    learner = fitted(["ga ti ti"], epochs=200, batch_size=1, precision=precision)
    losses = learner.fitted.losses
    assert len(losses) == 200
    assert 100 < losses.count(0) < 150
    assert all(map(math.isfinite, losses))
    assert learner.fitted.model.flat.isfinite().all()
    json.dumps(learner.describe(), allow_nan=False)


@pytest.mark.parametrize("scoring", ["holistic", "pll", "pll-word"])
@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_a_score_does_not_depend_on_its_batch(tokenizer, scoring):
    learner = fitted(tokenizer=tokenizer, scoring=scoring, initial_sd=0.3)
    short, long = items("lo fi .", "dax mip tog " * 30)
    (alone,) = learner.score([short])
    assert learner.score([long, short, long])[1] == pytest.approx(alone, abs=1e-4)
    assert learner.score([]) == []


def test_the_first_word_is_the_same_piece_as_later():
    training = Training(items("dax mip tog mip dax tog ."), WORDS)
    tokenizer = train_tokenizer(BabyBERTa(tokenizer="subword"), training)
    (pieces,) = tokenizer.encode(training.items)
    assert len(pieces.ids) == 7
    assert pieces.ids[0] == pieces.ids[4]
    assert tokenizer.encode(items("Dax MIP tog mip dax tog .")) == [pieces]


def test_pll_scores_every_position_and_no_marker():
    strings = items("1 0 1 1", "0 0 1 1")
    tokenizer = train_tokenizer(BabyBERTa(), Training(strings, ["0", "1"], separator=""))
    for pieces in tokenizer.encode(strings):
        asked = list(inputs(pieces, "pll", Markers()))
        assert [each.shown.index(MASK) for each in asked] == [1, 2, 3, 4]
        assert [each.answers for each in asked] == [(piece,) for piece in pieces.ids]


def test_pll_word_hides_the_rest_of_the_word():
    asked = inputs(Pieces((7, 8, 9, 7), (0, 1, 1, 2)), "pll-word", Markers())
    shown = [each.shown[1:-1] for each in asked]
    assert shown == [(MASK, 8, 9, 7), (7, MASK, MASK, 7), (7, 8, MASK, 7), (7, 8, 9, MASK)]


def test_average_divides_by_the_scored_positions():
    for scoring, count in [("pll", 3), ("holistic", 5)]:
        (total,) = fitted(scoring=scoring).score(items("lo fi ."))
        (mean,) = fitted(scoring=scoring, average=True).score(items("lo fi ."))
        assert mean == pytest.approx(total / count)


def test_pieces_tell_what_length_alone_would_choose():
    assert fitted(tokenizer="subword").pieces(items("dax mip", "dax qzq")) == [2, 5]


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_an_item_at_the_limit_runs_and_a_longer_one_is_refused_by_line(tokenizer):
    learner = BabyBERTa(**TINY, tokenizer=tokenizer, max_pieces=8)
    fits, too_long = Item(("dax",) * 6), Item(("dax",) * 7, source="items.txt, line 4")
    training = Training([fits], WORDS)
    learner.check(training, [fits])
    learner.fit(training)
    assert math.isfinite(learner.score([fits])[0])
    for attempt in (
        lambda: learner.check(training, [too_long]),
        lambda: learner.check(Training([fits, too_long], WORDS), []),
        lambda: learner.score([too_long]),
        lambda: learner.fit(Training([too_long], WORDS)),
    ):
        with pytest.raises(InputError, match=r"items.txt, line 4 has 9 pieces .* is 8"):
            attempt()


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_a_symbol_that_looks_like_a_marker_is_text(tokenizer):
    training = Training(items("<mask> <s> </s> <pad>"), [])
    (pieces,) = train_tokenizer(BabyBERTa(tokenizer=tokenizer), training).encode(training.items)
    assert min(pieces.ids) > MASK


def test_word_pieces_are_never_unknown():
    with pytest.raises(InputError, match="'blick' is not in the vocabulary"):
        fitted().score(items("ga blick"))


@given(st.lists(st.integers(1, 6), max_size=12), st.integers(1, 8))
def test_a_split_line_loses_nothing_and_cuts_only_long_words(word_lengths, size):
    words = tuple(word for word, length in enumerate(word_lengths) for _ in range(length))
    parts = list(Pieces(tuple(range(len(words))), words).parts(size))
    assert [place for part in parts for place in part] == list(range(len(words)))
    assert all(0 < len(part) <= size for part in parts)
    cut = [words[part[0]] for part in parts[1:] if words[part[0]] == words[part[0] - 1]]
    assert all(word_lengths[word] > size for word in cut)


def test_masking_has_the_stock_collators_rates():
    recipe = BabyBERTa()
    dataset = Dataset([range(100, 110)] * 500, 1000, 500, 40, seed=0)
    batches = [masked_batch(recipe, dataset, step) for step in range(dataset.steps)]
    shown = np.concatenate([batch.ids[batch.targets] for batch in batches])
    answers = np.concatenate([batch.answers for batch in batches])
    assert len(answers) / 200_000 == pytest.approx(0.15, abs=0.003)
    assert np.mean(shown == MASK) == pytest.approx(0.8, abs=0.01)
    assert np.mean(shown == answers) == pytest.approx(0.1, abs=0.01)
    assert PAD not in shown
    assert not {START, END} & set(answers)
    kept = sum(len(batch.lengths) for batch in batches)
    assert kept / 20_000 == pytest.approx(1 - 0.85**10, abs=0.01)


def test_each_epoch_shows_every_sentence_once_in_a_new_order():
    recipe = BabyBERTa(batch_size=4, mask_every_item=True, keep_rate=0.0, random_rate=0.0)
    dataset = Dataset([[piece] for piece in range(10, 20)], 20, recipe.batch_size, 2, seed=0)
    batches = [masked_batch(recipe, dataset, step) for step in range(dataset.steps)]
    assert [len(batch.lengths) for batch in batches] == [4, 4, 2] * 2
    first, second = np.concatenate([batch.answers for batch in batches]).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10, 20))
    assert first != second
    assert all((batch.ids[batch.targets] == MASK).all() for batch in batches)


def test_dropout_drops_its_rate_and_keeps_the_mean():
    recipe = BabyBERTa(mask_rate=1.0)
    batch = masked_batch(recipe, Dataset([range(10, 20)] * 16, 20, 16, 1, seed=0), 0)
    rngs = [np.random.default_rng(0)]
    masks = draw_dropout([batch], rngs, Shape.of(recipe, 20), 0.1, torch.device("cpu"))
    for factors in (masks.hidden[:, 0, : len(batch.ids)], masks.attention[:, : 16 * 8]):
        assert (factors == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
        assert factors.mean().item() == pytest.approx(1, abs=0.003)


def test_a_frequent_type_is_seen_more_often():
    learner = BabyBERTa(**TINY, batch_size=1)
    learner.fit(Training(items("ga", "ti"), WORDS, frequencies=[5, 2], repetitions=3))
    assert learner.describe()["steps"] == 21


def test_it_learns_the_first_bit():
    rng = np.random.default_rng(0)
    tails = [tuple(f"{number:08b}") for number in rng.permutation(256)]
    training = Training([Item(("1", *tail)) for tail in tails[:160]], ["0", "1"], repetitions=30)
    learner = BabyBERTa(**TINY, learning_rate=0.01)
    learner.fit(training)
    rule, foil = (learner.score([Item((bit, *tail)) for tail in tails[160:]]) for bit in "10")
    assert forced_choice(rule, foil).accuracy > 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": 100}, "hidden is 100, but should be a multiple of heads, 8"),
        ({"keep_rate": 0.95}, "their sum should be at most 1"),
        ({"scoring": "ppl"}, "'holistic', 'pll' or 'pll-word'"),
        ({"layer": 2}, "Did you mean 'layers'"),
    ],
)
def test_a_mistaken_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        BabyBERTa(**settings)


def test_fresh_processes_agree_whatever_the_hash_seed():
    program = f"""
import sys
from wuglab import Item, Training
from wuglab.learners.neural.learner import BabyBERTa
items = [Item(tuple(f"{{n * 37 % 1024:010b}}")) for n in range(60)]
training = Training(items[:50], ["0", "1"], separator="", repetitions=2)
for tokenizer in ("subword", "word"):
    learner = BabyBERTa(tokenizer=tokenizer, **{TINY})
    learner.check(training, items)
    print("torch" in sys.modules)
    learner.fit(training)
    print(learner.fitted.tokenizer.encode(items), learner.score(items))
"""
    outputs = Counter(
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    )
    assert len(outputs) == 1
    assert next(iter(outputs)).startswith("False\n")


@pytest.mark.parametrize("hidden", [24, 32], ids=["plain", "compiled"])
def test_a_pickled_learner_holds_its_weights_once_and_scores_alike(hidden):
    learner, tests = fitted(hidden=hidden), items("ga ti", "lo fi dax")
    learner.score(items("tog"))
    pickled = pickle.dumps(learner)
    assert len(pickled) < 1.5 * 4 * learner.describe()["weights"]
    assert pickle.loads(pickled).score(tests) == learner.score(tests)


def test_torch_does_the_work_if_numba_is_told_not_to_compile(monkeypatch):
    settings, tests = {"hidden": 32, "precision": "fp32"}, items("ga ti", "lo fi dax")
    expected = fitted(**settings).score(tests)
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    monkeypatch.delattr(adam_loops, "update_fp32")
    learner = fitted(**settings)
    assert type(learner.fitted.model).__name__ == "RobertaPredictor"
    assert learner.score(tests) == pytest.approx(expected, abs=1e-4)
