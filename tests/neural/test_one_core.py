"""The compiled step learns what the plain one does, which is held against transformers."""

import ctypes
import platform

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from wuglab.learners.neural import hardware
from wuglab.learners.neural.dataset import Dataset
from wuglab.learners.neural.one_core import linear, loops, pieces, processor, step
from wuglab.learners.neural.one_core.layers import NOTHING
from wuglab.learners.neural.one_core.scoring import OneCorePredictor
from wuglab.learners.neural.recipe import Recipe, TransformerRecipe
from wuglab.learners.neural.roberta.packing import NEVER
from wuglab.learners.neural.roberta.scoring import RobertaPredictor
from wuglab.learners.neural.roberta.shape import Model, Shape
from wuglab.learners.neural.roberta.training import transformer_trainer
from wuglab.learners.neural.scoring import Markers, surprisals
from wuglab.learners.neural.tokenizer import Pieces
from wuglab.learners.neural.weights import round_up

PIECES = 1500
SIZES = {"layers": 2, "heads": 2, "hidden": 96, "inner": 32, "initial_sd": 0.2}
LENGTHS = {"uneven": [3, 9, 1, 6, 12], "even": [6] * 4, "long": [126, 14, 15, 70, 66]}

pytestmark = pytest.mark.skipif(
    not step.suits(Shape.of(Recipe(), PIECES)), reason="the compiled step needs AVX2"
)


def dataset_of(lengths, seed=0, epochs=3):
    rng = np.random.default_rng(seed)
    return Dataset([rng.integers(5, PIECES, n).tolist() for n in lengths], PIECES, 8, epochs, seed)


def trained(recipe, dataset, compiled):
    """The losses, and Adam's running mean of the gradients, and the change in the weights."""
    taken = []
    with hardware.computing(1), pytest.MonkeyPatch.context() as patch:
        patch.setattr(step, "suits", lambda shape: taken.append(shape) or compiled)
        trainer = transformer_trainer(recipe, [dataset], "cpu")
        start = trainer.state().exact.clone()
        list(trainer.run())
        assert taken
        state = trainer.state()
        return trainer.losses_of(dataset), state.mean, state.exact - start


@torch.inference_mode()
def assert_same_learning(recipe, dataset):
    losses, *ours = trained(recipe, dataset, True)
    expected_losses, *expected = trained(recipe, dataset, False)
    assert losses == pytest.approx(expected_losses, rel=1e-5)
    layout = Shape.of(recipe, round_up(dataset.vocabulary, 64)).layout()
    for name, span in layout.spans.items():
        error = (ours[0] - expected[0])[:, span].norm()
        assert error <= 1e-4 * expected[0][:, span].norm(), name
    # A key's bias has a gradient of zero, so Adam moves it by the sign of the rounding error.
    for change in (ours[1], expected[1]):
        for layer in range(recipe.layers):
            layout.views(change)[f"{layer}.query_key_value.bias"].view(3, -1)[1] = 0
    # So it may move a few others, whose gradient at some step is near its epsilon.
    off = (ours[1] - expected[1]).abs() > recipe.learning_rate / 100
    assert max(each.float().mean() for each in layout.views(off).values()) < 0.05
    return losses


@pytest.fixture(params=["stored", "in factors"])
def gradient_of_pieces(request, monkeypatch):
    if request.param == "in factors":
        monkeypatch.setattr(pieces, "FEWEST_WEIGHTS", 0)
        monkeypatch.setattr(pieces, "MOST_TARGETS", 1000)


@pytest.mark.parametrize("dropout", [0, 0.2])
@pytest.mark.parametrize("lengths", LENGTHS)
@pytest.mark.parametrize("kind", [TransformerRecipe, Recipe], ids=["causal", "masked"])
def test_losses_gradients_and_updates(kind, lengths, dropout, gradient_of_pieces):
    recipe = kind(**SIZES, dropout=dropout, weight_decay=0.5, precision="fp32")
    assert_same_learning(recipe, dataset_of(LENGTHS[lengths]))


def random_run(seed, **changes):
    """Sizes that `suits` accepts, and sentences whose lengths lie at the edges of a vector."""
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    heads, size = one_of((1, 32), (2, 16), (1, 96), (2, 48), (6, 16), (5, 32), (4, 16), (1, 288))
    sizes = {"heads": heads, "hidden": heads * size, "inner": 32 * one_of(1, 2, 3, 7, 13)}
    sizes |= {"layers": one_of(1, 2), "batch_size": one_of(1, 2, 5, 40), "max_pieces": 35}
    settings = {"dropout": one_of(0, 0.3), "initial_sd": 0.05, "precision": "fp32"} | changes
    kind, own = one_of((TransformerRecipe, {}), (Recipe, {"mask_rate": one_of(0.15, 1)}))
    recipe, vocabulary = kind(**sizes, **settings, **own), one_of(6, 64, 65, 193, 2100)
    lengths = rng.choice([0, 1, 5, 6, 7, 8, 14, 15, 16, 30, 31, 33], recipe.batch_size + 1)
    sentences = [rng.integers(5, vocabulary, n).tolist() for n in lengths]
    return recipe, Dataset(sentences, vocabulary, recipe.batch_size, 1, seed)


@pytest.mark.parametrize("seed", range(8))
def test_random_sizes_learn_as_the_plain_step_does(seed, gradient_of_pieces):
    assert_same_learning(*random_run(seed))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's malloc")
@pytest.mark.parametrize("seed", range(8, 12))
def test_no_result_depends_on_unwritten_or_freed_memory(seed, gradient_of_pieces):
    run = random_run(seed, precision=["fp32", "bf16"][seed % 2])
    expected, mallopt, m_perturb = trained(*run, True), ctypes.CDLL(None).mallopt, -6
    mallopt(m_perturb, 0x100)  # New memory is filled with NaNs, and freed memory with zeros.
    try:
        found = trained(*run, True)
    finally:
        mallopt(m_perturb, 0)
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_bf16_is_rounded_but_no_further_from_fp32_than_torchs(gradient_of_pieces):
    dataset, rounded = dataset_of(LENGTHS["uneven"]), TransformerRecipe(**SIZES, precision="bf16")
    _, exact, _ = trained(TransformerRecipe(**SIZES, precision="fp32"), dataset, False)
    ours, torchs = ((trained(rounded, dataset, way)[1] - exact).norm() for way in (True, False))
    assert 1e-3 * exact.norm() < ours < torchs


def test_a_step_with_no_target_has_no_loss_but_adam_goes_on(gradient_of_pieces):
    recipe = Recipe(**SIZES, precision="fp32")
    losses = assert_same_learning(recipe, dataset_of([2, 3], epochs=12))
    assert 0 in losses[next(at for at, loss in enumerate(losses) if loss) :]


def test_a_run_that_diverges_is_refused():
    recipe, dataset = Recipe(**SIZES, mask_rate=1), dataset_of([4] * 3)
    with hardware.computing(1):
        trainer = transformer_trainer(recipe, [dataset], "cpu")
        trainer.layout.views(trainer.state(to_write=True).exact)["0.output.weight"][0, 0, 0] = (
            torch.nan
        )
        list(trainer.run())
        assert np.isnan(trainer.losses_of(dataset)).all()
        with pytest.raises(ValueError, match="diverged"):
            trainer.weights_of(dataset)


@pytest.mark.parametrize("kind", [TransformerRecipe, Recipe])
def test_a_stack_of_even_sentences_learns_what_each_does_on_one_core(kind):
    """Such a stack may have no spare row."""
    recipe = kind(**SIZES | {"initial_sd": 0.02}, learning_rate=0.01, precision="fp32")
    datasets = [dataset_of([6] * 8, seed=1), dataset_of([6] * 5, seed=2)]
    with hardware.computing(1):
        stack = transformer_trainer(recipe, datasets, "cpu")
        list(stack.run())
        for dataset in datasets:
            alone = transformer_trainer(recipe, [dataset], "cpu")
            list(alone.run())
            assert stack.losses_of(dataset) == pytest.approx(alone.losses_of(dataset), abs=1e-5)


@pytest.mark.parametrize("method", ["pll", "holistic", "causal-end"])
def test_scores_are_the_plain_models(method):
    recipe = (TransformerRecipe if method == "causal-end" else Recipe)(**SIZES)
    shape, rng = Shape.of(recipe, PIECES), np.random.default_rng(0)
    flat = torch.tensor(rng.normal(0, 0.3, (1, shape.layout().width)), dtype=torch.float32)
    rows = [rng.integers(5, PIECES, n).tolist() for n in (0, 1, 7, 7, 15, 40)]
    sentences = [Pieces(tuple(ids), tuple(range(len(ids)))) for ids in rows]
    ours, expected = (
        np.concatenate([each for _, each in surprisals(model, sentences, method, Markers())])
        for model in (OneCorePredictor(Model(shape, flat)), RobertaPredictor(Model(shape, flat)))
    )
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("form", ["EXACT", "ROUNDED", "PAIRED"])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 12), st.integers(1, 12))
@example(517, 35, 19)
def test_products_are_numpys_on_the_same_operands(form, rows, inputs, outputs):
    if form == "PAIRED" and "avx512bf16" not in processor.features():
        pytest.skip("this processor multiplies no bf16")
    rng, inputs, outputs = np.random.default_rng(rows), 32 * inputs, 32 * outputs
    sizes = (rows, inputs), (outputs, inputs), (rows, outputs), (1, outputs), (rows, inputs)
    x, weight, dy, bias, plus = (rng.standard_normal(size, np.float32) for size in sizes)
    dtype = torch.float32 if form == "EXACT" else torch.bfloat16
    a, w, d = (torch.tensor(each).to(dtype).double().numpy() for each in (x, weight, dy))
    form, gradient = getattr(processor, form), np.full_like(weight, np.nan)

    squares = linear.weight_gradient(form, dy, x, gradient)
    for ours, expected in [
        (linear.output(form, x, weight, bias), a @ w.T + bias),
        (linear.input_gradient(form, dy, weight, plus), d @ w + plus),
        (linear.input_gradient(form, dy, weight, NOTHING), d @ w),
        (gradient, d.T @ a),
    ]:
        np.testing.assert_allclose(ours, expected, rtol=0, atol=5e-4)
    assert squares == pytest.approx(np.square(d.T @ a).sum(), rel=1e-5)


def test_exp_is_as_exact_as_fp32():
    x = np.linspace(-80, 1, 2001, dtype=np.float32)
    assert [loops.exp(each) for each in x] == pytest.approx(np.exp(x.astype(float)), 2e-7, 0)
    assert loops.exp(np.float32(NEVER)) == 0
    assert np.isnan(loops.exp(np.float32("nan")))


def test_gelu_and_its_slope():
    x = np.linspace(-12, 12, 4001, dtype=np.float32)[None]
    values, slopes, below = x.copy(), np.empty_like(x), stats.norm.cdf(x.astype(float))
    loops.gelu(values, slopes)
    np.testing.assert_allclose(values, x * below, rtol=2e-7, atol=4e-7)
    np.testing.assert_allclose(slopes, below + x * stats.norm.pdf(x), rtol=0, atol=4e-7)
