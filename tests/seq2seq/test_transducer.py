"""The transducer's probabilities, against a sum over every sequence of edits."""

import math
from functools import cache
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wuglab import Word
from wuglab.learners.seq2seq.coding import END, START, Alphabet
from wuglab.learners.seq2seq.network import COPY, DELETE, INSERT, REPEAT, NeuralTransducer
from wuglab.learners.seq2seq.search import likeliest_forms

ALPHABET = Alphabet([Word(("a",), ("b",), "PL"), Word(("a",), ("b",), "SG")])


@cache
def untrained(seed):
    torch.manual_seed(seed)
    model = NeuralTransducer(ALPHABET.size, ALPHABET.features, 4, 6, dropout=0.5).eval()
    with torch.no_grad():
        model.to_edits.weight *= 4
        model.to_edits.bias[[COPY, DELETE]] += 3
        model.after_inserting.weight.normal_(std=0.5)
        model.after_inserting.bias[[COPY, DELETE]] += 3
    return model.requires_grad_(False)


def by_every_path(model, word):
    coded = ALPHABET.encode([word])
    stem, form = coded.stems[0].tolist(), coded.forms[0].tolist()
    last, stems = torch.tensor([[START, *form[:-1]]]), model.encode(coded)
    chances = model.edits(stems, model.decode(stems, last)[0], last)[0].double().exp()

    def rest(turn, place, inserted=0):
        here, wanted, total = chances[turn, place, inserted], form[turn], 0.0
        if stem[place] == wanted:
            total += here[COPY] * (1 if wanted == END else rest(turn + 1, place + 1))
        if stem[place] != END:
            total += here[DELETE] * rest(turn, place + 1)
        if wanted != END and wanted < ALPHABET.size:
            total += here[INSERT + wanted] * rest(turn + 1, place, 1)
        if turn and wanted == form[turn - 1]:
            total += here[REPEAT] * rest(turn + 1, place, 1)
        return float(total)

    return rest(0, 0)


def chances(model, words):
    return model.log_probabilities(ALPHABET.encode(words)).exp().tolist()


texts = st.text("abxy", max_size=3).map(tuple)
words = st.builds(Word, texts.filter(len), texts, st.sampled_from(["PL", "SG", ""]))


@given(st.integers(0, 2), st.lists(words, min_size=1, max_size=4))
def test_a_forms_probability_sums_its_edits_whatever_the_batch(seed, batch):
    model = untrained(seed)
    expected = [by_every_path(model, word) for word in batch]
    assert chances(model, batch) == pytest.approx(expected, rel=1e-4, abs=1e-12)


@pytest.mark.parametrize("stem", ["a", "xb"])
def test_the_probabilities_of_all_forms_sum_to_one(stem):
    """`z` stands for every unheard segment that the stem lacks."""
    letters = sorted({*"abz", *stem})
    forms = [form for length in range(7) for form in product(letters, repeat=length)]
    total = sum(chances(untrained(0), [Word(tuple(stem), form, "PL") for form in forms]))
    assert 0.999 < total <= 1 + 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_the_likeliest_forms_with_their_probabilities(seed):
    model, stems = untrained(seed), [("a", "x"), ("b",), ("x", "a", "x")]
    found = likeliest_forms(model, ALPHABET.encode([Word(s, None, "PL") for s in stems]), 60, 3)
    for stem, proposed in zip(stems, found, strict=True):
        letters = sorted({*"ab", *stem})
        forms = [f for length in range(len(stem) + 4) for f in product(letters, repeat=length)]
        exact = dict(zip(forms, chances(model, [Word(stem, f, "PL") for f in forms]), strict=True))
        decoded = [ALPHABET.decode(numbers, stem) for _, numbers in proposed]
        assert decoded[:5] == sorted(exact, key=exact.get, reverse=True)[:5]
        assert [math.exp(s) for s, _ in proposed] == pytest.approx(
            [exact[f] for f in decoded], 1e-4
        )
