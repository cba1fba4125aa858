"""Stems and forms: the rivals, the Tolerance Principle's memory, and people's productions."""

import math
import random
from itertools import compress, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wuglab
from wuglab import Item, Lexicon, Training, Word
from wuglab.learners import evaluator
from wuglab.learners.protocols import Traits
from wuglab.learners.registry import build

STEMS = ["mawg", "tomber", "glim", "zup", "spad", "daygin", "flairb", "klidaf", "lepal"]
TOKENS = [1, 1, 1, 2, 2, 2, 3, 8, 16]
NOVEL = ["geek", "norx", "bleggiv", "daffis"]
MARKERS = {"5R": ["ka"] * 5 + ["po", "lee", "bae", "tay"], "3R": ["ka"] * 3 + list("uvwxyz")}
HEARD = [
    {"condition": condition, "stem": stem, "form": f"{stem} {marker}", "tokens": tokens}
    for condition, markers in MARKERS.items()
    for stem, marker, tokens in zip(STEMS, markers, TOKENS, strict=True)
]


def choice_of(name, templates, tokens=None, repetitions=1, **settings):
    learner = build(name, "scorer", settings)
    items = [Item((str(n),), "rule" if t == "r" else "exception") for n, t in enumerate(templates)]
    learner.fit(Training(items, [], tokens, repetitions))
    rule, foil = learner.score([Item(("a",)), Item(("b",), "foil")])
    return evaluator.mark_pairs([rule], [foil], Traits.of(type(learner))).luce[0]


def predicted(learner, heard, **trial):
    """The probability that `compare` has a learner give the `rule`, or else the commonest form."""
    answers = [{"participant": person, **trial} for person in "ab"]
    return wuglab.compare(answers, heard, learner).means["predicted"].item()


def forms_of(name, pairs, stem, **settings):
    learner = build(name, "inflector", settings)
    learner.fit(Lexicon([Word(tuple(a), tuple(b), "", *rest) for a, b, *rest in pairs]))
    (forms,) = evaluator.ask_inflector(learner, [Word(tuple(stem))], "")
    return {form.form: form.score for form in forms}


@pytest.mark.parametrize(
    ("name", "templates", "tokens", "expected"),
    [
        ("chance", "rrre", [1, 1, 1, 7], 0.5),
        ("match-types", "rrre", [1, 1, 1, 7], 0.75),
        ("match-tokens", "rrre", [1, 1, 1, 7], 0.3),
        ("majority", "rrre", [1, 1, 1, 7], 1),
        ("majority", "ree", None, 0),
        ("majority", "re", None, 0.5),
        ("majority", "re", [2, 1], 1),
        ("match-types", "", None, 0.5),
    ],
)
def test_the_rivals_choose_strings_as_they_claim(name, templates, tokens, expected):
    assert choice_of(name, templates, tokens) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("chance", {"wuged": 0.5, "wugen": 0.5}),
        ("match-types", {"wuged": 0.5, "wugen": 0.25, "wug": 0.25}),
        ("match-tokens", {"wuged": 0.2, "wugen": 0.3, "wug": 0.5}),
        ("majority", {"wuged": 1}),
    ],
)
def test_the_rivals_inflect_stems_as_they_claim(name, expected):
    pairs = [("walk", "walked", 1), ("jump", "jumped", 1), ("fall", "fallen", 3), ("go", "went", 5)]
    assert forms_of(name, pairs, "wug") == pytest.approx(expected)


def chance_productive(follows, tokens, memory):
    """By listing every set of types that could be retained."""
    total = 0
    for kept in product([True, False], repeat=len(follows)):
        lost = [(1 - memory) ** n for n in tokens]
        n, r = sum(kept), sum(compress(follows, kept))
        if r >= 2 and n - r <= min(n / 2, n / math.log(n)):
            total += math.prod(1 - p if k else p for p, k in zip(lost, kept, strict=True))
    return total


@given(
    st.lists(st.tuples(st.booleans(), st.integers(1, 4)), min_size=1, max_size=10),
    st.floats(0.05, 1),
    st.integers(1, 2),
)
def test_memory_is_exact_for_strings(types, memory, repetitions):
    follows, tokens = zip(*types, strict=True)
    templates = ["r" if each else "e" for each in follows]
    exact = chance_productive(follows, [n * repetitions for n in tokens], memory)
    ours = choice_of("tolerance", templates, tokens, repetitions, memory=memory)
    assert ours == pytest.approx((1 + exact) / 2)


def test_memory_is_close_for_stems():
    pairs = [(row["stem"], row["form"], row["tokens"]) for row in HEARD[:9]]
    exact = chance_productive([marker == "ka" for marker in MARKERS["5R"]], TOKENS, 0.7)
    forms = forms_of("tolerance", pairs, "geek", memory=0.7)
    assert 0.2 < exact < 0.8
    assert forms == pytest.approx({"geek ka": exact, "geek": 1 - exact}, abs=0.07)


def test_compare_drops_an_accidental_rule_for_an_ending_and_keeps_a_real_one():
    def chance(ends, suffixes):
        stems = [c + v + end for (c, v), end in zip(product("bdgkpt", "aeiou"), ends, strict=False)]
        heard = [{"stem": s, "form": s + x} for s, x in zip(stems, suffixes, strict=True)]
        return predicted("tolerance", heard, stem="zun", rule="zunka", foil="zunpo", answer="zunka")

    assert chance("nnbcdefghijlmpqr", ["ka"] * 8 + ["po"] * 8) == 0.5
    assert chance("nnnnnnnnllllllll", ["ka"] * 8 + ["po"] * 8) == 1


def productions(marker_of, people=15):
    rng = random.Random(3)
    return [
        {"participant": f"{condition}-{n}", "condition": condition, "stem": stem}
        | {
            "answer": rng.choice([stem, f"{stem}s"])
            if rng.random() < 0.1
            else f"{stem} {marker_of(markers, rng)}"
        }
        for condition, markers in MARKERS.items()
        for n in range(people)
        for stem in NOVEL * 3
    ]


def tolerant(markers, rng):
    productive = markers.count("ka") == 5 and rng.random() < 0.85
    return "ka" if productive else rng.choice(sorted(set(markers)))


@pytest.mark.parametrize(
    ("marker_of", "winner"),
    [
        (tolerant, "tolerance"),
        (lambda markers, rng: rng.choices(markers, TOKENS)[0], "match-tokens"),
        (lambda markers, rng: "ka" if rng.random() < 0.8 else rng.choice(markers), "majority"),
    ],
)
def test_it_finds_the_theory_behind_productions(marker_of, winner):
    result = wuglab.compare(productions(marker_of), HEARD)
    assert result.records[0]["winner"] == winner
    assert "are forms that no heard change makes" in result.notes[0]


def test_a_form_is_known_however_it_was_typed():
    answers = productions(tolerant, people=7)
    typed = [row | {"answer": row["answer"].replace(" ", "-").upper()} for row in answers]
    assert (
        wuglab.compare(typed, HEARD, "majority").records
        == wuglab.compare(answers, HEARD, "majority").records
    )


def test_no_theory_wins_by_remembering_the_stems_that_were_heard():
    answers = [
        {"participant": f"{row['condition']}-{n}", "answer": row["form"]} | row
        for row in HEARD
        for n in range(8)
    ]
    result = wuglab.compare(answers, HEARD)
    assert result.records[0]["alike"] == [["match-types", "match-tokens", "majority", "tolerance"]]
    assert "144 of 144 answers are about stems that were heard" in result.notes[0]


def test_singulars_in_the_list_are_no_pattern():
    heard = [row | {"number": "plural"} for row in HEARD]
    heard += [row | {"number": "singular", "form": row["stem"]} for row in HEARD]
    trial = {"condition": "5R", "stem": "geek", "answer": "geek ka"}
    assert predicted("match-types", heard, **trial) == pytest.approx(5 / 9)


def test_markers_alone_are_refused_as_answers():
    answers = [row | {"answer": "ka"} for row in productions(tolerant, people=2)]
    with pytest.raises(wuglab.InputError, match="should be the whole form"):
        wuglab.compare(answers, HEARD)


def test_forms_can_be_chosen_between_and_judged():
    rng, chosen, judged = random.Random(4), [], []
    for (condition, markers), n, stem in product(MARKERS.items(), range(15), NOVEL * 3):
        who = {"participant": f"{condition}-{n}", "condition": condition, "stem": stem}
        forms = [f"{stem} ka", f"{stem} {markers[-1]}"]
        wrong, shown = rng.random() > (0.9 if condition == "5R" else 0.5), rng.random() < 0.5
        chosen.append(
            who | {"first": forms[shown], "second": forms[not shown], "answer": forms[wrong]}
        )
        judged.append(who | {"form": forms[shown], "answer": "yes" if shown == wrong else "no"})
    for answers, task in ((chosen, "choice"), (judged, "judgement")):
        (record,) = wuglab.compare(answers, HEARD, ["majority", "tolerance"]).records
        assert (record["task"], record["winner"]) == (task, "tolerance")
