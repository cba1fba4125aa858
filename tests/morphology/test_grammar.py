"""The printed grammar, on invented languages whose grammars are known."""

import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wuglab
from wuglab import Lexicon, Word
from wuglab.learners.morphology.grammar.grammar import Grammar
from wuglab.learners.morphology.training_data import TrainingData

SLOTS = [
    {"SG": "", "PL": "lAr"},
    {"NONE": "", "PSS": "mAz"},
    {"NOM": "", "LOC": "dA", "ABL": "sAn"},
]


def stems(count, vowels="aeou", seed=0):
    rng, found = random.Random(seed), {}
    while len(found) < count:
        found["".join(rng.choice("ptkbgnrv") + rng.choice(vowels) for _ in range(2))] = None
    return list(found)


def harmonic(stem, cell, neutral=""):
    last = next((s for s in reversed(stem) if s in "aeoui" and s not in neutral), "e")
    return stem + "".join(map(dict.get, SLOTS, cell)).replace("A", "a" if last in "aou" else "e")


def agglutinating(vowels, neutral=""):
    cells = list(product(*SLOTS)) * 12
    words = zip(stems(len(cells), vowels), cells, strict=True)
    return [(stem, harmonic(stem, cell, neutral), ";".join(cell)) for stem, cell in words]


def test_each_affix_is_stated_once_for_its_feature_and_harmony_once():
    result = wuglab.inflect(agglutinating("aeou"), [("zibe", "", "PL;PSS;ABL")])
    harmony, *rules = result.rules["rule"]
    assert harmony == "A → e after e; a elsewhere, on the tier of vowels"
    assert {rule for rule in rules if rule[0] == "+"} == {
        *("+lAr / ___, PL", "+mAz / ___, PSS", "+dA / ___, LOC", "+sAn / ___, ABL")
    }
    assert result.exception_records == []
    assert result.predictions["derivation"][0] == (
        "zibe → zibelAr → zibelArmAz → zibelArmAzsAn → zibelermezsen"
    )


def test_a_neutral_vowel_is_left_off_the_tier():
    harmony = wuglab.inflect(agglutinating("aeoi", neutral="i")).rules["rule"][0]
    assert harmony.endswith("on the tier of vowels other than i")


def test_a_change_of_the_stem_is_one_rule_whatever_the_cell_and_one_words_is_an_exception():
    ends = {"ME": "o", "YOU": "as", "THEY": "an"}
    roots = [stem[:3] + "e" + end for stem, end in zip(stems(60), "ltnrs" * 12, strict=True)]
    rows = [
        (root, (root[:3] + "i" + root[3:] if n < 15 else root) + end, tag)
        for n, (root, (tag, end)) in enumerate(zip(roots, list(ends.items()) * 20, strict=True))
    ]
    result = wuglab.inflect([*rows, ("ir", "voy", "ME")])
    changes = result.rules.query("kind == 'stem'")
    assert [rule.partition(" /")[0] for rule in changes["rule"]] == ["e → ie"]
    assert list(changes["count"]) == [15]
    assert {"+o / ___, ME", "+as / ___, YOU", "+an / ___, THEY"} <= set(result.rules["rule"])
    assert list(result.exceptions["examples"]) == ["ir → voy"]


def test_variants_of_an_affix_are_told_apart_by_what_they_follow():
    rows = [(s, s + "m", "PSS") for s in stems(30)] + [
        (s + "t", s + "tim", "PSS") for s in stems(30)
    ]
    rows += [(s, s + "lo", "PL") for s in stems(30)]
    rules = set(wuglab.inflect(rows).rules["rule"])
    assert {"+m / ___, PSS, after a vowel", "+im / ___, PSS, after a consonant"} <= rules


WAYS = ["{}ka", "{}po", "{}", "mi{}", "{0}{0}", "u{}t", "{1}o", "{1}um{2}"]
WORDS = st.builds(
    lambda stem, way, tag: Word(tuple(stem), tuple(way.format(stem, stem[:-1], stem[-1])), tag),
    st.text("abit", min_size=2, max_size=5),
    st.sampled_from(WAYS),
    st.sampled_from(["N;F", "N;M", "V"]),
)


@given(st.lists(WORDS, min_size=1, max_size=40, unique=True))
def test_every_training_word_has_a_derivation_that_ends_in_its_form(words):
    training = TrainingData(Lexicon(words))
    grammar = Grammar(training)
    described = grammar.describe()
    printed = {row["rule"] for row in described["rules"]}
    exceptions = tuple(f"as in {row['examples'][0]})" for row in described["exceptions"])
    names = {each.name for own in grammar.alternations.values() for each in own}
    for word, rules in zip(training.words, grammar.applicable(training.words), strict=True):
        derivation = grammar.parser(word, rules).derive(word.form)
        assert derivation, word
        for name in map(grammar.name, derivation.rules):
            assert name in printed or name.endswith(exceptions)
        *_, last = derivation.stages(word.stem)
        assert all(s == t or s in names for s, t in zip(last, word.form, strict=True))


@pytest.mark.parametrize("size", [300, 2401])
def test_an_alternation_is_counted_over_every_word_of_a_long_list(size):
    """The search for it reads only a sample of a list of 2,000 words or more."""
    every = ["".join(parts) for parts in product("ptkmnslr", "aeiu", "ptkmnslr", "aeiu", "ptk")]
    chosen = random.Random(0).sample(every, size)
    words = [Word(tuple(s), tuple(s + ("len" if s[3] in "ei" else "lan"))) for s in chosen]
    rules = Grammar(TrainingData(Lexicon(words))).describe()["rules"]
    counts = [(rule["count"], rule["scope"]) for rule in rules if rule["kind"] == "alternation"]
    assert counts == [(size, size)]
