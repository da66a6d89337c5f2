import pickle

import pytest

from pyhighlights_core.models.settings import parse_settings
from pyhighlights_core.training.launch import start_training
from pyhighlights_core.training.plan import plan_training
from tests.helpers import codes, corpus_of, refused


def rows(prefix, highlights=None, n=20):
    return [(f"{prefix} number {i} here", "ab"[i % 2], {"highlights": highlights}) for i in range(n)]


def test_only_training_highlights_set_the_default_sparsity():
    dense = [1, 1, 1, 1]
    plan = plan_training(corpus_of(train=rows("x", [1, 0, 0, 0]), val=rows("y", dense), test=rows("z", dense)))
    assert plan.settings().sparsity == 0.25
    assert plan.settings({"sparsity": "0.4"}).sparsity == 0.4
    assert (
        plan_training(corpus_of(train=rows("x"), val=rows("y", dense), test=rows("z", dense))).settings().sparsity
        == 0.2
    )


def test_a_text_that_is_wholly_highlighted_does_not_say_how_much_to_keep():
    plan = plan_training(
        corpus_of(
            train=rows("x", [1, 0, 0, 0]) + rows("w", [1] * 4) + rows("v", [0] * 4), val=rows("y"), test=rows("z")
        )
    )
    assert plan.settings().sparsity == 0.25
    assert plan.settings({"supervised": True}).sparsity == 0.417


def test_the_published_recipe_has_the_published_defaults():
    settings = plan_training(corpus_of(train=rows("x"))).settings({"recipe": "published", "hidden_size": 8})
    assert (settings.sparsity, settings.contiguity_weight, settings.batch_size, settings.hidden_size) == (
        0.15,
        2,
        32,
        8,
    )


def test_missing_splits_are_cut_and_the_plan_says_so():
    plan = plan_training(corpus_of(train=rows("x", n=100)))
    assert plan.corpus.sizes == {"train": 80, "val": 10, "test": 10}
    assert "10 validation rows and 10 test rows" in plan.notes[0]
    assert not plan.leak_warning


def test_a_leak_is_named():
    plan = plan_training(corpus_of(train=rows("x"), val=rows("y"), test=rows("X", n=3) + rows("z", n=7)))
    assert plan.leak_warning.startswith("3 of 10 test texts are also in training. Scores")


def test_a_class_that_training_lacks_is_named():
    plan = plan_training(corpus_of(train=rows("x"), val=rows("y"), test=[("new", "c"), ("other", None)]))
    assert codes(plan.notes) == ["unlabelled-rows", "class-not-in-training"]
    assert "1 test text" in plan.notes[0] and '"c"' in plan.notes[1]


@pytest.mark.parametrize(
    ("splits", "arguments", "code", "facts"),
    [
        ({"train": [("x", "a"), ("y", "a")], "test": [("z", "b")]}, {}, "too-few-classes", ['"a"']),
        ({"test": rows("x")}, {}, "missing-split", []),
        ({"train": rows("x"), "val": [("y", None)]}, {}, "no-labels", ["validation"]),
        ({"train": rows("x")}, {"settings": {"epoch": 3}}, "unknown-setting", ['"epoch"']),
        ({"train": rows("x")}, {"settings": {"sparsity": "15"}}, "invalid-option", ["sparsity", '"15"']),
        ({"train": rows("x")}, {"settings": {"learning_rate": "nan"}}, "invalid-option", ["learning_rate"]),
        ({"train": rows("x")}, {"model": "bert"}, "invalid-option", ['"bert"']),
        ({"train": rows("x")}, {"settings": {"supervised": True}}, "no-highlights", []),
        (
            {"train": rows("x", [1, 0, 0, 0])},
            {"model": "genspp", "settings": {"supervised": True}},
            "conflicting-options",
            ["GenSPP", "supervised"],
        ),
        ({"train": rows("x")}, {"settings": {"finetune": True}}, "conflicting-options", ["(encoder)"]),
        (
            {"train": rows("x")},
            {"settings": {"encoder": "a/b", "embeddings": "a/b"}},
            "conflicting-options",
            ["(embeddings)"],
        ),
        ({"train": rows("x")}, {"settings": {"embeddings": "glove.6B.txt"}}, "missing-file", ["glove.6B.txt"]),
        ({"train": rows("x")}, {"seeds": 3}, "invalid-option", ["--seeds"]),
        ({"train": rows("x")}, {"model": "grounded"}, "missing-option", ["--knowledge"]),
        ({"train": rows("x")}, {"seeds": [2**40]}, "invalid-option", ["--seeds"]),
    ],
)
def test_what_cannot_train_is_refused_before_a_run_exists(workspace, splits, arguments, code, facts):
    with refused(code, *facts):
        start_training(corpus_of(**splits), **arguments)
    assert workspace.runs() == []


def test_near_duplicates_and_shared_groups_are_leaks_too():
    clause = "the supplier may end this agreement at any time and without giving a reason"
    train, test = [*rows("x"), (clause, "a", {"by": "Ann"})], [(f"{clause}, really", "a"), ("hi", "b", {"by": "Ann"})]
    warning = plan_training(corpus_of(train=train, val=rows("y"), test=test, group="by")).leak_warning
    assert "near-duplicate" in warning
    assert '"by"' in warning


def test_an_error_about_a_setting_names_it_and_can_be_pickled():
    with refused("invalid-option", '"20"', option="sparsity") as caught:
        parse_settings({"sparsity": 20})
    assert "--sparsity" not in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).note == caught.value.note
