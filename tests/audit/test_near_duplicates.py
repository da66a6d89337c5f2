import random

import numpy as np
import pytest

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.near import paraphrases
from pyhighlights_core.audit.near.check import NearSettings, check_near_duplicates
from pyhighlights_core.audit.near.difference import diff_spans
from pyhighlights_core.audit.near.graph import build_graph
from pyhighlights_core.audit.near.similarity import WordSequences, words_only
from pyhighlights_core.audit.near.typos import find_typos, typo_similarity
from pyhighlights_core.audit.words import encode_words
from pyhighlights_core.errors import InputError
from pyhighlights_core.figures.leakage import highlighted_pairs
from tests.helpers import codes, corpus_of, refused

TEXT = "The parcel arrived on Monday, but the box was wet and two cups were broken."
LONG = " ".join(f"w{number}" for number in range(3000))


def near(train, test, **settings):
    corpus = corpus_of(train=[(text, "a") for text in train], test=[(text, "a") for text in test])
    return check_near_duplicates(corpus, NearSettings(**settings))


@pytest.mark.parametrize(
    "texts",
    [
        (TEXT, TEXT.replace(",", " -").replace(".", "!!")),
        (TEXT, f"RT @shop_help: {TEXT}"),
        ("Claim your prize at http://a.example/1", "Claim your prize at www.b.example/xyz"),
        ("Call 0906 170 now to claim £900", "Call 0871-2 now to claim £1,250"),
        ("I don't want this card", "I dont want this card"),
        (TEXT, TEXT.replace("Monday", "Friday").replace("cups", "plates")),
        (TEXT, f"{LONG[:4000]} {TEXT} {LONG[4000:]}"),
        (LONG, " ".join("x" if place % 12 == 0 else word for place, word in enumerate(LONG.split()))),
        ("送餐速度很快，包装也很好，下次还会再来这家店", "送餐速度很快包装也不错，下次还会再来这家店！"),
        (
            "この店の料理はとても美味しくて、店員さんも親切でした",
            "この店の料理はとても美味しくて店員さんも丁寧でした。",
        ),
        ("อาหารร้านนี้อร่อยมากและพนักงานบริการดีเยี่ยม", "อาหารร้านนี้อร่อยมากและพนักงานบริการดีเยี่ยมค่ะ"),
        (
            "Посылка пришла в понедельник, но коробка была совсем мокрой",
            "Посылка пришла в среду но коробка была совсем мокрой",
        ),
        ("وصل الطرد يوم الاثنين لكن الصندوق كان مبللا جدا", "وصل الطرد يوم الجمعة، لكن الصندوق كان مبللا جدا"),
        ("पार्सल सोमवार को आया लेकिन डिब्बा पूरी तरह गीला था", "पार्सल शुक्रवार को आया लेकिन डिब्बा पूरी तरह गीला था।"),
        ("le café était très bon", "le cafe\u0301 e\u0301tait tre\u0300s b\u200bon"),
        ("ok", "Ok!"),
        ("Great product, thanks", "great product thanks!!"),
        ("好吃又便宜。", "好吃又便宜！"),
        ("café très bon", "cafe\u0301 tre\u0300s bon"),
        ("བཀྲ་ཤིས་བདེ་ལེགས", "བཀྲ་ཤིས་བདེ་ལེགས།"),
        ("STRASSE", "straße"),
        ("Section 2", "Section 2."),
        ("thanks @amy", "RT @bob: thanks"),
        ("Thank you!", "thank yuo"),
        ("Where is my transfer?", "Where is my tranfer"),
        ("Wrong exchange rate", "Wrong exchenge rate"),
        ("My topup failed", "My top-up failed"),
        ("Where are the virtual cards?", "Where are the virtual cards located?"),
        ("You may stop using the services at will", f"{TEXT} You may stop using the services at will."),
    ],
    ids=lambda texts: ascii(texts[1][:24]),
)
def test_changed_copies_are_found_from_both_sides(texts):
    result = near(texts[:1], texts[1:])
    assert [overlap.overlap for overlap in result.overlaps] == [1, 1]
    assert result.findings()[0].severity == "problem"


@pytest.mark.parametrize(
    "texts",
    [
        ("1.", "2."),
        ("1.", "1)"),
        ("Section 1", "Section 2"),
        ("It is not working", "It is now working"),
        ("Very good food", "Very good mood"),
        ("Model xk2000", "Model xk2001"),
        ("horse", "house"),
        ("", "?"),
        ("3. Limitation of Liability", "12. Limitation of liability."),
        ("How do I activate my new card?", "How do I cancel my new card?"),
        ("Can you tell me how I can reset my password?", "Can you tell me how I can close my account?"),
        ("the box was wet", TEXT),
        ("w1 w2 w3 w4 w5 w6", "w7 w8 w9 w10 w11 w12"),
        (" ".join(LONG.split()[::200]), LONG),
        ("味道很好啊", "味道很差啊"),
    ],
    ids=lambda texts: ascii(texts[0][:24]),
)
def test_short_or_merely_related_texts_are_left_alone(texts):
    has_letters = all(any(map(str.isalpha, text)) for text in texts)
    assert [one.severity for one in near(texts[:1], texts[1:]).findings()] == ["passed" if has_letters else "unknown"]


def test_exact_copies_are_left_out_but_hide_no_near_duplicate():
    assert [overlap.overlap for overlap in near([TEXT], [TEXT.upper()]).overlaps] == [0, 0]
    result = near([TEXT, f"{TEXT} Thanks"], [TEXT])
    assert result.findings()[0].sentence == "1 of 2 training texts has a near-duplicate in test."


def test_the_threshold_decides():
    edited = TEXT.replace("Monday", "Friday").replace("cups", "plates")
    assert near([TEXT], [edited], threshold=0.85).examples()["similarity"].tolist() == [round(13 / 15, 3)]
    assert near([TEXT], [edited], threshold=0.9).examples().empty
    with refused("invalid-option", "80", option="threshold"):
        NearSettings(80)


def test_a_lower_threshold_reaches_shorter_texts_and_a_typo_counts_in_letters():
    texts = ["How do I activate my new card?"], ["How do I cancel my new card?"]
    assert near(*texts, threshold=0.75).examples()["similarity"].tolist() == [round(6 / 7, 3)]
    assert near([TEXT], [TEXT.replace("parcel", "parcle")], threshold=0.95).examples()["similarity"][0] > 0.98
    assert near(["Thank you"], ["Thank yuo"], threshold=0.9).examples().empty


def test_the_search_for_typos_agrees_with_brute_force():
    draw = random.Random(0)
    texts = sorted({"".join(draw.choices("abc", k=draw.randint(8, 10))) for _ in range(600)})
    truth = {(a, b) for a in range(len(texts)) for b in range(a) if typo_similarity(texts[a], texts[b])}
    found = {(max(pair), min(pair)) for *pair, _ in find_typos(texts)}
    assert found <= truth and len(found) >= 0.95 * len(truth) > 100


@pytest.mark.parametrize(("hosts", "leaked"), [(5, 5), (300, 0)])
def test_boilerplate_makes_no_copies_of_the_texts_that_hold_it(hosts, leaked):
    result = near([" ".join(f"t{host}w{word}" for word in range(40)) + f" {TEXT}" for host in range(hosts)], [TEXT])
    assert result.overlaps[1].overlap == leaked
    assert ("boilerplate" in codes(result.findings())) == (not leaked)


def test_pairs_with_different_labels_are_counted_and_shown():
    train = [(TEXT, "a"), (f"{TEXT} Sadly", "b"), ("Thank you", "a"), ("See you", "a")]
    result = check_near_duplicates(corpus_of(train=train, test=[("Thank you!", "b"), ("See you!", None)]))
    assert result.findings()[-1].sentence == "The labels differ in 2 of 3 pairs of near-duplicates."
    assert result.conflict_examples()["text"].tolist() == ["Thank you!", f"{TEXT} Sadly"]
    assert result.to_json()["near_conflicts"] == 2


def test_a_long_pair_is_shown_around_its_differences():
    markup = highlighted_pairs(near([LONG], [LONG.replace(" w1500 ", " other ")]).examples())
    assert len(markup) < 1500 and ">other</mark> w1501" in markup and ">w1500</mark>" in markup
    assert len(highlighted_pairs(near([LONG], [f"{LONG} {LONG.replace('w', 'v')}"]).examples())) < 1500


def test_one_split_shows_each_pair_once():
    result = check_near_duplicates(corpus_of(train=[(TEXT, "a"), (TEXT, "a"), (f"{TEXT}!", "a"), ("other", "b")]))
    assert result.to_json()["near_repeats"] == {"train": 2}
    assert result.within_examples()[["sample_id", "twin_sample_id"]].values.tolist() == [[2, 0]]


@pytest.mark.slow
@pytest.mark.parametrize("vocabulary", [6, 30, 2000])
def test_the_search_agrees_with_brute_force(vocabulary):
    draw, words = random.Random(0), [f"w{number}" for number in range(vocabulary)]
    train = [draw.choices(words, k=draw.randint(16, 40)) for _ in range(1200)]
    test = [[draw.choice(words) if draw.random() < 0.15 else word for word in text] for text in train[:150]]
    train, test = (list(map(" ".join, texts)) for texts in (train, test))
    sequences, others = WordSequences.of(list(map(words_only, encode_words(train + test)))), np.arange(len(train))
    truth = {
        row
        for row, text in enumerate(test, len(train))
        if text not in train and sequences.compare(others, np.full(len(train), row), 0.8)[0].any()
    }
    found = set(near(train, test).overlaps[0].rows)
    assert found <= truth
    assert len(found) >= 0.95 * len(truth) > 50


def test_a_template_is_found_with_few_links_a_text():
    texts = [f"Dear n{number}, your order has left our store and will be with you soon" for number in range(3000)]
    result = near(texts[:2500], texts[2500:])
    assert [overlap.ratio for overlap in result.overlaps] == [1, 1]
    assert len(build_graph(result.index, 0.8).sources) < 20 * len(texts)


def test_differences_are_shown_and_stay_text():
    text, twin = "👩‍🔬 THE box was  wet", "RT: 👩‍🔬 the box was dry"
    spans, twin_spans = diff_spans(text, twin)
    assert [text[span.start : span.end] for span in spans] == ["wet"]
    assert [twin[span.start : span.end] for span in twin_spans] == ["RT:", "dry"]
    markup = highlighted_pairs(near([TEXT], [f"<b>{TEXT}"]).examples())
    assert "&lt;b&gt;</mark>" in markup and "<b>" not in markup


@pytest.mark.slow
def test_a_real_encoder_finds_a_paraphrase():
    pytest.importorskip("sentence_transformers")
    train = ["How can I change my PIN number?", "The weather in Lisbon was lovely", TEXT]
    test = ["What is the way to change my PIN number?", "My order has never been delivered", f"{TEXT} Thanks"]
    try:
        result = near(train, test, encoder=paraphrases.ENCODERS["English"])
    except InputError as error:
        pytest.skip(str(error))
    assert result.paraphrase_examples()[["text", "twin_text"]].values.tolist() == [[test[0], train[0]]]
    assert result.findings()[-1].severity == "note"


def test_too_many_texts_for_paraphrases_are_refused(monkeypatch):
    monkeypatch.setattr(paraphrases, "MAX_TEXTS", 1)
    with refused("over-limit", "at most 1 ", option="paraphrases"):
        near([TEXT], ["My order has never been delivered"], encoder="any")


def test_checks_share_one_index():
    corpus = corpus_of(train=[(TEXT, "a")])
    assert check_near_duplicates(corpus).index is index_of(corpus)


def test_a_corpus_is_searched_once_for_each_setting():
    corpus = corpus_of(train=[(TEXT, "a")], test=[(f"{TEXT} Again.", "a")])
    usual, strict = check_near_duplicates(corpus), check_near_duplicates(corpus, NearSettings(1))
    assert check_near_duplicates(corpus, NearSettings()) is usual
    assert (usual.settings.threshold, strict.settings.threshold) == (0.8, 1)
