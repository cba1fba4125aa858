"""Streams, variation within a type, features, and languages."""

import json
import re
from collections import Counter
from itertools import combinations, pairwise
from random import Random

import pytest
from designs import every, loaded, made, pairs, text, trained
from experiments import experiment
from hypothesis import given
from hypothesis import strategies as st

import wuglab
from wuglab.core.apportion import apportion
from wuglab.core.errors import InputError
from wuglab.design.tokens import stream_order
from wuglab.io.readers.charts import read_symbol_chart

SAFFRAN = """
test = { foil = { kind = "part-word" } }
[train]
rule = ["a b c", "d e f", "g h i", "j k l"]
stream = { items = 180, per_line = 4 }
"""
VARIATION = """
words = { nouns = { invented = 6 } }
test = { slots = { N = "nouns" }, rule = "N ka", foil = "N po", familiar = true }
sweep = { exception_rate = 0.3 }
[train]
slots = { N = "nouns" }
rule = "N ka"
exception = "N po"
exceptions_in = "tokens"
frequencies = 10
"""
OF_STEMS = {
    "train": {"rule": "N -> N ka", "exception": "N -> N po"},
    "test": {"rule": "N -> N ka", "foil": None},
}
TONES = """
words = { tones = { features = { tone = [1, 2, 3, 4, 5] } } }
features = { tone = ["c", "d", "e", "f", "g", "h"] }
[train]
slots = { A = "tones", B = "tones", C = "tones" }
rule = "A B C"
where = "A.tone < B.tone < C.tone"
"""
LANGUAGES = """
words = { heard = ["a", "b", "c"], last = ["x", "y"] }
train = { slots = { A = "heard", B = "last" }, rule = "A A B" }
test = { new = { rule = "q q r", foil = "q r q" } }
sweep = { seeds = 2 }
learners = { ngram = {} }
people = [{ group = "infants", where = { language = "narrow" }, learned = false }]
[languages.broad]
[languages.narrow]
train.rule = "A A z"
test.new.foil = "q r r"
test.fixed = { rule = "q q z", foil = "q z q" }
sweep.types = 2
"""


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.integers(0, 99))
def test_a_stream_has_every_token_and_no_type_twice_running(counts, seed):
    if 2 * max(counts) > sum(counts) + 1:
        with pytest.raises(InputError, match="would have to follow itself"):
            stream_order(counts, Random(seed))
        return
    order = stream_order(counts, Random(seed))
    assert Counter(order) == dict(enumerate(counts))
    assert all(first != second for first, second in pairwise(order))


@given(st.integers(0, 200), st.lists(st.integers(1, 50), min_size=1, max_size=8))
def test_shares_add_up_and_are_within_one_of_exact(total, weights):
    shares = apportion(total, weights)
    assert sum(shares) == total
    assert all(abs(n - total * w / sum(weights)) < 1 for n, w in zip(shares, weights, strict=True))


@pytest.mark.parametrize(
    ("per_line", "lengths"), [(4, [12] * 45), (None, [540]), (100, [300, 240])]
)
def test_learners_get_the_lines_of_a_stream_in_order(per_line, lengths):
    stream = {"items": 180} | ({"per_line": per_line} if per_line else {})
    training = made(SAFFRAN, train={"stream": stream}).training
    lines = list(map(text, training.tokens()))
    assert list(map(len, lines)) == lengths
    assert Counter(lines) == dict(zip(map(text, training.items), training.counts(), strict=True))
    words = re.findall("...", "".join(lines))
    assert Counter(words) == dict.fromkeys(["abc", "def", "ghi", "jkl"], 45)
    assert len(set(pairwise(words))) == 12
    assert all(a != b for a, b in pairwise(words))


def test_part_words_span_a_boundary_of_the_stream():
    stimuli = made(SAFFRAN, train={"stream": {"items": 8, "per_line": 2}})
    heard = {line[at : at + 3] for line in trained(stimuli) for at in (1, 2)}
    assert {foil for _, foil in pairs(stimuli)} == heard
    assert {word for word, _ in pairs(stimuli)[:4]} == {"abc", "def", "ghi", "jkl"}


def test_words_that_are_heard_apart_still_have_part_words():
    stimuli = made(SAFFRAN, train={"rule": ["a b", "c d e"], "stream": {"items": 8, "per_line": 1}})
    foils = {("ab", "bc"), ("ab", "ea"), ("cde", "bcd"), ("cde", "dea")}
    assert set(pairs(stimuli)) == foils


def test_a_non_word_has_no_neighbours_of_the_stream():
    stimuli = made(SAFFRAN, test={"foil": {"kind": "non-word"}, "pairs": 40})
    heard = " ".join(trained(stimuli))
    assert all(foil[:2] not in heard and foil[1:] not in heard for _, foil in pairs(stimuli))


def test_a_streams_words_and_part_words_may_be_listed():
    stimuli = made(SAFFRAN, test={"rule": ["a b c", "d e f"], "foil": "c d e"})
    assert pairs(stimuli) == [("abc", "cde"), ("def", "cde")]


def test_a_sweep_over_lexicons_that_share_no_syllable():
    tables = {
        "words": {"syllables": {"invented": 27, "style": "syllables"}},
        "train": {
            "slots": dict.fromkeys("ABCD", "syllables"),
            "rule": ["A B", "A B C", "A B C D"],
            "disjoint": True,
            "stream": {"items": [48, 90], "per_line": [1, 6]},
        },
        "sweep": {"types": [3, 9]},
    }
    swept = loaded(SAFFRAN, **tables)
    assert swept.axes == ["per_line", "stream_items"]
    assert len(swept.data_sets) == 8
    for data, stimuli in zip(swept.data_sets, every(SAFFRAN, **tables), strict=True):
        syllables = [syllable for word in stimuli.words for syllable in word.symbols]
        assert len(set(syllables)) == len(syllables) == 3 * data.types
        columns = swept.columns(data, 1)
        assert len(stimuli.training.order) == columns["stream_items"] / columns["per_line"]
        assert all(len(rule.symbols) == len(foil.symbols) for rule, foil in stimuli.tests["test"])


def test_every_string_takes_both_templates():
    none, some = every(VARIATION, sweep={"exception_rate": [0, 0.3]})
    tokens = Counter((*item.symbols, item.template) for item in some.training.tokens())
    nouns = [item.symbols[0] for item in none.training.items]
    assert none.training.frequencies == [10] * 6
    assert tokens == {(n, "ka", "rule"): 7 for n in nouns} | {
        (n, "po", "exception"): 3 for n in nouns
    }
    assert pairs(none) == pairs(some)
    assert len(pairs(some)) == 6


def test_every_stem_takes_both_forms():
    words = made(VARIATION, **OF_STEMS).lexicon.words
    stems = {word.stem for word in words}
    expected = [((*s, "k", "a"), 7) for s in stems] + [((*s, "p", "o"), 3) for s in stems]
    assert len(stems) == 6
    assert sorted((w.form, w.frequency) for w in words) == sorted(expected)


def test_several_exceptions_share_the_tokens_that_are_left():
    stimuli = made(VARIATION, train={"exception": ["N po", "N li"]})
    tokens = stimuli.training.tokens()
    assert Counter(item.symbols[1] for item in tokens) == {"ka": 42, "po": 9, "li": 9}
    assert set(Counter(item.symbols for item in tokens).values()) == {7, 2, 1}


def test_a_type_whose_exception_would_follow_the_rule_is_not_drawn():
    train = {"slots": dict.fromkeys("AB", "nouns"), "rule": "A B A", "exception": "A B B"}
    test = {"slots": None, "rule": "yes", "foil": "no"}
    items = made(VARIATION, train=train | {"distinct": False}, test=test).training.items
    assert Counter(item.template for item in items) == {"rule": 30, "exception": 30}


def test_new_items_avoid_the_variants_too():
    test = {"familiar": False, "rule": "N po", "foil": "po N"}
    stimuli = made(VARIATION, test=test, sweep={"types": 4})
    assert len(pairs(stimuli)) == 2
    assert not {rule for rule, _ in pairs(stimuli)} & {*trained(stimuli)}


def test_results_give_the_share_of_tokens(tmp_path):
    rates = {"exception_rate": [0.1, 0.25]}
    source = loaded(VARIATION, sweep=rates, learners={"match-tokens": {}}).text
    table = wuglab.run(json.loads(source), tmp_path / "out").results
    assert table["exception_rate"].tolist() == [0.1, 0.25]
    assert table["exceptions"].tolist() == [6, 15]
    assert set(table["exceptions_in"]) == {"tokens"}
    assert table["luce"].tolist() == pytest.approx([0.9, 0.75])
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "Exceptions in tokens" in page
    assert "ln N" not in page


def test_a_total_of_tokens_is_shared_among_the_types():
    sweep = {"types": [6, 8], "exceptions": 0}
    even = every(experiment(sweep=sweep), train={"tokens": 24})
    assert [each.training.frequencies for each in even] == [[4] * 6, [3] * 8]
    skewed = made(experiment(sweep=sweep), train={"tokens": 12, "zipf": 3})
    assert skewed.training.frequencies == [5, 1, 1, 1, 1, 1, 1, 1]


def test_rule_and_exceptions_may_take_the_ranks_in_turn():
    train = {"zipf": 1, "most_frequent": "alternate"}
    both = every(experiment(sweep={"types": 7, "exceptions": 2, "seeds": 2}), train=train)
    kinds = ["".join(item.template[0] for item in each.training.items) for each in both]
    assert kinds == ["rererrr", "ererrrr"]


def test_rising_tones_with_falling_foils():
    rising = set(map("".join, combinations("cdefg", 3)))
    assert set(trained(made(TONES))) == rising
    test = {"slots": dict.fromkeys("ABC", "tones"), "rule": "A B C", "foil": "C B A"}
    test["where"] = ["B.tone > A.tone", "B.tone < C.tone"]
    stimuli = made(TONES, test=test, sweep={"types": 6})
    assert set(pairs(stimuli)) == {(each, each[::-1]) for each in rising - set(trained(stimuli))}
    assert stimuli.training.ordered == ("tone",)
    assert stimuli.training.features == {s: {"tone": n} for n, s in enumerate("cdefg", 1)}


def test_a_natural_class_and_harmony_from_the_ipa():
    stimuli = made("""
        features = { chart = "ipa" }
        [words]
        onsets.words = ["p", "b", "d", "z", "m"]
        onsets.features = { voi = "+", son = "-" }
        onsets.without = ["z"]
        vowels = ["i", "e", "u", "o"]
        [train]
        slots = { C = "onsets", V = "vowels", W = "vowels" }
        rule = "C V sh W"
        where = ["V.back == W.back", "+ == V.hi"]
    """)
    assert set(trained(stimuli)) == {"bishe", "dishe", "busho", "dusho"}
    assert stimuli.training.features["b"]["voi"] == 1
    assert "sh" not in stimuli.training.features


def test_a_chart_may_hold_words_and_reaches_inflectors(tmp_path):
    (tmp_path / "chart.csv").write_text(
        "symbol,place,f0\nb,lip,100\nd,tooth,\nm,lip,220\n", "utf-8"
    )
    tables = {
        "features": {"chart": str(tmp_path / "chart.csv"), "ordered": ["f0"]},
        "words": {"lips": {"features": {"place": "lip"}}},
        "train": {"slots": {"C": "lips"}, "rule": "C d"},
    }
    assert made(tables).training.features == {
        "b": {"place": "lip", "f0": 100},
        "m": {"place": "lip", "f0": 220},
        "d": {"place": "tooth"},
    }
    stems = made(tables, train={"rule": "C a -> C a d"}, test={"rule": "o -> o d", "foil": None})
    assert stems.lexicon.features["d"] == {"syl": -1, "place=lip": -1, "place=tooth": 1}


@pytest.mark.parametrize(
    ("rows", "message"),
    [("b,lip\np,Lip", "line 3: place is 'Lip', but 'lip' above"), ("b,1\np,2\nt,x", "line 4")],
)
def test_a_chart_whose_column_is_not_of_one_kind_is_refused(tmp_path, rows, message):
    (tmp_path / "chart.csv").write_text(f"symbol,place\n{rows}\n", "utf-8")
    with pytest.raises(InputError, match=message):
        loaded(TONES, features={"chart": str(tmp_path / "chart.csv")})


def test_features_are_part_of_the_design():
    other = {"tone": ["d", "c", "e", "f", "g", "h"]}
    changes = [{}, {"features": other}, {"train": {"where": "A.tone < B.tone"}}]
    assert len({loaded(TONES, **each).design.digest for each in changes}) == 3


def test_languages_change_some_keys_and_keep_the_rest(tmp_path):
    swept = loaded(LANGUAGES)
    assert swept.notes == []
    assert swept.tests == ["new", "fixed"]
    broad, _, narrow, _ = every(LANGUAGES)
    assert len(trained(broad)) == 6
    assert [each[2] for each in trained(narrow)] == ["z", "z"]
    assert pairs(broad, "new") == [("qqr", "qrq")]
    assert pairs(narrow, "new") == [("qqr", "qrr")]
    table = wuglab.run(json.loads(swept.text), tmp_path / "out").results
    rows = Counter(zip(table["language"], table["test"], table["types"], strict=True))
    assert rows == {("broad", "new", 6): 2, ("narrow", "new", 2): 2, ("narrow", "fixed", 2): 2}


@pytest.mark.parametrize(
    ("source", "tables", "message"),
    [
        (SAFFRAN, {"train": {"rule": "a b"}}, "would have to follow itself"),
        (SAFFRAN, {"train": {"stream": {"items": 3}}}, "stream.items is 3, too few"),
        (SAFFRAN, {"train": {"stream": {"item": 3}}}, "Did you mean 'items'"),
        (SAFFRAN, {"train": {"stream": None}, "test": {"familiar": True}}, "needs train.stream"),
        (SAFFRAN, {"train": {"exception": "x y"}}, "give stream or exception, not both"),
        (
            SAFFRAN,
            {
                "words": {"s": {"invented": 71, "style": "syllables"}},
                "train": {"slots": {"A": "s"}, "rule": "A b"},
            },
            "there are only 70",
        ),
        (VARIATION, {"train": {"frequencies": None}}, "needs several tokens of each type"),
        (VARIATION, {"train": {"frequencies": 0}}, "0 should be a whole number"),
        (VARIATION, {"train": {"exception": None}}, "needs train.exception"),
        (VARIATION, {"train": {"exception": "N ka"}}, "an exception that breaks the rule"),
        (VARIATION, {"train": {"rule": "N -> N ka", "exception": "N a -> N"}}, "have the stem of"),
        (VARIATION, {"sweep": {"exception_rate": None, "exceptions": 61}}, "tokens is only 60"),
        (TONES, {"train": {"where": "A.tune < B.tune"}}, "Did you mean 'tone'"),
        (TONES, {"train": {"where": "A.tone < D.tone"}}, "'D' is no slot"),
        (TONES, {"train": {"where": "A.tone and B.tone"}}, "should be like"),
        (TONES, {"words": {"tones": ["c", "d", "x"]}}, "may hold 'x', which has no tone"),
        (TONES, {"features": {"tone": {"c": 1, "d": 2, "e": 3, "f": 4, "g": 5}}}, "needs an order"),
        (TONES, {"features": {"tone": ["c", "d", "c"]}}, "gives 'c' two values"),
        (TONES, {"words": {"tones": {"features": {"tone": "high"}}}}, "no symbol's tone is 'high'"),
        (LANGUAGES, {"languages": {"odd": {"trian": {}}}}, "languages.odd.trian is not a known"),
        (LANGUAGES, {"languages": {"odd": {"sweep": {"types": 7}}}}, "languages.odd: The sweep"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_mistakes_are_named(source, tables, message):
    with pytest.raises(InputError, match=message):
        loaded(source, **tables)


def test_doubtful_designs_are_noted():
    assert (
        "told where it ends"
        in loaded(SAFFRAN, train={"rule": ["ab", "cd"]}, test={"rule": "ab", "foil": "bc"}).notes[0]
    )
    assert "heard both ways" in loaded(VARIATION, sweep={"exception_rate": 0.05}).notes[0]
    assert loaded(TONES).notes == ["2 symbol(s) have no features: yes, no"]


@pytest.mark.parametrize(
    ("train", "foil", "message"),
    [
        ({}, "part-word", 'Write { kind = "part-word" }'),
        ({"stream": 180}, {"kind": "part-word"}, "such as { items = 180"),
        ({"rule": ["tupiro", "golabu"]}, {"kind": "part-word"}, "syllables of a word apart"),
    ],
)
def test_a_newcomers_stream_is_refused_with_the_right_way_to_write_it(train, foil, message):
    train = {"rule": ["tu pi ro", "go la bu"], "stream": {"items": 20}} | train
    with pytest.raises(InputError, match=message):
        wuglab.stimuli({"train": train, "test": {"rule": train["rule"], "foil": foil}})


def test_a_charts_number_is_read_with_the_decimal_mark_of_its_column(tmp_path):
    chart = tmp_path / "chart.csv"
    chart.write_text("symbol;pitch;voice\nre;294,5;+\nmi;1.349;-\nfa;;0\n")
    assert read_symbol_chart(chart)[0] == {
        "re": {"pitch": 294.5, "voice": 1},
        "mi": {"pitch": 1349, "voice": -1},
        "fa": {"voice": 0},
    }
