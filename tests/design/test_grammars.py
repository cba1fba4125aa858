"""Grammars, against lark's Earley parser and against sums over derivations."""

import math
import pickle
from collections import Counter, defaultdict
from itertools import islice, product
from random import Random

import pytest
from designs import every, loaded, made, pairs, text, trained
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from lark import Lark, LarkError
from scipy.stats import chisquare

from wuglab.core.errors import InputError
from wuglab.design.audit import audit
from wuglab.design.chunk_strength import ChunkStrength
from wuglab.design.draw import words_of
from wuglab.design.grammar import chart
from wuglab.design.grammar.compiled import compiled
from wuglab.design.grammar.productions import Grammar
from wuglab.design.stimuli import make_stimuli

POOL = {"p": ["b", "c"]}
EXPANSIONS = st.lists(st.sampled_from("SSTTaabp"), max_size=3).map(" ".join)
WEIGHTED = st.dictionaries(EXPANSIONS, st.integers(1, 4), min_size=2, max_size=4)
GRAMMARS = st.fixed_dictionaries({"S": WEIGHTED, "T": WEIGHTED})
LEFT_RECURSIVE = {"S": {"S T": 2, "a": 1}, "T": {"b": 1, "T p": 1}}
CYCLIC = {"S": {"T": 3, "S": 1, "a S": 1}, "T": {"S": 2, "p": 1, "b": 1}}
MOSTLY_EMPTY = {"S": {"T S T": 1, "": 2, "a": 1}, "T": {"": 3, "p": 1, "T T": 1}}

ANBN = """
grammar = { S = ["a S b", "a b"] }
train = { rule = "S", length = { from = 2, to = 8 } }
test = { rule = "S", foil = { edits = 1 }, length = [10, 12] }
"""
REBER = """
train = { rule = "S0", length = { from = 3, to = 10 } }
test = { rule = "S0", length = { from = 3, to = 10 }, pairs = 30, foil = { edits = 1 } }
sweep = { types = 25, seeds = 6 }
[grammar]
S0 = ["T S1", "V S2"]
S1 = ["P S1", "T S3"]
S2 = ["X S2", "V S4"]
S3 = ["X S2", "S"]
S4 = ["P S3", "S"]
"""


def recogniser(grammar):
    def term(word):
        return word.lower() + "_" if word in grammar or word in POOL else f'"{word}"'

    lines = ["start: " + term(min(grammar))]
    for symbol, expansions in (grammar | POOL).items():
        alternatives = (" ".join(map(term, each.split())) for each in expansions)
        lines.append(f"{term(symbol)}: " + " | ".join(alternatives))
    parser = Lark("\n".join(lines), parser="earley", lexer="dynamic", ambiguity="forest")

    def accepts(string):
        try:
            parser.parse(string)
        except LarkError:
            return False
        return True

    return accepts


def probabilities(grammar, longest):
    """Each string's share of the weight of all up to a length, by deeper and deeper derivations."""
    strings = {word: {word: 1.0} for word in "abc"} | {"p": {"b": 0.5, "c": 0.5}}
    strings |= {symbol: {} for symbol in grammar}
    for _ in range(150):
        for symbol, expansions in grammar.items():
            total = defaultdict(float)
            for expansion, weight in expansions.items():
                begun = {"": weight / sum(expansions.values())}
                for word in expansion.split():
                    longer = defaultdict(float)
                    for (x, p), (y, q) in product(begun.items(), strings[word].items()):
                        if len(x + y) <= longest:
                            longer[x + y] += p * q
                    begun = longer
                for string, p in begun.items():
                    total[string] += p
            strings[symbol] = total
    whole = sum(p for string, p in strings["S"].items() if string)
    return {string: p / whole for string, p in strings["S"].items() if string}


def design_of(grammar, longest):
    train = {"rule": "S", "length": {"from": 1, "to": longest}}
    return {"words": POOL, "grammar": grammar, "train": train}


def sampler(source, **tables):
    experiment = loaded(source, **tables)
    (rule,), data = experiment.design.rules, experiment.data_sets[0]
    words = words_of(experiment.design, data.sizes, data.seed)
    return lambda rng: ("".join(string) for (string,) in rule.sample(words, rng))


@settings(max_examples=30)
@given(GRAMMARS)
@example(LEFT_RECURSIVE)
@example(CYCLIC)
@example(MOSTLY_EMPTY)
def test_the_types_are_exactly_the_strings_that_lark_accepts(grammar):
    accepts = recogniser(grammar)
    strings = ["".join(each) for n in range(1, 5) for each in product("abc", repeat=n)]
    language = set(filter(accepts, strings))
    try:
        experiment = loaded(design_of(grammar, 4))
    except InputError as error:
        assume("never ends" not in str(error))
        assert not language
        return
    assert sorted(trained(made(design_of(grammar, 4)))) == sorted(language)
    (rule,), (data,) = experiment.design.rules, experiment.data_sets
    assert data.types == rule.capacity(dict(data.sizes), 1000) == len(language)
    words = words_of(experiment.design, data.sizes, data.seed)
    assert {each for each in strings if rule.makes((tuple(each),), words)} == language


@settings(max_examples=25)
@given(GRAMMARS, st.sampled_from([{"edits": 1}, {"edits": 2}, {"swaps": 1}]))
@example(LEFT_RECURSIVE, {"edits": 1})
def test_a_foil_is_a_near_miss_that_lark_rejects(grammar, foil):
    test = {"rule": "S", "length": [5, 6], "foil": foil, "pairs": 4}
    try:
        stimuli = made(design_of(grammar, 4), test=test, sweep={"types": 1})
    except InputError:
        assume(False)
    accepts = recogniser(grammar)
    assert len(set(pairs(stimuli))) == 4
    for rule, miss in pairs(stimuli):
        assert len(rule) in (5, 6)
        assert accepts(rule)
        assert not accepts(miss)
        assert sum(a != b for a, b in zip(rule, miss, strict=True)) == foil.get("edits", 2)
        assert "edits" in foil or sorted(rule) == sorted(miss)


@pytest.mark.parametrize("grammar", [LEFT_RECURSIVE, CYCLIC, MOSTLY_EMPTY])
def test_types_are_drawn_by_their_weights_among_those_left(grammar):
    chances, draws, rng = probabilities(grammar, 3), 3000, Random(1)
    sample = sampler(design_of(grammar, 3))
    drawn = [list(islice(sample(rng), 3)) for _ in range(draws)]
    by_place = [Counter(), Counter(), Counter()]
    for order in product(chances, repeat=3):
        if len(set(order)) == 3:
            a, b, c = map(chances.get, order)
            for place, string in enumerate(order):
                by_place[place][string] += draws * a * b / (1 - a) * c / (1 - a - b)
    for place, expected in enumerate(by_place):
        seen = Counter(each[place] for each in drawn)
        assert seen.keys() <= expected.keys()
        assert chisquare([seen[s] for s in expected], list(expected.values())).pvalue > 0.001


@pytest.mark.parametrize("grammar", [LEFT_RECURSIVE, CYCLIC, MOSTLY_EMPTY])
def test_tokens_may_follow_the_strings_probabilities(grammar):
    stimuli = made(design_of(grammar, 3), train={"frequencies": "weights", "tokens": 10**6})
    tokens = dict(zip(trained(stimuli), stimuli.training.counts(), strict=True))
    expected = {string: 10**6 * p for string, p in probabilities(grammar, 3).items()}
    assert tokens == pytest.approx(expected, abs=1)
    assert "weights make no difference" in loaded(design_of(grammar, 3)).notes[-1]


def test_uneven_weights_hold_where_the_strings_are_too_many_to_list():
    """The commonest string soon repeats, so the rest are drawn from sets that have been split."""
    grammar = {"S": {"a S": 0.98, "b S": 0.02, "": 0.01}}
    sample = sampler({"grammar": grammar, "train": {"rule": "S", "length": 20}}, sweep={"types": 1})
    rng, ours, theirs = Random(2), Counter(), Counter()
    for _ in range(400):
        ours.update(string.count("b") for string in islice(sample(rng), 8))
        distinct = set()
        while len(distinct) < 8:
            distinct.add("".join(rng.choices("ab", [0.98, 0.02], k=20)))
        theirs.update(string.count("b") for string in distinct)
    for count in range(4):
        assert abs(ours[count] - theirs[count]) <= 4 * math.sqrt(ours[count] + theirs[count])


def test_strings_that_chance_would_never_give_are_reached():
    stimuli = made(ANBN, train={"length": {"from": 2, "to": 300}}, test={"length": 302, "pairs": 1})
    assert sorted(trained(stimuli), key=len) == ["a" * n + "b" * n for n in range(1, 151)]


def test_an_ambiguous_grammar_counts_strings_and_not_derivations():
    brackets = {"grammar": {"S": ["S S", "( S )", "( )"]}, "train": {"rule": "S", "length": 14}}
    assert loaded(brackets).data_sets[0].types == math.comb(14, 7) // 8
    with pytest.raises(InputError, match="can make only 429"):
        loaded(brackets, sweep={"types": 430})


def test_counting_is_refused_past_its_limit(monkeypatch):
    monkeypatch.setattr(chart, "MAX_JOINS", 100)
    with pytest.raises(InputError, match=r"too many ways.*limit of 100 steps"):
        loaded({"grammar": {"S": ["S S", "[ S ]", "[ ]"]}, "train": {"rule": "S", "length": 16}})


@pytest.mark.parametrize("limit", ["MAX_REPEATS", "MAX_IN_A_ROW"])
def test_drawing_is_refused_past_its_limit(monkeypatch, limit):
    monkeypatch.setattr(f"wuglab.design.grammar.sampler.{limit}", 50)
    tables = {"grammar": {"S": {"S S": 4, "a": 6, "b": 1e-4}}, "train": {"rule": "S", "length": 20}}
    with pytest.raises(InputError, match="limit of 50 repeats"):
        loaded(tables, sweep={"types": 30})


def test_a_member_is_used_again_only_once_the_others_have_been():
    stimuli = made(ANBN)
    assert len(trained(stimuli)) == 4
    assert {rule for rule, _ in pairs(stimuli)[:2]} == {"aaaaabbbbb", "aaaaaabbbbbb"}
    assert len(set(pairs(stimuli))) == len(pairs(stimuli)) == 10 + 12


def test_a_foil_is_outside_the_training_language_too():
    grammar = {"S": ["a S", "b S", "a"], "A": ["a A", "a"]}
    test = {"rule": "A", "length": 5, "foil": {"edits": 1, "using": "p"}}
    stimuli = made(design_of(grammar, 3) | {"words": {"p": ["b"]}}, test=test)
    assert pairs(stimuli) == [("aaaaa", "aaaab")]


def test_matching_leaves_chunk_strength_at_chance():
    def finding(stimuli):
        return next(each for each in audit(stimuli) if each.check == "chunk strength")

    unmatched = list(map(finding, every(REBER)))
    assert all(each.value > 0.6 for each in unmatched)
    assert sum(bool(each.warning) for each in unmatched) >= 3
    for stimuli in every(
        REBER, test={"foil": {"edits": 1, "match": "chunk-strength"}, "pairs": 12}
    ):
        heard = trained(stimuli)

        def strength(string, heard=heard):
            chunks = [string[at : at + n] for n in (2, 3) for at in range(len(string) - n + 1)]
            found = (s.startswith(c, at) for c in chunks for s in heard for at in range(len(s)))
            return sum(found) / len(chunks)

        gaps = [(strength(rule) - strength(foil)) / strength(rule) for rule, foil in pairs(stimuli)]
        assert max(map(abs, gaps)) <= 0.1 + 1e-9
        assert abs(sum(gap > 0 for gap in gaps) - sum(gap < 0 for gap in gaps)) <= 1
        assert not finding(stimuli).warning


def test_weaker_chunks_sets_two_new_strings_of_the_language_against_each_other():
    stimuli = made(REBER, test={"foil": {"kind": "weaker-chunks"}, "pairs": 12})
    strength = ChunkStrength((item.symbols, 1) for item in stimuli.training.items)
    language = set(trained(made(REBER, test={"familiar": True}, sweep={"types": None, "seeds": 1})))
    for rule, foil in stimuli.tests["test"]:
        assert strength(rule.symbols) > strength(foil.symbols)
        assert len(rule.symbols) == len(foil.symbols)
        assert foil.template == "rule"
        assert {text(rule), text(foil)} <= language - set(trained(stimuli))


def test_exceptions_may_be_near_misses():
    stimuli = made(REBER, train={"exception": {"edits": 1}}, sweep={"exceptions": 6, "seeds": 1})
    accepts = recogniser({
        "S0": ["T S1", "V S2"], "S1": ["P S1", "T S3"], "S2": ["X S2", "V S4"],
        "S3": ["X S2", "S"], "S4": ["P S3", "S"],
    })  # fmt: skip
    kinds = Counter((item.template, accepts(text(item))) for item in stimuli.training.items)
    assert kinds == {("rule", True): 19, ("exception", False): 6}
    assert not set(trained(stimuli)) & set(map(text, stimuli.test_items()))


def test_centre_embedding_with_tokens_by_length():
    stimuli = made("""
        grammar = { S = ["a S A", "b S B", "c S C", "d S D", "e S E", ""] }
        sweep = { types = 25 }
        test = { rule = "S", length = 8, repeats = false, foil = { swaps = 1, at = [-3, -2, -1] } }
        [train]
        rule = "S"
        length = [2, 4, 6]
        even_lengths = true
        repeats = false
        tokens = { 2 = 54, 4 = 36, 6 = 24 }
    """)
    assert Counter(map(len, trained(stimuli))) == {2: 5, 4: 10, 6: 10}
    assert Counter(len(item.symbols) for item in stimuli.training.tokens()) == {2: 54, 4: 36, 6: 24}
    assert len(pairs(stimuli)) == 120 * 3
    for rule, foil in pairs(stimuli):
        assert len(set(rule)) == 8
        assert rule[4:] == rule[3::-1].upper()
        assert rule[:5] == foil[:5]
        assert rule != foil
        assert sorted(rule) == sorted(foil)


WORDS = {"words": {"p": ["x", "y"]}, "grammar": {"W": ["a W", "b W", "a", "b"], "V": ["c V", "c"]}}
AB = ["".join(each) for n in (1, 2, 3) for each in product("ab", repeat=n)]


@pytest.mark.parametrize(
    ("rule", "slots", "expected"),
    [
        ("W W", {}, [u + v for u in AB for v in AB]),
        ("C C", {"C": "W"}, [u + u for u in AB]),
        ("A W A", {"A": "p"}, [a + u + a for a in "xy" for u in AB]),
        ("A W B", {"A": "p", "B": "p"}, [a + u + b for a, b in ("xy", "yx") for u in AB]),
        ("C z D", {"C": "W", "D": "W"}, [u + "z" + v for u in AB for v in AB]),
    ],
)
def test_a_template_mixes_symbols_slots_and_words(rule, slots, expected):
    stimuli = made(WORDS, train={"rule": rule, "slots": slots, "length": [3, 4]})
    assert sorted(trained(stimuli)) == sorted({each for each in expected if len(each) in (3, 4)})


def test_the_members_of_a_pair_share_a_symbols_string_or_else_a_length():
    train, sweep = {"rule": "W z", "length": 4}, {"types": 3}
    test = {"rule": "W z", "foil": "z W", "length": 4}
    new, old = (
        made(WORDS, train=train, test=test | {"familiar": f}, sweep=sweep) for f in (False, True)
    )
    assert len(pairs(new)) == 5
    assert all(foil == "z" + rule[:-1] for rule, foil in pairs(new))
    assert sorted(rule for rule, _ in pairs(old)) == sorted(trained(old))
    other = made(WORDS, train=train, test={"rule": "W", "foil": "V", "length": [2, 3]}, sweep=sweep)
    assert sorted(pairs(other)) == sorted((each, "c" * len(each)) for each in AB[2:])


def test_a_grammar_makes_stems():
    train, test = (
        {"rule": "W -> W ka", "length": 3},
        {"rule": "W -> W W", "foil": None, "length": 3},
    )
    stimuli = made(WORDS, train=train, test=test, sweep={"types": 5})
    heard, asked = stimuli.written(stimuli.lexicon.words), stimuli.texts["test"]
    assert sorted(heard["stem"] + asked["stem"]) == AB[6:]
    assert heard["form"] == [stem + "ka" for stem in heard["stem"]]
    assert asked["form"] == [stem + stem for stem in asked["stem"]]


def test_a_worker_that_is_sent_the_design_draws_the_same():
    experiment = loaded(REBER)
    here = make_stimuli(experiment.design, experiment.data_sets[-1])
    sent = pickle.dumps(experiment.design)
    compiled.cache_clear()
    assert make_stimuli.__wrapped__(pickle.loads(sent), experiment.data_sets[-1]) == here


def test_weights_and_limits_are_part_of_the_design():
    changes = [{}, {"grammar": {"S": {"a S b": 1, "a b": 2}}}, {"train": {"length": 2}}]
    changes += [{"test": {"foil": {"edits": 2}}}, {"test": {"foil": {"edits": 1, "at": 1}}}]
    assert len({loaded(ANBN, **each).design.digest for each in changes}) == len(changes)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"grammar": {"S": []}}, "grammar.S: it is empty"),
        ({"grammar": {"S": [""]}}, "the grammar is empty"),
        ({"grammar": {"S": ["a S"]}}, "grammar.S never ends"),
        ({"grammar": {"S": ["a T", "b"], "T": ["U"], "U": ["b U"]}}, "grammar.U never ends"),
        ({"grammar": {"S": {"a": 0, "b": 1}}}, "grammar.S.a is 0, but should be greater than 0"),
        ({"grammar": {"S": 3}}, "grammar.S: 3 should be like"),
        ({"train": {"length": None}}, "never end. Give sweep.types, or train.length"),
        ({"train": {"length": None}, "grammar": {"S": {"S S S": 9, "a": 1}}}, "in 90% of its"),
        ({"train": {"length": 3}}, r"no string of the length given. Its lengths are 2, 4, 6"),
        ({"train": {"frequencies": "weights"}}, "needs tokens or stream"),
        ({"train": {"length": None}, "sweep": {"types": 101}}, "only 100 of up to 200 symbols"),
        ({"train": {"rule": "s"}}, r"train.length has no effect here.*\(S\)"),
        ({"sweep": {"types": 5}}, "needs 5 distinct types from train.rule.*only 4"),
        ({"test": {"pairs": 23}}, "needs 23 distinct pairs.*only 22"),
        ({"test": {"length": 4}}, "only 0 that are not in training.*familiar = true"),
        ({"grammar": {"S": ["a S", "b S", ""]}}, "A foil must be outside the language"),
        ({"grammar": {"S": ["S S", "a", "b"]}, "train": {"length": 40}}, "limit is 1,000,000"),
        ({"test": {"foil": {"edits": 1, "swaps": 1}}}, "give exactly one of file, edits"),
        ({"test": {"foil": {"edit": 1}}}, "Did you mean 'edits'"),
        ({"test": {"foil": {"edits": 1, "using": "q"}}}, "using is 'q', which is not a pool"),
        ({"words": {"S": ["x"]}}, "grammar.S has the name of a pool"),
    ],
)
def test_mistakes_are_named(tables, message):
    with pytest.raises(InputError, match=message):
        loaded(ANBN, **tables)


def test_an_unused_symbol_is_noted():
    (note,) = loaded(ANBN, grammar={"T": ["x"]}).notes
    assert note == "No template leads to grammar.T, so it has no effect."


def test_words_that_look_like_notation_or_a_misspelt_symbol_are_noted():
    grammar = {"S": ["a S b", "a | Np", "NP"], "NP": ["a b"]}
    bar, misspelt = loaded(ANBN, grammar=grammar).notes
    assert "'|' is a literal word" in bar
    assert misspelt == "In [grammar], 'Np' is a literal word. Did you mean 'NP'?"


@pytest.mark.parametrize(
    ("expansions", "doubted"),
    [
        (["T S1", "V S11"], ["S11"]),
        (["T S1", "VS1"], ["VS1"]),
        (["the N ran S1"], ["N"]),
        (["T S1", "V X R S1", "BIF 2"], []),
    ],
)
def test_a_symbol_with_no_expansions_is_noted_but_a_capital_letter_is_not(expansions, doubted):
    grammar = Grammar.read({"S0": dict.fromkeys(expansions, 1.0), "S1": {"": 1.0}}, {})
    assert [doubt.split("'")[1] for doubt in grammar.doubts()] == doubted


def test_an_error_that_a_misread_grammar_causes_names_the_misreading():
    with pytest.raises(InputError, match=r"makes no string of the length.*'ε' is a literal word"):
        loaded(ANBN, grammar={"S": ["a S b", "ε"]})
