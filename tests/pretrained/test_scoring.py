"""The one scoring path, against each model's plain forward pass, a sentence at a time."""

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import wuglab
from wuglab.learners.neural.hardware import computing
from wuglab.learners.neural.tokenizer import Pieces
from wuglab.learners.pretrained import scoring, stock
from wuglab.learners.pretrained.files import find_model
from wuglab.learners.pretrained.model import open_model
from wuglab.learners.pretrained.network import trees
from wuglab.learners.pretrained.scoring import Query, Reader

CAUSAL = [*stock.BRANCHING, "bloom", "gpt_neo", "gemma2", "mamba", "causal"]
MASKED = ["bert", "xlm-roberta", "babyberta"]
SENTENCES = ["The dog sleeps.", "The dog sleep.", "The", "A wug blicks the dog.", "The dog sleeps."]
CONTEXT = tuple(range(40, 52))
QUERIES = [
    Query(Pieces(ids, tuple(at // 2 for at in range(len(ids)))), prompt)
    for prompt in ((), (20,), (20, 21))
    for ids in ((20,), (20, 21, 22), (20, 21, 23, 24), (25, 21))
]


@torch.no_grad()
def log_p(module, ids):
    return module(input_ids=torch.tensor([ids])).logits[0].double().log_softmax(1)


def left_to_right(module, before, ids):
    table = log_p(module, [*before, *ids])[len(before) - 1 :]
    return [-table[at, piece].item() for at, piece in enumerate(ids)]


@pytest.mark.parametrize("kind", CAUSAL)
def test_a_causal_model_scores_as_it_would_each_text_alone(tiny, kind, monkeypatch):
    monkeypatch.setitem(scoring.NODES, "cpu", 6)
    monkeypatch.setitem(scoring.LOGITS, "cpu", 1000)
    monkeypatch.setattr(stock, "PADDED_PIECES", 40)
    module = transformers.AutoModelForCausalLM.from_pretrained(tiny(kind))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny(kind))
    start = [tokenizer.bos_token_id]
    for each in wuglab.score(tiny(kind), SENTENCES).scored:
        ids = tokenizer(each.sentence, add_special_tokens=False).input_ids
        assert each.piece_surprisals == pytest.approx(left_to_right(module, start, ids), abs=1e-4)

    saved = open_model(find_model(tiny(kind)))
    with computing(1):
        reader = Reader(saved.load("cpu"), saved.markers, CONTEXT)
        found, likeliest = dict(reader.surprisals(QUERIES, "pll")), reader.likeliest([(20,), (21,)])
    for query in QUERIES:
        expected = left_to_right(module, [*start, *CONTEXT, *query.given], query.pieces.ids)
        assert found[query].tolist() == pytest.approx(expected, abs=1e-4)
    assert likeliest[1][0] == log_p(module, [*start, *CONTEXT, 21])[-1].argmax()


@pytest.mark.parametrize("kind", MASKED)
@pytest.mark.parametrize("method", ["pll", "pll-word", "holistic"])
def test_a_masked_model_scores_as_it_would_each_mask_alone(tiny, kind, method):
    module = transformers.AutoModelForMaskedLM.from_pretrained(tiny(kind))
    saved = open_model(find_model(tiny(kind)))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny(kind))
    start, end, mask = saved.markers
    assert {start, end, mask} <= set(tokenizer.all_special_ids)
    with computing(1):
        reader = Reader(saved.load("cpu"), saved.markers, CONTEXT)
        found = dict(reader.surprisals(QUERIES, method))
    for query in QUERIES[::5]:
        ids, words = query.pieces
        before, expected = [start, *CONTEXT, *query.given], []
        for at, piece in enumerate(ids):
            same = [to for to in range(at, len(ids)) if words[to] == words[at]]
            hidden = {"pll": [at], "pll-word": same, "holistic": []}[method]
            shown = [mask if to in hidden else each for to, each in enumerate(ids)]
            table = log_p(module, [*before, *shown, end])
            expected.append(-table[len(before) + at, piece].item())
        if method == "holistic":
            expected = [-table[0, start].item(), *expected, -table[-1, end].item()]
        assert found[query].tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", ["gpt2", "bloom", "gemma2"])
def test_a_context_is_read_once(tiny, kind, monkeypatch):
    monkeypatch.setitem(scoring.NODES, "cpu", 4)
    saved, read = open_model(find_model(tiny(kind))), []
    network = saved.load("cpu")
    embedding = network.module.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, ids: read.extend(ids[0].flatten().tolist()))
    with computing(1):
        reader = Reader(network, saved.markers, CONTEXT)
        for _ in range(2):
            assert len(list(reader.surprisals(QUERIES, "pll"))) == len(QUERIES)
    assert [read.count(piece) for piece in CONTEXT[:-1]] == [1] * 11


def test_large_logits_lose_no_precision(tiny, tmp_path):
    module = transformers.AutoModelForCausalLM.from_pretrained(tiny("gpt_neox"))
    module.base_model.final_layer_norm.bias.data += 1
    module.get_output_embeddings().weight.data += 4096
    module.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("gpt_neox"))
    tokenizer.save_pretrained(tmp_path)
    asked = [tokenizer.bos_token_id], tokenizer(SENTENCES[3]).input_ids
    plain, exact = left_to_right(module, *asked), left_to_right(module.double(), *asked)
    assert plain != pytest.approx(exact, abs=1e-3)
    (ours,) = wuglab.score(tmp_path, SENTENCES[3:4]).scored
    assert ours.piece_surprisals == pytest.approx(exact, abs=1e-4)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6).map(tuple)), st.integers(1, 9))
def test_each_node_of_a_tree_sees_just_its_own_beginning(sequences, size):
    rebuilt = []
    for tree in trees(sequences, size):
        visible = tree.hidden_from(2, torch.device("cpu")) == 0
        assert len(tree.ids) <= max(2 * size, 6)
        assert visible[:, :2].all()
        for path in tree.paths:
            rebuilt.append(tuple(tree.ids[node] for node in path))
            for depth, node in enumerate(path):
                assert tree.depths[node] == depth
                assert visible[node, 2:].nonzero().flatten().tolist() == path[: depth + 1]
    assert rebuilt == sequences


@pytest.mark.parametrize("kind", ["gpt2", "bert", "xlm-roberta"])
def test_words_and_means(tiny, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny(kind))
    sums = wuglab.score(tiny(kind), SENTENCES)
    for word in sums.words.itertuples():
        assert word.pieces == len(tokenizer.tokenize(" " * (word.position > 1) + word.word))
    means = wuglab.score(tiny(kind), SENTENCES, average=True).sentences.surprisal
    assert list(means * sums.sentences.pieces) == pytest.approx(list(sums.sentences.surprisal))
