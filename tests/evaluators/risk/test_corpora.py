from dataclasses import replace

from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.tables import corpus_task
from tests.helpers import corpus_of, refused


def test_one_of_several_labels_is_asked_about_in_every_set_that_holds_it():
    sets = ["anger", "anger, joy", "joy", "(none)"] * 5
    corpus = replace(corpus_of(test=[(f"{name} {n}", name) for n, name in enumerate(sets)]), multi_label=True)
    rows = plan_risk(corpus, corpus_task(corpus, "anger"), "m").rows
    assert len(rows) == 20 and rows["label"].tolist() == rows["feature:text"].str.contains("anger").tolist()
    with refused("too-many-classes", '"joy"', option="positive"):
        plan_risk(corpus, None, "m")


def test_a_corpus_without_labels_is_refused():
    with refused("no-labels"):
        plan_risk(corpus_of(train=[("a", None), ("b", None)]), None, "m")
