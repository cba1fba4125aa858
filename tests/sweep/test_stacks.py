"""How a GPU's fits are grouped, and how a worker keeps the GPU at work."""

import gc
import gzip
import json
import threading
import weakref
from importlib.resources import files
from pathlib import Path

import pytest
import torch
from experiments import TINY_BERTA, experiment
from pretend_card import pretend
from sweeps import model, planned

from wuglab.design.experiment import load_experiment
from wuglab.learners.neural.learner import BabyBERTa
from wuglab.learners.neural.trainer import Trainer
from wuglab.learners.protocols import DeviceError
from wuglab.sweep.engines import local
from wuglab.sweep.engines.packing import make_batches
from wuglab.sweep.engines.worker import Batch, run_and_return
from wuglab.sweep.fits import fits_of


def design_and_fits(source):
    loaded = load_experiment(source)
    return loaded.design, fits_of(loaded, [t for t in planned(source) if t.variant.stacks])


@pytest.mark.parametrize(("number", "sizes"), [(1, [128] * 3 + [12]), (2, [128] * 5 + [20])])
def test_the_papers_grids_form_full_stacks(number, sizes):
    path = Path(str(files("wuglab.studies") / f"experiments/friedman-{number}.toml"))
    design, fits = design_and_fits(path)
    batches = make_batches(design, fits, "cuda", 1)
    assert [len(batch.fits) for batch in batches] == sizes
    tokens = [fit.first.data.types * fit.first.repetitions for b in batches for fit in b.fits]
    assert tokens == sorted(tokens, reverse=True)
    shares, _ = local.Machine(1, ["cuda:0", "cuda:1"], 1).queues(design, fits)
    assert [share.cost for share in shares] == pytest.approx([shares[0].cost] * 2, rel=0.02)


def test_overlapping_stacks_of_real_models_give_the_cpus_scores(monkeypatch):
    learner = TINY_BERTA | {"dropout": 0.0, "precision": "fp32", "test_after": [1, 2]}
    tables = experiment(
        sweep={"types": [8, 20, 40, 50], "repetitions": 2}, learners={"babyberta": learner}
    )
    design, fits = design_and_fits(tables)

    def scores(device):
        outcomes = sorted(run_and_return(Batch(design, fits, device)))
        items = [json.loads(gzip.decompress(each.result))["items"] for each in outcomes]
        return [score for own in items for test in own.values() for score in test["rule_score"]]

    expected, graphs = scores("cpu"), pretend(monkeypatch)
    monkeypatch.setattr(BabyBERTa, "devices", staticmethod(lambda _: ["cpu:0"]))
    monkeypatch.setattr(BabyBERTa, "stack_size", staticmethod(lambda *_: 2))
    assert scores("cuda") == pytest.approx(expected, abs=1e-4)
    assert (len(graphs), len(expected)) == (2, 80)


def test_a_failed_fit_frees_its_memory_and_graphs_before_the_next_starts(monkeypatch):
    tables = experiment(sweep={"types": [8, 9]}, learners={"babyberta": TINY_BERTA})
    earlier, alive = [], []

    def fail(trainer, _):
        alive.append(sum(each() is not None for each in earlier))
        earlier.append(weakref.ref(trainer))
        trainer.cycle = trainer
        raise torch.OutOfMemoryError

    pretend(monkeypatch)
    monkeypatch.setattr(BabyBERTa, "devices", staticmethod(lambda _: ["cpu:0"]))
    monkeypatch.setattr(BabyBERTa, "stack_size", staticmethod(lambda *_: 1))
    monkeypatch.setattr(Trainer, "weights_of", fail)
    batch = Batch(*design_and_fits(tables), "cuda")
    gc.disable()
    try:
        run_and_return(batch)
    finally:
        gc.enable()
    assert alive == [0, 0]


@pytest.fixture
def run(monkeypatch):
    """Runs 12 fits in stacks of 4, and calls `hook` with each stage and its numbers of types."""

    def run(hook):
        tables = experiment(sweep={"types": list(range(4, 16))}, learners=model("Stacking"))
        design, fits = design_and_fits(tables)
        kind = type(fits[0].first.variant.build())

        def stage(name):
            def call(learners, trainings, *_):
                for learner, training in zip(learners, trainings, strict=True):
                    learner.description = {"size": len(training.items)}
                hook(name, [len(training.items) for training in trainings])
                return {}

            return staticmethod(call)

        def score(self, items):
            hook("score", [self.description["size"]])
            return [0.0] * len(items)

        monkeypatch.setattr(kind, "stack_size", staticmethod(lambda *_: 4))
        monkeypatch.setattr(kind, "prepare_stack", stage("prepare"), raising=False)
        monkeypatch.setattr(kind, "fit_stack", stage("train"))
        monkeypatch.setattr(kind, "score", score)
        monkeypatch.setattr(gc, "collect", lambda: None)  # Slow, and there is nothing to free.
        outcomes = run_and_return(Batch(design, fits, "cuda:0"))
        types = {fit.first.id: fit.first.data.types for fit in fits}
        assert sorted(each.trial for each in outcomes) == sorted(types)
        return {types[each.trial]: each.cause for each in outcomes if each.result is None}

    return run


def test_one_stack_trains_while_the_next_is_set_up_and_the_last_is_tested(run):
    together = threading.Barrier(3, timeout=30)

    def hook(stage, types):
        if (stage, types[0]) in {("score", 4), ("train", 8), ("prepare", 12)}:
            together.wait()

    assert run(hook) == {}


@pytest.mark.parametrize("failing", ["prepare", "train", "score"])
def test_a_fit_that_fails_at_any_stage_costs_no_other_its_result_or_its_stack(run, failing):
    stacks = []

    def hook(stage, types):
        stacks.extend([types] * (stage == "train"))
        # A fit that runs alone is prepared by its training.
        if 5 in types and (stage == failing or (types, stage) == ([5], "train")):
            raise ValueError("No.")

    assert run(hook) == {5: "ValueError: No."}
    assert [12, 13, 14, 15] in stacks


def test_a_full_gpu_halves_the_later_stacks_too(run):
    sizes = []

    def hook(stage, types):
        sizes.extend([len(types)] * (stage == "train"))
        if stage == "train" and len(types) > 2:
            raise MemoryError

    assert run(hook) == {}
    assert sizes == [4] + [2] * 6


def test_a_gpu_that_fails_its_check_gets_no_more_work(run):
    trained = []

    def hook(stage, types):
        if stage == "train":
            trained.append(types)
            raise DeviceError("It differs.")

    assert run(hook) == dict.fromkeys(range(4, 16), "DeviceError: It differs.")
    assert len(trained) == 1
