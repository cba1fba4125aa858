"""The GPU's step, run on the CPU with a stand-in for graphs, and counted on `meta`."""

from collections import Counter
from functools import partial
from operator import ge

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pretend_card import Graph, pretend, tensors
from torch.utils._python_dispatch import TorchDispatchMode

from wuglab import Item, Training
from wuglab.learners.neural import checkpoint
from wuglab.learners.neural.dataset import Batches, Dataset, Examples, Stream
from wuglab.learners.neural.gpu import adam, blocks
from wuglab.learners.neural.gpu.draws import Generators
from wuglab.learners.neural.hardware import CPU, computing
from wuglab.learners.neural.learner import LSTM, BabyBERTa, Causal
from wuglab.learners.neural.masking import masked_batch, masked_batches
from wuglab.learners.neural.next_piece import next_piece_batch, next_piece_batches
from wuglab.learners.neural.roberta import gpu_step, training
from wuglab.learners.neural.roberta.hashed_dropout import HashedDropout
from wuglab.learners.neural.roberta.packing import Extent
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.protocols import DeviceError

SETTINGS = {"layers": 1, "hidden": 12, "batch_size": 4, "learning_rate": 1e-3, "precision": "fp32"}
SETTINGS |= {"weight_decay": 0.1, "warmup_steps": 2, "max_gradient_norm": 2}
few = settings(max_examples=20, derandomize=True, deadline=None)
needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def tiny(kind=BabyBERTa, **changes):
    return kind(**SETTINGS | ({} if kind is LSTM else {"heads": 2, "inner": 8}) | changes)


def dataset(count, pieces, longest, epochs, seed):
    rng = np.random.default_rng(seed)
    sentences = [rng.integers(5, pieces, n).tolist() for n in rng.integers(1, longest + 1, count)]
    return Dataset(sentences, pieces, 4, epochs, seed)


def datasets():
    return [dataset(13, 9, 2, 2, 1), dataset(30, 150, 12, 2, 2**70), dataset(18, 70, 7, 2, 3)]


def trained(learner, data, device="cpu"):
    """Each model's losses and weights."""
    with computing(1):
        list((trainer := learner._trainer(data, device)).run())
        return [(trainer.losses_of(each), trainer.weights_of(each).cpu()) for each in data]


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=2e-5)


@few
@given(
    st.integers(0, 2**32) | st.integers(0, 2**200),
    st.integers(0, 2**32 - 3),
    st.lists(st.integers(1, 9) | st.integers(2**30, 2**31 - 1), max_size=9),
)
def test_the_compiled_draws_are_numpys(seed, step, limits):
    models, limits = [Examples(1, 9, 1, 1, each) for each in (seed, 7)], np.array(limits, np.int64)
    ours = Generators(models, Stream.OBJECTIVE, range(step, step + 2))
    for number in (3, 0, 1):
        rng = models[number // 2].rng(Stream.OBJECTIVE, step + number % 2)
        owners = np.full(len(limits), number)
        for _ in "12":
            assert ours.integers(owners, limits).tolist() == rng.integers(limits).tolist()
            assert ours.random(owners).tolist() == rng.random(len(limits)).tolist()


@pytest.mark.parametrize("every", [False, True, None], ids=["masked", "every item", "causal"])
def test_batches_made_together_are_those_made_singly(every):
    one, many = next_piece_batch, next_piece_batches
    if every is not None:
        recipe = tiny(mask_every_item=every, random_rate=0.5)
        one, many = partial(masked_batch, recipe), partial(masked_batches, recipe)
    data, steps = [*datasets(), dataset(0, 9, 1, 3, 4)], range(3, 12)
    together = many(data, steps)
    singly = Batches.of([one(each, n) for each in data for n in steps if n < each.steps])
    assert all(map(np.array_equal, together.joined, singly.joined))
    running = np.array([n < each.steps for each in data for n in steps])
    assert together.sentences[running].tolist() == singly.sentences.tolist()
    assert not together.sentences[~running].any()


@pytest.mark.parametrize("idle", [0, 100], ids=["dropped", "kept idle"])
@pytest.mark.parametrize("kind", [BabyBERTa, Causal])
def test_without_dropout_a_stack_learns_what_each_model_does_on_a_cpu(kind, idle, monkeypatch):
    expected = [trained(tiny(kind, dropout=0), [each])[0] for each in datasets()]
    graphs = pretend(monkeypatch)
    monkeypatch.setattr(blocks, "IDLE_STEPS", idle)
    monkeypatch.setattr(adam, "PART", 1000)
    assert_close(trained(tiny(kind, dropout=0), datasets()), expected)
    assert [graph.replays for graph in graphs] == ([15] if idle else [7, 1, 5])


def test_a_models_dropout_depends_on_neither_its_stack_nor_the_shapes_nor_resuming(
    monkeypatch, tmp_path
):
    graphs = pretend(monkeypatch)
    expected = trained(tiny(), datasets())[1]
    monkeypatch.setattr(gpu_step, "BLOCK_STEPS", 1)
    monkeypatch.setattr(gpu_step, "MOST_EXTENTS", 2)
    data = datasets()[1]
    with computing(1):
        first, second = (tiny()._trainer([data], "cpu") for _ in "12")
        assert 5 in first.run()
        checkpoint.save(tmp_path / "checkpoint", first)
        checkpoint.restore(tmp_path / "checkpoint", second)
        list(second.run())
        assert_close((second.losses_of(data), second.weights_of(data)), expected)
    assert len(graphs) > 4
    assert trained(tiny(dropout=0), [data])[0][0] != pytest.approx(expected[0], abs=1e-3)


def test_an_objective_with_no_quicker_form_is_asked_step_by_step(monkeypatch):
    pretend(monkeypatch)
    expected = trained(tiny(Causal), datasets())
    monkeypatch.setattr(training, "next_piece_batches", None)
    assert_close(trained(tiny(Causal), datasets()), expected)


def test_a_learner_is_tested_on_the_way_and_in_bf16(monkeypatch):
    items = [Item(tuple(text)) for text in ("ab", "abc", "ba", "c", "cab")]
    heard, seen = Training(items, "abc", repetitions=4), []
    (expected := tiny(dropout=0, mask_rate=0.6)).fit(heard)
    pretend(monkeypatch)
    learner = tiny(dropout=0, mask_rate=0.6, precision="bf16")
    learner.fit(heard, dict.fromkeys([0, 2], lambda: seen.append(learner.score(items))))
    assert seen[0] != seen[1] != learner.score(items)
    assert learner.score(items) == pytest.approx(expected.score(items), abs=0.01)


def test_the_check_of_a_module_leaves_no_trace(monkeypatch):
    expected = trained(tiny(LSTM), datasets())
    pretend(monkeypatch)
    assert_close(trained(tiny(LSTM), datasets()), expected)


def faulty_update(fault):
    update = adam.StackedAdam.update

    def faulty(self, step, rates):
        fault(self.buffers[2], rates)
        update(self, step, rates)

    return adam.StackedAdam, "update", faulty


FAULTS = {
    "a graph that does nothing": (Graph, "replay", lambda _: None),
    "the last model's gradient": faulty_update(lambda gradient, _: gradient[-1].mul_(0.8)),
    "not a number": faulty_update(lambda gradient, _: gradient[0, :1].fill_(np.nan)),
    "the rate": faulty_update(lambda _, rates: rates.mul_(1.2)),
}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_device_that_differs_from_the_cpu_is_refused(fault, precision, monkeypatch):
    pretend(monkeypatch)
    monkeypatch.setattr(*FAULTS[fault])
    learner = tiny(mask_rate=0.9, precision=precision, max_gradient_norm=100)
    with pytest.raises(DeviceError, match=r"does not train as the CPU does: at step [12] .* cpu"):
        trained(learner, datasets())


def test_a_module_is_checked_too(monkeypatch):
    pretend(monkeypatch)
    monkeypatch.setattr(*FAULTS["the rate"])
    with pytest.raises(DeviceError, match="weights differed"):
        trained(tiny(LSTM), datasets())


def test_training_goes_on_where_no_graph_can_be_captured(monkeypatch, caplog):
    graphs = pretend(monkeypatch)
    expected = trained(tiny(), datasets())
    monkeypatch.setattr(*faulty_update(lambda _, rates: rates.sum().item()))
    assert_close(trained(tiny(), datasets()), expected)
    assert [graph.replays for graph in graphs] == [15, 0]
    assert caplog.text.count("could not record a CUDA graph") == 1


def test_a_model_that_diverges_leaves_the_others_alone(monkeypatch):
    pretend(monkeypatch)
    expected, data = trained(tiny(precision="bf16"), datasets()), datasets()
    with computing(1):
        trainer = tiny(precision="bf16")._trainer(data, "cpu")
        trainer.state(to_write=True).exact[1] = np.nan
        list(trainer.run())
        assert all(torch.equal(trainer.weights_of(data[n]), expected[n][1]) for n in (0, 1))


def test_hashed_dropout_drops_its_rate_independently():
    shape = Shape.of(BabyBERTa(layers=2), 9)
    masks = HashedDropout(shape, Extent(64, 9, 16, 1), 0.1, CPU).draw(torch.arange(8))
    for factors in (masks.hidden, masks.attention.view(2, 8, 9, 8, 16, 16)):
        dropped = (factors == 0).double()
        error = 4 * (0.09 / dropped.numel()) ** 0.5
        assert dropped.mean() == pytest.approx(0.1, abs=error)
        assert factors.mean() == pytest.approx(1, abs=error / 0.9)
        z = (dropped - 0.1) / 0.3
        pairs = [z * z.roll(1, axis) for axis in range(z.dim())]
        for products in (*pairs, pairs[-1] * pairs[-1].roll(1, -2)):
            assert abs(products.mean()) < 6 / z.numel() ** 0.5


@few
@given(st.lists(st.tuples(*[st.integers(0, 3000)] * 4), max_size=30))
def test_few_extents_hold_every_batch_whole(needs):
    buckets = gpu_step.Buckets()
    for rows, *others in needs:
        assert all(map(ge, buckets.holding(Extent(rows, *others)), (rows + 1, *others)))
        assert len(buckets.kept) <= gpu_step.MOST_EXTENTS


@few
@given(st.lists(st.integers(0, 900), min_size=1, max_size=40), st.integers(0, 900))
def test_blocks_cover_every_step_and_waste_little(ends, first):
    planned = list(blocks.blocks(sorted(ends, reverse=True), first, 64))
    assert [step for block in planned for step in block.steps] == list(range(first, max(ends)))
    idle = Counter()
    for models, steps in planned:
        assert sum(end > steps[0] for end in ends) <= models
        idle[models] += sum(models - sum(end > step for end in ends) for step in steps)
    assert max(idle.values(), default=0) <= blocks.IDLE_STEPS


class Counting(TorchDispatchMode):
    operations = uploads = 0

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        self.operations += 1
        self.uploads += any(t.is_cpu for t in tensors(args)) and any(
            t.is_meta for t in tensors(result)
        )
        return result


def test_a_stack_of_128_takes_one_upload_and_the_operations_of_a_stack_of_8():
    counts = []
    for models in (8, 128):
        data = [dataset(8 + n, 9 + n, 1 + n % 9, 2, n) for n in range(models)]
        with computing(1):
            next(steps := tiny(precision="bf16")._trainer(data, "meta").run())
            with Counting() as counted:
                next(steps)
        counts.append((counted.operations, counted.uploads))
    assert counts[0] == counts[1]
    assert counts[0][1] == 1


@needs_card
@pytest.mark.parametrize("kind", [BabyBERTa, Causal])
def test_a_card_learns_as_its_stand_in_does(kind, monkeypatch, caplog):
    monkeypatch.setattr(blocks, "IDLE_STEPS", 0)
    monkeypatch.setattr(gpu_step, "BLOCK_STEPS", 2)
    on_card = trained(tiny(kind), datasets(), "cuda:0")
    assert not caplog.text
    pretend(monkeypatch)
    torch.testing.assert_close(on_card, trained(tiny(kind), datasets()), rtol=1e-3, atol=2e-4)
