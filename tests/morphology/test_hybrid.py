import gc
import random
from importlib.resources import files
from itertools import product

import numpy as np
import pytest

import wuglab
from wuglab.core.records import Lexicon, Word
from wuglab.learners.morphology.coverage import Coverage
from wuglab.learners.morphology.hybrid import Hybrid
from wuglab.learners.morphology.transducer.transducer import Transducer

VERBS = str(files("wuglab.studies") / "experiments" / "english-verbs.tsv")


def stems(count, consonants="ptkbdgmnslr", vowels="aeiou", shape="CVCVC", seed=0):
    rng, found = random.Random(seed), {}
    while len(found) < count:
        found["".join(rng.choice(consonants if c == "C" else vowels) for c in shape)] = None
    return list(found)


def held_out(rows, last=30, **options):
    return wuglab.inflect(rows[:-last], rows[-last:], **options)


@pytest.fixture(scope="module")
def english():
    wugs = ["blɪk", "ɡlɪf", "tɹɪθ", "wʌɡ", "plɪm", "splɔɹt", "pɹæstəd", "ɡo", "wɪðstænd"]
    return wuglab.inflect(VERBS, [w.replace("ɡ", "g") for w in wugs], segments="ipa", first=200)


def test_200_verbs_give_one_rule_for_voiceless_sounds(english):
    rules = english.rules["rule"]
    assert [rule for rule in rules[:3] if rule.startswith("+t")] == ["+t / ___[-voi]"]
    assert list(english.predictions["form"][:7]) == [
        *("blɪkt", "glɪft", "tɹɪθt", "wʌgd", "plɪmd", "splɔɹtəd", "pɹæstədəd")
    ]
    assert english.predictions["rule"][0] == "+t / ___[-voi]"


def test_1000_verbs_state_the_suffixs_voicing_once():
    result = wuglab.inflect(VERBS, ["blɪk"], segments="ipa", first=1000)
    assert result.rules["rule"][0] == "D → t after [-voi]; d elsewhere"
    assert result.predictions["derivation"][0] == "blɪk → blɪkD → blɪkt"


def test_listed_words_and_their_compounds_keep_their_forms(english):
    assert list(english.predictions["form"][7:]) == ["wɛnt", "wɪðstʊd"]


def test_ranked_forms_leave_some_probability_for_others(english):
    for guesses in english.learner.inflect([Word(tuple(s)) for s in stems(20)]):
        scores = [guess.score for guess in guesses]
        assert scores == sorted(scores, reverse=True)
        assert 0.5 < sum(scores) < 1
        assert len({guess.form for guess in guesses}) == len(guesses)


def test_a_form_that_nothing_proposes_is_still_rated(english):
    words = [Word(tuple("splɪŋ"), tuple(form), "") for form in ("splɪŋd", "splʌŋ", "splʊŋk")]
    regular, irregular, odd = english.learner.rate(words)
    assert 1 > regular > irregular > odd > 0


@pytest.mark.parametrize(
    "inflection",
    [
        lambda s: ("im" if s[0] in "pbm" else "in") + s,
        lambda s: "ge" + s + "t",
        lambda s: s[0] + "um" + s[1:],
        lambda s: s[0] + "u" + s[2] + "ii" + s[4],
        lambda s: s + ("ler" if s[3] in "ei" else "lar"),
        lambda s: s + s[-1] + "en",
        lambda s: s[:2] + s,
        lambda s: s + "-" + s,
        lambda s: "ha " + s + "do",
    ],
    ids=[
        "prefix",
        "circumfix",
        "infix",
        "template",
        "harmony",
        "doubling",
        "echo",
        "reduplication",
        "periphrasis",
    ],
)
def test_kinds_of_morphology(inflection):
    assert held_out([(stem, inflection(stem)) for stem in stems(130)]).accuracy >= 0.9


@pytest.mark.parametrize(
    ("consonants", "vowels"), [("птклмнср", "аоиу"), ("कतपलमनसर", "ािुे"), ("كتبلمنسر", "َُِ")]
)
def test_other_scripts(consonants, vowels):
    words = stems(90, consonants, vowels)
    rows = [(s, s[:3] + vowels[0] + s[4] + vowels[1] + consonants[0]) for s in words]
    assert held_out(rows).accuracy >= 0.9


def test_features_combine_in_a_tag_that_training_lacks():
    slots = [
        {"SG": "", "PL": "lar"},
        {"NONE": "", "PSS1": "im", "PSS2": "unuz"},
        {"NOM": "", "LOC": "de", "ABL": "tok"},
    ]
    cells = list(product(*slots))
    rows = [
        (stem, stem + "".join(map(dict.get, slots, cell)), ";".join(cell))
        for stem, cell in zip(stems(18 * 10), cells * 10, strict=True)
    ]
    unseen = ("PL;PSS1;ABL", "SG;PSS2;LOC")
    train, test = ([row for row in rows if (row[2] in unseen) == side] for side in (False, True))
    result = wuglab.inflect(train, test)
    assert result.accuracy >= 0.9
    assert result.predictions["rule"][0] == "+unuz / ___, PSS2 | +de / ___, LOC"


def test_tags_are_conditions_and_a_missing_tag_is_guessed():
    rows = [(s + "e", s + "en", "N;FEM") for s in stems(30)]
    rows += [(s, s + "er", "N;NEUT") for s in stems(30, seed=1)]
    result = wuglab.inflect(rows, ["wugale", "wugal"])
    assert set(result.rules["rule"]) == {"+n / ___, FEM", "+er / ___, NEUT"}
    assert list(result.predictions["form"]) == ["wugalen", "wugaler"]


def test_doublets_share_the_probability_with_the_more_frequent_first():
    words = [Word(tuple("dream"), tuple(f), "", n) for f, n in [("dreamt", 2), ("dreamed", 9)]]
    learner = Hybrid()
    learner.fit(Lexicon(words))
    (guesses,) = learner.inflect([Word(tuple("dream"))])
    assert [("".join(g.form), g.score) for g in guesses] == [("dreamed", 0.5), ("dreamt", 0.5)]


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_a_divided_lexicon_gives_divided_probabilities(share):
    rows = [(s, s + ("ka" if n < 200 * share else "po")) for n, s in enumerate(stems(200))]
    result = wuglab.inflect(rows, [(s, s + "ka") for s in stems(100, shape="CVCCVC")])
    assert result.luce == pytest.approx(share, abs=0.1)
    assert result.predictions["luce"].between(0.05, 0.97).all()


def test_it_is_unsure_where_no_two_words_inflect_alike():
    rows = [(s, s + end) for s, end in zip(stems(40), stems(40, shape="VCV", seed=1), strict=True)]
    result = wuglab.inflect(rows, stems(20, seed=2))
    assert max(sum(f["score"] for f in row["forms"]) for row in result.prediction_records) < 0.4


def test_the_seed_changes_nothing():
    first, second = (wuglab.inflect(VERBS, ["splɪŋ"], first=60, seed=seed) for seed in (1, 2))
    assert first.prediction_records == second.prediction_records


def test_an_unheard_segment_is_inflected_like_the_two_that_spell_it():
    rows = [(" ".join(s + "en"), " ".join(s + "t")) for s in stems(30)]
    result = wuglab.inflect(rows, [("m ie n", "m i t"), ("kl a b e n", "kl a b t")])
    assert result.accuracy == 1


def test_the_transducer_matches_the_rates_of_free_variants_and_sums_to_one():
    rng = np.random.default_rng(0)
    ends = rng.choice(["ka", "po"], 600, p=[0.75, 0.25])
    words = [Word(tuple(s), tuple(s + end)) for s, end in zip(stems(600), ends, strict=True)]
    transducer = Transducer(words, set("aeiou"), {}, [rng])
    probes = [Word(tuple(s), tuple(s + end)) for s in stems(200, seed=1) for end in ("ka", "po")]
    chances = np.exp(transducer.log_probabilities(probes)).reshape(-1, 2)
    assert (chances.sum(axis=1) <= 1).all()
    assert chances.mean(axis=0) == pytest.approx([0.75, 0.25], abs=0.08)


def test_a_forms_probability_does_not_depend_on_the_words_scored_with_it():
    """The search caches its steps, and must not take one stem, tag or path for another."""
    ends = {"A": "ka", "B": "po", "A;C": "kas", "B;C": "pos"}
    words = [Word(tuple(s), tuple(s + end), tag) for s in stems(8) for tag, end in ends.items()]
    transducer = Transducer(words, set("aeiou"), {}, [np.random.default_rng(0)])
    probes = [
        Word(tuple(stem), tuple(stem + end), tag)
        for stem in ("ba", "bak", "baka", "baŋ")
        for tag in (*ends, "C", "A;D", "B;D")
        for end in ("", "k", "ka", "pos", "ŋ")
    ]
    alone = [transducer.log_probabilities([probe])[0] for probe in probes]
    assert transducer.log_probabilities(probes).tolist() == alone
    assert transducer.propose(probes) == [transducer.propose([probe])[0] for probe in probes]


def test_inflect_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    with pytest.raises(wuglab.InputError):
        wuglab.inflect([("a", "ab")], first=0)
    assert gc.get_threshold() == before


def test_coverage_prefers_the_form_with_every_features_affix():
    cells = {"A": "k", "B": "tm", "C": "s", "A;C": "ks", "B;C": "tms"}
    words = [Word(tuple(s), tuple(s + cells[t]), t) for s in stems(9, shape="CV") for t in cells]
    forms = ["laktm", "lak", "latm", "lax"]
    judged = Coverage(words, set("aeiou")).judge([Word(("l", "a"), tuple(f), "A;B") for f in forms])
    assert judged[0, 0] > judged[1, 0]
    assert judged[3, 1] > 0 == judged[1, 1]


def test_training_needs_stems_and_forms():
    with pytest.raises(wuglab.InputError, match="word"):
        Hybrid().fit(Lexicon([Word(("a",))]))


@pytest.mark.parametrize(
    ("before", "after"), [("will ", ""), ("would have ", ""), ("ge", "t"), ("", " olacak")]
)
def test_a_rule_without_exceptions_holds_for_stems_with_new_letters(before, after):
    stems = "walk jump kick look talk help pull push call wash lift melt".split()  # noqa: SIM905
    rows = [(stem, before + stem + after, "V;FUT") for stem in stems]
    rows += [(stem, stem + end, f"V;{end}") for stem in stems for end in ("ed", "ing", "s", "")]
    wugs = [(wug, before + wug + after, "V;FUT") for wug in ("blick", "zib", "willow", "ed", "dax")]
    result = wuglab.inflect(rows, wugs)
    assert result.accuracy == 1
    assert min(result.predictions["luce"]) > 0.8


def test_a_form_can_be_rated_though_its_stem_has_a_new_letter():
    stems = ["walk", "jump", "kick", "look", "talk", "help"]
    rows = [(stem, f"will {stem}") for stem in stems]
    (row,) = wuglab.inflect(rows, [("blick", "will blick")]).prediction_records
    assert row["correct"]
    assert row["score"] > 0.01
