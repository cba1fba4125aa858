import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wuglab.core.errors import InputError
from wuglab.core.records import Lexicon
from wuglab.core.segments import Segmenter, join_marks, split_marks
from wuglab.io.readers.charts import read_chart
from wuglab.io.readers.features import ipa_features, letter_features

WORDS = st.text(st.sampled_from("atʃgɝʧʰːˈ˥˩ -.語بਕ\u0303\u0361\u0325\u064e\u0a3f"), max_size=10)


@pytest.mark.parametrize("segments", ["spelling", "ipa"])
@pytest.mark.parametrize("word", ["dɪg", "bɝd", "ʧɪp", "t͡ʃɪp"])
def test_common_transcriptions_have_three_segments_with_features(segments, word):
    parts = Segmenter(segments).split(word)
    assert (len(parts), "".join(parts)) == (3, word)
    assert [values["syl"] for values in ipa_features(parts).values()] == [-1, 1, -1]


@pytest.mark.parametrize(
    ("segmenter", "word", "parts"),
    [
        (Segmenter("ipa"), "ˈkʷʰãːˌt͡sʼi", "ˈ kʷʰ ãː ˌ t͡sʼ i"),
        (Segmenter("ipa"), "ⁿda˧˥.n̩", "ⁿd a ˧˥ . n̩"),
        (Segmenter("spelling"), "بُعْد", "بُ عْ د"),
        (Segmenter("spelling"), "yidlą́", "y i d l ą́"),
        (Segmenter("spaces"), " tʃ  aɪ p", "tʃ aɪ p"),
        (Segmenter("spelling", ["t", "tʃ", "a", "aɪ"]), "tʃaɪta?", "tʃ aɪ t a ?"),
        (Segmenter("ipa", ["t", "a"]), "tʰat", "tʰ a t"),
        (Segmenter("spelling", ["t", "a", "tʰ"]), "tʰat", "tʰ a t"),
    ],
)
def test_segments(segmenter, word, parts):
    assert segmenter.split(word) == tuple(parts.split())


@given(WORDS, st.sampled_from(["spelling", "ipa"]), st.lists(WORDS.filter(bool), max_size=3))
def test_no_symbol_is_dropped_however_the_word_is_composed(word, segments, inventory):
    segmenter = Segmenter(segments, inventory)
    parts = segmenter.split(word)
    assert segmenter.join(parts) == unicodedata.normalize("NFC", word)
    assert parts == segmenter.split(unicodedata.normalize("NFD", word))
    assert all(parts)


@given(WORDS, st.sampled_from(["spelling", "ipa"]))
def test_marks_that_were_parted_join_again(word, segments):
    parts, lexicon = Segmenter(segments).split(f"a{word.replace(' ', '')}"), Lexicon([])
    assert "".join(join_marks(split_marks(parts, lexicon), lexicon)) == "".join(parts)


def test_arabic_vowels_part_from_their_letters():
    word, lexicon = Segmenter().split("بُعْد"), Lexicon([])
    assert split_marks(word, lexicon) == tuple("بُعْد")
    assert join_marks(tuple("بُعْد"), lexicon) == word


def test_features_are_those_of_panphon():
    panphon = pytest.importorskip("panphon")

    table = panphon.FeatureTable()
    segments = ["p", "ɡ", "t͡ʃ", "kʷʰ", "aː", "ã", "n̩", "ə˞"]
    assert ipa_features([*segments, "$"]) == {s: dict(table.fts(s).items()) for s in segments}


@pytest.mark.parametrize(
    ("words", "vowels"),
    [("Müt yksy", "üy"), ("ayak oyun", "aou"), ("мой дом", "о"), ("λόγος", "όο"), ("كتب 語", "")],
)
def test_vowels_of_spelled_words(words, vowels):
    features = letter_features(map(tuple, words.split()))
    assert {letter for letter, values in features.items() if values["syl"] > 0} == set(vowels)
    assert bool(features) == bool(vowels)


@pytest.mark.parametrize(
    "text",
    [
        "segment,Syllabic,height,example\np,-,,pin\nai,+,2,eye",
        "ASCII\tSeg.\tsyllabic\theight\n\t\tsyl\thi\n112\tp\t-1\tNA\n97\tai\t1\t2",
        ";syllabic;height\np;−;\nai;+;2,0",
        "feature,p,ai\nsyllabic,-,+\nheight,,2",
    ],
)
def test_layouts_of_a_chart(tmp_path, text):
    (tmp_path / "chart.txt").write_text(text, "utf-8")
    chart, _ = read_chart(tmp_path / "chart.txt")
    assert chart == {"p": {"syl": -1}, "ai": {"syl": 1, "height": 2}}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["b", "+"], ["p", "no"]], "row 3: voice is 'no'"),
        ([["b", "+"], ["b", "-"]], "row 3: 'b' is listed above"),
    ],
)
def test_mistakes_in_a_chart(rows, message):
    with pytest.raises(InputError, match=message):
        read_chart([["segment", "voice"], *rows])


@pytest.mark.parametrize("sideways", [False, True])
def test_a_charts_totals_are_neither_segments_nor_features(sideways):
    rows = [
        ["segment", "voice", "nasal", "Sum"],
        ["p", 0, 0, 0],
        ["m", 1, 1, 2],
        ["Total", 1, 1, 2],
    ]
    chart, notes = read_chart(list(zip(*rows, strict=True)) if sideways else rows)
    assert chart == {"p": {"voice": 0, "nasal": 0}, "m": {"voice": 1, "nasal": 1}}
    assert len(notes) == 2
