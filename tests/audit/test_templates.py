import random

import pytest

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.prepare.splitter import Splitter
from tests.helpers import codes, corpus_of

PROMPT = (
    "Read the customer remark below with care and decide whether the writer is pleased or displeased with the "
    "product, then answer with exactly one word and give no explanation of any kind."
)
OTHER = "You are a careful assistant who sorts the messages of a small shop into two piles for its busy owner."
CHINESE = "请仔细阅读下面的顾客评论，判断作者对这件商品是否满意，然后只用一个词回答，不要给出任何解释。"
WRAPPERS = {
    "before": lambda row, text: f"{PROMPT} Remark: {text}",
    "after": lambda row, text: f"{text}\n\n{PROMPT}",
    "around": lambda row, text: f"{PROMPT} Remark:{text} Your answer, in one word:",
    "numbered": lambda row, text: f"Task {row}. {PROMPT} {text} Answer:",
    "half": lambda row, text: f"{PROMPT} {text}" if row % 2 else text,
    "two": lambda row, text: f"{PROMPT} {text}" if row % 2 else f"{text} {OTHER}",
    "unspaced": lambda row, text: f"{CHINESE}{text}。答案：",
}


def generated(wrap=lambda row, text: text):
    """40 training and 12 test texts. The first three in test are near-duplicates: a word, a typo and signs apart."""
    draw = random.Random(0)
    words = ["".join(draw.choices("bcdfglmnp", k=6)) for _ in range(500)]
    texts = [" ".join(draw.sample(words, size)) for size in [12, 3, 2, *draw.choices(range(3, 9), k=46)]]
    texts[40:40] = [texts[1][:-1] + "x", f"{texts[0]} indeed", f"{texts[2]}!!"]
    rows = [(wrap(row, text), "ab"[row % 40 > 2 and row % 2]) for row, text in enumerate(texts)]
    return corpus_of(train=rows[:40], test=rows[40:])


def outcome(corpus):
    pairs = check_near_duplicates(corpus).pairs("across")[["sample_id", "twin_sample_id", "similarity"]]
    removed = Repair(near_duplicates=True).apply(corpus).receipt.steps[-1].removed
    clusters = near_clusters(index_of(corpus)).tolist()
    return (
        pairs.values.tolist(),
        sorted((one.split, one.sample_id) for one in removed),
        list(map(clusters.index, clusters)),
    )


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_the_audit_repair_and_label_clusters_see_what_they_see_without_the_template(wrap):
    bare, wrapped = generated(), generated(wrap)
    assert outcome(bare)[1] == [("train", 0), ("train", 1), ("train", 2)]
    assert outcome(wrapped) == outcome(bare)
    assert "template" in codes(check_near_duplicates(wrapped).findings())
    assert "template" not in codes(check_near_duplicates(bare).findings())


def test_the_note_quotes_the_template_and_flags_no_row():
    (note,) = [one for one in check_near_duplicates(generated(WRAPPERS["half"])).findings() if one.code == "template"]
    assert '26 of 52 texts share a prompt or template: "Read the customer remark below' in note.sentence
    assert not note.rows


def test_a_few_reworded_prompts_are_no_near_duplicates_of_each_other():
    reworded = generated(lambda row, text: f"{PROMPT.replace('writer', 'buyer') if row in (9, 50) else PROMPT} {text}")
    assert outcome(reworded) == outcome(generated())


def test_a_form_letter_is_still_a_near_duplicate():
    names = [first + second for first in "bcdfg" for second in ("ana", "ella", "ory", "uno")]
    rows = [(f"Dear {name}, {PROMPT} Go to {name}ton. {OTHER} Yours, {name}son", "a") for name in names]
    near = check_near_duplicates(corpus_of(train=rows[:15], test=rows[15:]))
    assert (near.pair_counts()["across"], "template" in codes(near.findings())) == (5, False)


def test_a_template_does_not_change_how_the_splitter_cuts():
    bare, wrapped = (Splitter(resplit=True).apply(one) for one in (generated(), generated(WRAPPERS["before"])))
    assert [text.partition("Remark: ")[2] for text in wrapped.splits["test"]["text"]] == list(
        bare.splits["test"]["text"]
    )


SHORT_PROMPTS = {
    "one": ["Classify the sentiment of this review:"],
    "three": [
        "Classify the sentiment of this review:",
        "Is the following remark positive or negative?",
        "Tell me how the buyer feels here:",
    ],
    "reworded": [
        f"Please {verb} the mood of the following {noun}:"
        for verb in ("rate", "judge", "name")
        for noun in ("text", "review")
    ],
}


@pytest.mark.parametrize("prompts", SHORT_PROMPTS.values(), ids=SHORT_PROMPTS)
def test_short_prompts_that_vary_hide_no_near_duplicate_and_make_none(prompts):
    wrapped = generated(lambda row, text: f"{prompts[row % len(prompts)]} {text}")
    assert outcome(wrapped) == outcome(generated())
    assert "template" in codes(check_near_duplicates(wrapped).findings())


def test_a_usual_opening_of_a_few_texts_is_no_prompt():
    opened = generated(lambda row, text: f"I would like to know {text}" if row % 5 == 4 else text)
    assert "template" not in codes(check_near_duplicates(opened).findings())
