import json

import pytest

from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.results.imported.importing import read_imported
from tests.helpers import codes, corpus_of, refused
from tests.io.own_files import loaded

TEXT = "The Café toaster 🙂 burns"
# Each with the place of a token of "toaster" and of the emoji.
TOKENS = {
    "wordpiece": (["[CLS]", "the", "cafe", "toas", "##ter", "[UNK]", "burns", "[SEP]", "[PAD]"], 4, 5),
    "byte-level": (["<s>", "The", "ĠCaf", "Ã©", "Ġto", "aster", "ĠðŁ", "ĻĤ", "Ġburns", "</s>"], 4, 6),
    "sentencepiece": (["▁The", "▁Café", "▁to", "aster", "▁", "<unk>", "▁burn", "s", "</s>"], 3, 5),
    "byte-fallback": (
        ["<s>", "▁The", "▁Café", "▁to", "aster", "▁", "<0xF0>", "<0x9F>", "<0x99>", "<0x82>", "▁burns"],
        3,
        7,
    ),
    "word-ends": (["the</w>", "café</w>", "toa", "ster</w>", "<unk>", "burns</w>", "<|endoftext|>"], 2, 4),
    "decoded": (["", "The ", "Café ", "toas", "ter ", "🙂 ", "burns", ""], 4, 5),
}


@pytest.fixture
def read(tmp_path):
    def read(*rows, corpus=None):
        path = tmp_path / "explained.jsonl"
        path.write_text("\n".join(json.dumps({"predicted": "bad"} | row) for row in rows), encoding="utf-8")
        return read_imported(open_source(path, ReadOptions()), {}, corpus, None)

    return read


@pytest.mark.parametrize("as_pairs", [False, True])
@pytest.mark.parametrize(("tokens", "word", "emoji"), TOKENS.values(), ids=TOKENS)
def test_subwords_are_merged_into_words(read, tokens, word, emoji, as_pairs):
    scores = [{word: 0.9, emoji: -0.3}.get(place, 0.0) for place in range(len(tokens))]
    row = {"scores": list(zip(tokens, scores, strict=True))} if as_pairs else {"tokens": tokens, "scores": scores}
    found = read({"text": TEXT, **row})
    assert found.corpus.splits["test"]["tokens"].tolist() == [TEXT.split()]
    assert found.predictions[["scores", "selected"]].values.tolist() == [[[0, 0, 0.9, -0.3, 0], [2]]]


@pytest.mark.parametrize(
    "selected", [[0, 4], [0, 0, 0, 0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0], ["##ter"], "toaster", [[9, 16]]]
)
def test_a_selection_beside_subwords(read, selected):
    gold = [0, 0, 0, 1, 0, 0, 1, 0, 0]
    found = read({"text": TEXT, "tokens": TOKENS["wordpiece"][0], "selected": selected, "gold_highlights": gold})
    assert found.predictions["selected"].tolist() == [[2]]
    assert found.corpus.splits["test"]["highlights"].tolist() == [[0, 0, 1, 0, 1]]


def test_tokens_that_end_early_are_noted_and_those_of_another_text_refused(read):
    found = read({"text": TEXT, "tokens": ["[CLS]", "the", "caf", "[SEP]"], "scores": [5, 0, 1, 5]})
    assert found.predictions["scores"].tolist() == [[0, 1, 0, 0, 0]]
    assert "tokens-truncated" in codes(found.notes)
    with refused("token-mismatch"):
        read({"text": TEXT, "tokens": ["[CLS]", "a", "kettle", "[SEP]"], "scores": [0, 0, 1, 0]})


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [
        ("정말 좋아요 yes", "[CLS] [UNK] [UNK] yes [SEP]", [1, 2, 3]),
        ("정말 좋아 yes", "▁ <unk> <unk> ▁ <unk> ▁yes", [2, 4, 5]),
        ("a [SEP] b", "[CLS] a [SEP] b [SEP]", [1, 2, 3]),
        ("2nd \u200b fee", "<s> 2 nd ĠâĢ ĭ Ġfee </s>", [2, 0, 5]),
        ("## big", "<s> ## Ġbig </s>", [1, 2]),
    ],
)
def test_unknown_invisible_and_typed_special_tokens_shift_no_score(read, text, tokens, expected):
    row = {"text": text, "tokens": tokens.split(), "scores": list(range(len(tokens.split())))}
    assert read(row).predictions["scores"][0] == expected


def test_tokens_alone_spell_their_text(read):
    found = read({"tokens": TOKENS["byte-level"][0], "selected": [5]})
    assert (found.corpus.splits["test"]["text"][0], found.predictions["selected"][0]) == (TEXT, [2])


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([["slow", 0.6], ["refund", 0.2], ["Slow", -0.1]], [-0.1, 0, 0, 0, 0.6, 0.2]),
        ('{"Slow": -0.1, "slow": 0.6}', [-0.1, 0, 0, 0, 0.6, 0]),
        ({"Slow": -0.1, "slow": 0.6}, [-0.1, 0, 0, 0, 0.6, 0]),
        ([["slow", 0.6]], [0.6, 0, 0, 0, 0.6, 0]),
        ([["slow", 1], ["start", 0], ["and", 0], ["a", 0], ["slow", 2], ["refund", 0]], [1, 0, 0, 0, 2, 0]),
    ],
)
def test_words_that_differ_by_case_keep_their_own_scores(read, scores, expected):
    assert read({"text": "Slow start and a slow refund", "scores": scores}).predictions["scores"][0] == expected


def test_an_object_may_score_the_word_start(read):
    found = read({"text": "Slow start", "scores": {"start": 1}}, {"text": "Slow refund", "scores": {"refund": 2}})
    assert found.predictions["scores"].tolist() == [[0, 1], [0, 2]]


def numbered(labels, predicted):
    pairs = enumerate(zip(labels, predicted, strict=True))
    return [
        {"text": f"text {'abc'[at]}", "label": gold, "predicted": one, "selected": [0]} for at, (gold, one) in pairs
    ]


def test_a_numbered_class_is_the_class_of_that_number(read):
    rows = [row | {"probs": {"LABEL_1": 0.7, "LABEL_0": 0.3}} for row in numbered([1, 0], ["LABEL_1", "LABEL_0"])]
    found = read(*rows)
    assert found.corpus.classes == ("0", "1")
    assert found.predictions[["predicted", "confidence"]].values.tolist() == [[1, 0.7], [0, 0.3]]
    assert read(*numbered(["LABEL_1", "LABEL_0"], ["LABEL_1"] * 2)).corpus.classes == ("LABEL_0", "LABEL_1")


def test_a_numbered_class_among_names_needs_the_order_of_a_corpus(read):
    rows = numbered(["good", "bad"], ["LABEL_1", "LABEL_0"])
    found = read(*rows, corpus=corpus_of(test=[("text b", "bad"), ("text a", "good")]))
    assert [found.corpus.classes[label] for label in found.predictions["predicted"]] == ["good", "bad"]
    assert "classes-by-order" in codes(found.notes)
    with refused("no-common-class"):
        read(*rows)


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 0, 1]])
def test_a_numbered_class_is_refused_where_classes_do_not_count_from_zero(read, labels):
    with refused("unknown-class"):
        read(*numbered(labels, ["LABEL_1"] * 3))


@pytest.mark.parametrize("sides", [("premise", "hypothesis"), ("question", "sentence")])
@pytest.mark.parametrize("tokens", [{}, {"tokens": ["a", "man", "sleeps", "[SEP]", "no", "##body"]}])
def test_a_pair_needs_no_corpus(read, sides, tokens):
    scores = [0, 0, 0, 0, 0, 1] if tokens else [0, 0, 0, 1]
    found = read(dict(zip(sides, ["A man sleeps", "Nobody"], strict=True)) | tokens | {"scores": scores})
    assert (found.corpus.parts, found.corpus.is_pair) == (sides, True)
    assert found.corpus.splits["test"]["tokens"].tolist() == [["A", "man", "sleeps", "Nobody"]]
    assert found.predictions["selected"].tolist() == [[3]]


@pytest.mark.parametrize("explanation", [{"scores": [0, 1]}, {"selected": [1]}])
def test_an_explanation_of_one_side_is_read_so_and_says_it(read, explanation):
    found = read({"question": "Who sleeps there?", "sentence": "Nobody does", **explanation})
    assert found.predictions["selected"].tolist() == [[1]] and "prose-not-read" in codes(found.notes)


@pytest.mark.parametrize(
    ("explanation", "selected"),
    [
        ({"scores": [0, 0, 1]}, [3]),
        ({"scores": [0, 0, 0, 1]}, [3]),
        ({"selected": [0, 1, 0]}, [1, 2]),
        ({"selected": [2]}, [2]),
    ],
)
def test_words_cut_at_spaces_fit_a_corpus_cut_at_emoji(read, explanation, selected):
    corpus = loaded({"a.csv": "text,label\nso 🙂🙂 burnt,bad\nfine,good\n"}, tokens="emoji")
    found = read({"text": "so 🙂🙂 burnt", **explanation}, corpus=corpus)
    assert found.predictions["selected"].tolist() == [selected]
    assert ("positions-in-tokens" in codes(found.notes)) == (explanation == {"selected": [2]})
