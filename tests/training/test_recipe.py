"""Which model a run gets, and what it is told about downloads and taught words. Nothing is trained."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.models.settings import Settings, parse_stored_settings
from pyhighlights_core.models.taught import Phrases
from pyhighlights_core.models.word_encoder import ENGLISH, MULTILINGUAL
from pyhighlights_core.training import recipe
from pyhighlights_core.training.artefacts import hiding_artefacts
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.launch import plan_manifests
from pyhighlights_core.training.plan import plan_training
from tests.helpers import codes, corpus_of, refused


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.delenv(recipe.WORD_ENCODER)
    return plan_training(corpus_of(train=[(f"the room was {'a' * day}", "ab"[day % 2]) for day in range(1, 40)]))


def manifest(plan, model="fr", **settings):
    return plan_manifests(plan, Grid([model], settings=settings))[0]


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("I lost my card and need a new one", ENGLISH),
        ("lol u r gr8 😀 thx for the pic", ENGLISH),
        ("Das Zimmer war in Ordnung, aber laut", MULTILINGUAL),
        ("la camera era pulita e il personale gentile", MULTILINGUAL),
        ("送 餐 很 快", MULTILINGUAL),
        ("the room was fine and clean. La habitación estaba limpia", MULTILINGUAL),
        ("a b c a b " * 50, ""),
    ],
)
def test_the_word_encoder_follows_the_language(text, encoder):
    assert recipe.word_encoder_for([text.split()]) == encoder


@pytest.mark.parametrize("changes", [{}, {"sparsity": 0.1, "epochs": 2, "recipe": "workbench", "never": "room"}])
def test_the_default_has_word_vectors(plan, changes):
    assert manifest(plan, **changes).settings["word_encoder"] == ENGLISH


@pytest.mark.parametrize(
    "changes",
    [{"recipe": "scratch"}, {"recipe": "published"}, {"model": "mcd"}, {"hidden_size": 32}, {"encoder": "gru"}],
)
def test_what_was_chosen_means_what_it_did(plan, changes):
    assert manifest(plan, **changes).settings["word_encoder"] == ""
    with refused("conflicting-options"):
        manifest(plan, **changes, word_encoder=ENGLISH)


def test_methods_are_compared_on_one_encoder(plan):
    assert [one.settings["word_encoder"] for one in plan_manifests(plan, Grid(["fr", "mcd"]))] == ["", ""]


def test_a_stored_run_keeps_its_gru():
    assert parse_stored_settings({"recipe": "workbench"}).hub_model is None


def test_a_download_is_announced_with_its_size_until_it_is_done(plan, monkeypatch):
    monkeypatch.setattr(recipe, "local_revision", lambda name: None)
    (note,) = (note for note in manifest(plan).notes if note.code == recipe.DOWNLOAD)
    assert "91 MB" in note
    assert recipe.DOWNLOAD not in codes(manifest(plan, recipe="scratch").notes)
    monkeypatch.setattr(recipe, "local_revision", lambda name: "abc")
    assert recipe.DOWNLOAD not in codes(manifest(plan).notes)


def test_several_labels_or_none_are_refused(plan):
    with refused("multi-label"):
        plan_training(dataclasses.replace(plan.corpus, multi_label=True))
    with refused("too-few-classes"):
        plan_training(corpus_of(train=[("good", None), ("bad", None)]))


@pytest.mark.parametrize("typed", ["room, the  room,", ["room", "the room"], [["room", "the room"]]])
def test_phrases_come_as_a_string_or_a_list(plan, typed):
    (only,) = plan_manifests(plan, Grid(settings={"never": typed}))
    assert only.settings["never"] == ("room", "the room")


def test_a_mistyped_or_contradicted_phrase_is_pointed_out(plan):
    assert "phrase-not-found" in codes(manifest(plan, always="rooom").notes)
    assert "phrase-not-found" not in codes(manifest(plan, always="Room").notes)
    with refused("conflicting-options", "room"):
        manifest(plan, never="Room", always="room")


@pytest.mark.parametrize(
    ("phrase", "text", "covered"),
    [
        ("sent via app", "fine. Sent, via APP! bye", [1, 2, 3]),
        ("art", "the start of art", [3]),
        ("don't", "I don’t know", [1]),
        ("not able", "notable but not able", [2, 3]),
        (":)", "fine :) bye", [1]),
        ("送餐", "很 快 送 餐 好", [2, 3]),
    ],
)
def test_a_phrase_is_found_as_people_type_it(phrase, text, covered):
    assert Phrases([phrase]).covered(text.split()).nonzero()[0].tolist() == covered


def test_a_phrase_is_found_among_characters():
    assert Phrases(["a b c"], "").covered(list("xxabcxx")).nonzero()[0].tolist() == [2, 3, 4]


def test_a_few_marked_texts_move_the_share_only_a_little(plan):
    few = dataclasses.replace(plan, annotated=3, partial_rate=0.4, rate_error=0.1)
    assert few.settings().sparsity == 0.23


@given(st.lists(st.sampled_from(["a", "ab", "b", "A!"]), max_size=8))
def test_a_word_covers_just_its_own_tokens(tokens):
    assert Phrases(["a"]).covered(tokens).tolist() == [token in ("a", "A!") for token in tokens]


def test_artefacts_join_the_words_that_are_never_a_reason(plan):
    judgements = {"words:was": "artefact", "words:the": "evidence", "length": "artefact"}
    hidden = hiding_artefacts(manifest(plan, never="room"), judgements)
    assert Settings(**hidden.settings).never == ("room", "was")
    assert {"artefacts-hidden", "artefacts-not-hidden"} <= set(codes(hidden.notes))
    for changes in ({"hide_artefacts": False}, {"recipe": "published"}):
        assert hiding_artefacts(manifest(plan, **changes), judgements).settings["never"] == ()
