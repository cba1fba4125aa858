"""`causal` and `lstm` as learners, and what all three networks share."""

import math
from dataclasses import replace
from itertools import permutations, product

import pytest
import torch

import wuglab
from wuglab import InputError, Item, Training
from wuglab.learners.neural import checkpoint, hardware
from wuglab.learners.neural.dataset import Dataset
from wuglab.learners.neural.learner import LSTM, BabyBERTa, Causal
from wuglab.learners.neural.tokenizer import END, START

TINY = {"layers": 2, "hidden": 16, "batch_size": 4, "learning_rate": 0.01, "precision": "fp32"}
WORDS = ["ga", "ti", "lo", "fi", "dax"]
ITEMS = [Item((a, b, a, b)[: 1 + (a < b) + 2 * (a < "g")]) for a, b in permutations(WORDS, 2)]
TRAINING = Training(ITEMS, WORDS, repetitions=3, seed=3)
both = pytest.mark.parametrize("kind", [Causal, LSTM])


def tiny(kind, **settings):
    return kind(**TINY | ({} if kind is LSTM else {"heads": 2, "inner": 32}) | settings)


def fitted(kind, training=TRAINING, **settings):
    learner = tiny(kind, **settings)
    learner.fit(training)
    return learner


def test_each_has_its_own_defaults():
    assert (LSTM().learning_rate, LSTM().precision, LSTM().layers) == (1e-3, "fp32", 2)
    shared = Causal().model_dump(exclude={"score_end"})
    assert shared.items() <= BabyBERTa().model_dump().items()


@both
def test_it_learns_the_probabilities_of_its_strings(kind):
    items = [Item(("a",)), Item(("a", "b")), Item(("b", "a", "a"))]
    training = Training(items, "ab", frequencies=[1, 1, 2], repetitions=150)
    learner = fitted(kind, training, dropout=0.0, learning_rate=0.02 if kind is LSTM else 0.01)
    assert [*map(math.exp, learner.score(items))] == pytest.approx([0.25, 0.25, 0.5], abs=0.03)
    every = [Item(string) for length in range(5) for string in product("ab", repeat=length)]
    assert 0.9 < sum(map(math.exp, learner.score(every))) <= 1
    learner.score_end = False
    assert [*map(math.exp, learner.score([Item(()), *items[:2]]))] == pytest.approx(
        [1, 0.5, 0.25], abs=0.03
    )


def test_the_lstm_scores_by_the_textbook_equations():
    learner = fitted(LSTM)
    weights, expected = learner.fitted.model.state_dict(), []
    for pieces in learner.fitted.tokenizer.encode(ITEMS):
        total, states = 0.0, torch.zeros(2, 2, 16)
        for shown, answer in zip((START, *pieces.ids), (*pieces.ids, END), strict=True):
            x = weights["pieces"][shown]
            for layer, (state, cell) in enumerate(states):
                gates = sum(
                    weights[f"layers.{layer}.weight_{part}_l0"] @ value
                    + weights[f"layers.{layer}.bias_{part}_l0"]
                    for part, value in (("ih", x), ("hh", state))
                )
                write, keep, new, read = gates.chunk(4)
                cell.copy_(keep.sigmoid() * cell + write.sigmoid() * new.tanh())
                x = state.copy_(read.sigmoid() * cell.tanh())
            total += float((weights["pieces"] @ x + weights["bias"]).log_softmax(0)[answer])
        expected.append(total)
    assert learner.score(ITEMS) == pytest.approx(expected, abs=1e-4)
    assert learner.describe()["weights"] == sum(each.numel() for each in weights.values())


@both
@pytest.mark.parametrize(("precision", "rounding"), [("fp32", 1e-4), ("bf16", 0.05)])
def test_a_stack_learns_what_its_models_would_alone(kind, precision, rounding):
    many = [*WORDS, *map(str, range(80))]
    trainings = [TRAINING, Training(ITEMS[:7], many, repetitions=4, seed=1), Training([], WORDS)]
    stacked = [tiny(kind, precision=precision) for _ in trainings]
    kind.fit_stack(stacked, trainings, "cpu", 1)
    for learner, training in zip(stacked, trainings, strict=True):
        alone = fitted(kind, training, precision=precision)
        assert learner.score(ITEMS) == pytest.approx(alone.score(ITEMS), abs=rounding)


@both
def test_a_test_on_the_way_sees_the_model_of_a_run_that_ends_there(kind):
    learner, seen = tiny(kind, schedule="constant"), []
    learner.fit(TRAINING, dict.fromkeys([0, 1, 3], lambda: seen.append(learner.score(ITEMS))))
    ended = (fitted(kind, replace(TRAINING, repetitions=n), schedule="constant") for n in (0, 1, 3))
    assert seen == [each.score(ITEMS) for each in ended]


@both
def test_a_checkpoint_resumes_with_the_same_dropout(kind, tmp_path):
    dataset = Dataset([range(5, 5 + n) for n in range(7)], 12, 4, epochs=3, seed=0)
    with hardware.computing(1):
        whole, resumed = (tiny(kind)._trainer([dataset], "cpu") for _ in "12")
        for step in whole.run():
            if step == 3:
                checkpoint.save(tmp_path / "checkpoint", whole)
        checkpoint.restore(tmp_path / "checkpoint", resumed)
        assert list(resumed.run()) == [4, 5, 6]
    assert torch.equal(resumed.state().exact, whole.state().exact)


@pytest.mark.parametrize(("kind", "precision"), [(Causal, "bf16"), (LSTM, "fp32")])
def test_no_step_mixes_devices_or_waits_for_a_value(kind, precision):
    """Tensors on `meta` have no values, and refuse to meet the host's, as a GPU's do."""
    datasets = [Dataset([range(5, 9)] * 4, 40 * n, 4, epochs=n, seed=n) for n in (1, 2)]
    with hardware.computing(1):
        assert list(tiny(kind, precision=precision)._trainer(datasets, "meta").run()) == [1, 2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@both
def test_a_gpu_learns_as_the_cpu_does(kind):
    learner = tiny(kind, dropout=0.0)
    kind.fit_stack([learner], [TRAINING], "cuda:0", 1)
    assert learner.score(ITEMS) == pytest.approx(fitted(kind, dropout=0.0).score(ITEMS), abs=0.01)


def test_tokens_in_a_set_order_are_never_shuffled():
    dataset = Dataset([[5], [6], [7]], 8, batch_size=2, epochs=2, seed=0, shuffle=False)
    assert [dataset.chosen(step).tolist() for step in range(4)] == [[0, 1], [2], [0, 1], [2]]


@both
def test_nothing_is_heard_before_its_turn(kind):
    both_items = Training([Item(("a",)), Item(("b",))], "ab", [12, 12], order=[1] * 12 + [0] * 12)
    only_b = Training([Item(("b",))], "ab", [24])
    ordered, expected, shuffled = (
        fitted(kind, training).fitted.losses
        for training in (both_items, only_b, replace(both_items, order=None))
    )
    assert ordered[:3] == expected[:3] != shuffled[:3]
    assert ordered[3] > expected[3]


EXPERIMENT = """
[words]
syllables = ["ga", "ti", "lo", "fi", "da", "mi"]
[train]
slots = { A = "syllables", B = "syllables" }
rule = "A B A"
[test]
slots = { A = "syllables", B = "syllables" }
rule = "A B A"
foil = "A B B"
pairs = 4
[sweep]
types = 8
"""


def sweep(tmp_path, learners):
    (tmp_path / "e.toml").write_text(EXPERIMENT + learners)
    return wuglab.run(tmp_path / "e.toml", tmp_path / "out", jobs=1).results


@pytest.mark.parametrize("name", ["babyberta", "causal", "lstm"])
def test_an_item_that_is_too_long_is_refused_before_any_training(name, tmp_path):
    with pytest.raises(InputError, match=r"has 5 pieces .* is 4\. Raise max_pieces.*per_line"):
        sweep(tmp_path, f"[learners.{name}]\nmax_pieces = 4")
    assert not (tmp_path / "out").exists()


def test_settings_vary_together_and_results_give_the_weights(tmp_path):
    sizes = "together = [{ layers = 1, hidden = 4 }, { hidden = 8 }]"
    table = sweep(tmp_path, f"[learners.lstm]\ndropout = [0.0, 0.5]\n{sizes}")
    assert "together" not in table
    assert table[["dropout", "layers", "hidden", "weights"]].to_numpy().tolist() == [
        [dropout, *size] for dropout in (0, 0.5) for size in ([1, 4, 215], [2, 8, 1251])
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('together = ["layers", "hidden"]', "should list tables of settings"),
        ("layers = 1\ntogether = [{ layers = 2 }]", "layers is set both"),
        ("together = [{ hiden = 2 }]", "hiden is not a known key"),
    ],
)
def test_mistakes_in_together(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sweep(tmp_path, f"[learners.lstm]\n{settings}")
