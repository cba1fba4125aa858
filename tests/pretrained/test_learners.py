"""The pretrained scorer and inflector, alone and in sweeps."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import pytest
import safetensors.torch
import torch
import transformers
from experiments import write_toml

import wuglab
from wuglab import InputError
from wuglab.core.records import Item, Lexicon, Training, Word
from wuglab.learners.pretrained.inflector import OWN_FORM, PretrainedInflector
from wuglab.learners.pretrained.scorer import Pretrained

ITEMS = [Item(tuple(text.split())) for text in ("le di le", "wi je wi", "ji li ji")]
TESTS = [Item(tuple(text.split())) for text in ("ba po ba", "ba po po")]
TRAINING = Training(ITEMS, (), frequencies=[2, 1, 1], repetitions=2, order=[0, 2, 0, 1])
DESIGN = {
    "words": {"heard": ["le", "wi", "ji"], "novel": ["ba", "ko"]},
    "train": {"slots": {"A": "heard", "B": "heard"}, "rule": "A B A"},
    "test": {"slots": {"A": "novel", "B": "novel"}, "rule": "A B A", "foil": "A B B"},
}
STEMS = {
    "words": DESIGN["words"],
    "train": {"slots": {"N": "heard"}, "rule": ["N -> N ka", "N -> N po"]},
    "test": {"slots": {"N": "novel"}, "rule": "N -> N ka"},
}


def fitted(learner, data):
    learner.fit(data)
    return learner


@cache
def stock(folder):
    autos = transformers.AutoModelForCausalLM, transformers.AutoTokenizer
    return [auto.from_pretrained(folder) for auto in autos]


def log_p(folder, text):
    module, tokenizer = stock(folder)
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text).input_ids]])
    return -module(ids, labels=ids).loss.item() * (ids.numel() - 1)


def run(experiment, out):
    with ThreadPoolExecutor(1) as here:
        return wuglab.run(experiment, out, executor=here)


@pytest.mark.parametrize(
    ("learner", "kind", "exposure"),
    [
        (Pretrained, "gpt2", "context"),
        (Pretrained, "bert", "training"),
        (PretrainedInflector, "causal", "training"),
    ],
)
def test_every_promise_is_kept(tiny, learner, kind, exposure):
    assert wuglab.check_learner(learner, model=tiny(kind), exposure=exposure)


@pytest.mark.parametrize(("delimiter", "end"), [(None, "\n"), (". ", "."), ("", "")])
def test_a_score_is_that_of_the_written_out_exposure_and_item(tiny, delimiter, end):
    plain = partial(log_p, tiny("gpt2"))
    heard = f" le di le{end} ji li ji{end} le di le{end} wi je wi{end}" * 2
    texts = [f" ba po ba{end}", f" ba po po{end}"]
    learner = fitted(Pretrained(model=tiny("gpt2"), delimiter=delimiter), TRAINING)
    expected = [plain(heard + text) - plain(heard) for text in texts]
    assert learner.score(TESTS) == pytest.approx(expected, abs=1e-3)
    assert learner.unexposed().score(TESTS) == pytest.approx(list(map(plain, texts)), abs=1e-3)


def test_each_seed_hears_every_token_in_an_order_of_its_own(tiny):
    trainings = [replace(TRAINING, order=None, seed=seed) for seed in (1, 2)]
    one, other, set_order = (
        fitted(Pretrained(model=tiny("causal")), each)._fitted.reader.context
        for each in (*trainings, TRAINING)
    )
    assert one != other
    assert sorted(one) == sorted(other) == sorted(set_order)


@pytest.mark.parametrize("kind", ["llama", "causal"])
def test_further_training_is_adamw_on_the_items_and_leaves_the_saved_model(tiny, kind, tmp_path):
    folder = shutil.copytree(tiny(kind), tmp_path / kind)
    config = folder / "config.json"
    config.write_text(config.read_text().replace('dropout_prob": 0.1', 'dropout_prob": 0.0'))
    module = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def surprisal(items):
        total, count = 0, 0
        for text in (" ".join(item.symbols) for item in items):
            own = f"{text}</s>" if kind == "causal" else f"<|endoftext|> {text}\n"
            ids = tokenizer(own, return_tensors="pt").input_ids
            logits = module(input_ids=ids[:, :-1]).logits[0]
            total += torch.nn.functional.cross_entropy(logits, ids[0, 1:], reduction="sum")
            count += len(logits)
        return total, count

    prior = [-surprisal([item])[0].item() for item in TESTS]
    optimizer = torch.optim.AdamW(module.parameters(), 0.01, weight_decay=0)
    for _ in range(TRAINING.repetitions):
        optimizer.zero_grad()
        torch.div(*surprisal(TRAINING.tokens())).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1)
        optimizer.step()
    settings = {"exposure": "training", "learning_rate": 0.01, "schedule": "constant"}
    learner = fitted(Pretrained(model=folder, **settings), TRAINING)
    expected = [-surprisal([item])[0].item() for item in TESTS]
    assert learner.score(TESTS) == pytest.approx(expected, abs=5e-3)
    assert learner.unexposed().score(TESTS) == pytest.approx(prior, abs=1e-3)
    assert prior != pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "babyberta"])
def test_a_masked_model_starts_from_its_plain_score_and_learns_what_it_hears(tiny, kind):
    learner = Pretrained(model=tiny(kind), exposure="training", learning_rate=0.01)
    learner.fit(replace(TRAINING, repetitions=25))
    texts = [" ".join(item.symbols) for item in ITEMS]
    plain = -wuglab.score(tiny(kind), texts, method="pll-word").sentences.surprisal
    assert learner.unexposed().score(ITEMS) == pytest.approx(list(plain), abs=1e-4)
    assert sum(learner.score(ITEMS)) > 0.7 * plain.sum()


def test_an_inflector_offers_heard_changes_and_a_form_of_its_own(tiny):
    words = [Word((first, "b"), ("x", "y", "z"), frequency=15) for first in "adfghj"]
    words.append(Word(("o",), ("o", "s")))
    settings = {"exposure": "training", "learning_rate": 0.03, "batch_size": 2}
    learner = fitted(PretrainedInflector(model=tiny("gpt2"), free=True, **settings), Lexicon(words))
    (exposed,), (prior,) = (it.inflect([Word(("c", "b"))]) for it in (learner, learner.unexposed()))
    assert exposed[0][::2] == (("x", "y", "z"), OWN_FORM)
    assert {g.form for g in exposed[1:]} == {g.form for g in prior} == {("c", "b"), ("c", "b", "s")}
    rated = learner.rate([Word(("c", "b"), guess.form) for guess in exposed])
    assert rated == pytest.approx([guess.score for guess in exposed], rel=1e-3)
    assert math.fsum(rated) <= 1


@pytest.mark.parametrize(("spaced", "gap"), [(False, ""), (True, " ")])
def test_a_form_is_scored_after_the_written_out_words_and_prompt(tiny, spaced, gap):
    lexicon = Lexicon([Word(("w", "u"), ("w", "u", "s"), "PL", frequency=4)], repetitions=2)
    learner = fitted(PretrainedInflector(model=tiny("gpt2"), spaced=spaced), lexicon)
    ((guess,),) = learner.inflect([Word(("d", "a"), None, "PL")])
    before = " w_u PL -> w_u_s\n" * 4 + " d_a PL ->"
    whole, given = (log_p(tiny("gpt2"), t.replace("_", gap)) for t in (before + " d_a_s\n", before))
    assert guess.form == ("d", "a", "s")
    assert math.log(guess.score) == pytest.approx(whole - given, abs=1e-3)


@pytest.mark.parametrize(
    ("items", "message"),
    [(["le ʃa"], "no piece for 'ʃ'"), (["le di", "LE di"], "cannot tell 'le di' from 'LE di'")],
)
def test_items_that_a_tokenizer_would_blur_are_refused(tiny, items, message):
    with pytest.raises(InputError, match=message):
        Pretrained(model=tiny("bert")).check(TRAINING, [Item(tuple(t.split())) for t in items])


@pytest.mark.parametrize("design", [DESIGN, STEMS], ids=["strings", "stems"])
def test_an_exposure_that_is_too_long_is_refused_before_any_work(tiny, tmp_path, design):
    learners = {"pretrained": {"model": str(tiny("causal"))}}
    with pytest.raises(InputError, match=r"exposure is [\d,]+ pieces long.*holds 400.*never cut"):
        run(design | {"sweep": {"repetitions": [1, 50]}, "learners": learners}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_test_item_has_to_fit_after_the_exposure(tiny):
    learner = fitted(Pretrained(model=tiny("gpt2")), TRAINING)
    room = 400 - 1 - learner.describe()["context_pieces"]
    fits, too_long = (Item(("#" * (length - 2),)) for length in (room, room + 1))
    assert learner.pieces([fits]) == [room]
    assert learner.score([fits])[0] < 0
    with pytest.raises(InputError, match="never cut"):
        learner.score([too_long])


@pytest.mark.parametrize("design", [DESIGN, STEMS], ids=["strings", "stems"])
def test_a_result_stands_beside_that_with_no_exposure(tiny, tmp_path, design, request):
    if design is STEMS:
        request.getfixturevalue("no_figures")
    table = {"model": str(tiny("causal")), "exposure": ["none", "context", "training"]}
    sweep = run(design | {"learners": {"pretrained": table}}, tmp_path)
    rows = sweep.results.set_index("exposure")
    assert set(rows.unexposed_luce) == {rows.luce["none"]}
    assert rows.luce.nunique() == 3
    assert "unexposed_luce" in sweep.items()
    if design is DESIGN:
        page = (tmp_path / "report.html").read_text("utf-8")
        assert "With and without exposure" in page
        assert "With no exposure, P(rule) is" in page
        assert "with nothing heard" in page
        assert "never learned to use such a context" in page


def test_a_changed_model_reuses_no_fit(tiny, tmp_path, monkeypatch, no_figures):
    folder = shutil.copytree(tiny("causal"), tmp_path / "model")
    file = write_toml(
        tmp_path / "e.toml", DESIGN | {"learners": {"pretrained": {"model": "model"}}}
    )
    first = run(file, tmp_path / "out")
    (folder / "config.json").touch()
    assert (first.ran, run(file, tmp_path / "out").ran) == (1, 0)
    weights = safetensors.torch.load((folder / "model.safetensors").read_bytes())
    weights["lm_head.dense.bias"] += torch.arange(16)
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    second = run(file, tmp_path / "out")
    assert second.ran == 1
    assert second.results.luce[0] != first.results.luce[0]

    named = DESIGN | {"learners": {"pretrained": {"model": "someone/model"}}}
    for commit, ran in (("aaaa", 1), ("aaaa", 0), ("bbbb", 1)):
        snapshot = shutil.copytree(folder, tmp_path / commit, dirs_exist_ok=True)
        monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, at=snapshot, **__: at)
        assert run(named, tmp_path / "hub").ran == ran


def test_compare_enters_the_prior_as_a_learner_that_needs_no_seeds(tiny):
    heard = {"item": [" ".join(item.symbols) for item in ITEMS]}
    rule, foil = "ba po ba", "ba po po"
    answers = [{"participant": n, "rule": rule, "foil": foil, "answer": rule} for n in range(6)]
    learners = {"pretrained": {"model": str(tiny("gpt2"))}}
    result = wuglab.compare(answers, heard, learners, jobs=1)
    assert set(result.table.learner) == {"pretrained", "pretrained (unexposed)"}
    assert any(note.startswith("One seed of pretrained was") for note in result.notes)

    predictions = result._groups[0].predictions.items()
    leads = {name: each.evidence[0, 0] - each.evidence[0, 1] for name, each in predictions}
    prior = leads["pretrained (unexposed)"]
    first, second = fitted(Pretrained(**learners["pretrained"]), TRAINING).unexposed().score(TESTS)
    assert prior == pytest.approx(first - second, abs=1e-4)
    assert abs(leads["pretrained"] - prior) > 1e-3
