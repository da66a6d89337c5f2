"""Fixing pairs, sets of labels and corpora without labels. The texts are generated."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core import AnnotationAggregator, LabelMapper, Splitter, audit_corpus, fix_corpus
from pyhighlights_core.corpus.agreement import agreement
from pyhighlights_core.fixing.bulk import remove_phrase, write_bulk
from pyhighlights_core.fixing.doubts import reason_to_doubt
from pyhighlights_core.fixing.label_decisions import FOR_MANY
from pyhighlights_core.fixing.label_sets import change_labels, merge_conflicts
from pyhighlights_core.fixing.questions import question, retyped, text_parts
from pyhighlights_core.fixing.worklist import Item
from pyhighlights_core.workspace.recognition import likely_destination
from pyhighlights_core.workspace.versions import store_version
from tests.fixing.desk import Desk
from tests.helpers import codes, refused
from tests.io.own_files import loaded

PAIRS = """id,premise,hypothesis,label
a,a dog runs,an animal moves,yes
b,a cat sleeps,mail jo@example.com,no
c,a dog runs,a dog sits,no
"""
TITLED = "id,title,text,label\na,Fees,they rose,x\nb,Law,it changed,y\n"
SETS = {
    "a.csv": 'id,text,labels\na,one,0\nb,two,"0,1"\nc,two,"1,2"\nd,three,2\ne,four,1\n',
    "labels.txt": "law\nfee\ntax",
}


def fixed(corpus, workspace, **cells):
    own = fix_corpus(corpus, edits=pd.DataFrame(cells), workspace=workspace)
    return next(iter(own.files.values())).decode()


def labels(desk):
    corpus = desk.edited()
    return list(map(corpus.class_name, corpus.splits["train"]["label"]))


def test_the_issues_table_of_pairs_comes_back_by_either_column(workspace, tmp_path):
    corpus = loaded({"a.csv": PAIRS})
    table = audit_corpus(corpus).rows()
    table.loc[0, "hypothesis"] = "it moves"
    table.loc[2, "text"] = table.loc[2, "text"].replace("runs", "barks")
    # As a spreadsheet on Windows saves it.
    (tmp_path / "edits.csv").write_bytes(table.to_csv(index=False).replace("\n", "\r\n").encode())
    own = fix_corpus(corpus, edits=tmp_path / "edits.csv", mask_personal_data=True, workspace=workspace)
    wanted = PAIRS.replace("an animal", "it").replace("c,a dog runs", "c,a dog barks")
    assert own.data.decode() == wanted.replace("jo@example.com", "[email]")
    with refused("text-not-parted", "premise"):
        fixed(corpus, workspace, id=["a"], text=["a dog runs and moves"])
    with refused("contradicting-edits"):
        fixed(corpus, workspace, id=["c"], text=[table.loc[2, "text"]], premise=["a fox"])


def test_a_part_that_is_called_text_is_edited_under_that_name(workspace):
    corpus = loaded({"a.csv": TITLED}, text=["title", "text"])
    assert list(audit_corpus(corpus).rows())[-2:] == ["title", "text (part)"]
    written = fixed(corpus, workspace, id=["a", "b"], text=["they fell", "it changed"], title=["", "Laws"])
    assert written == TITLED.replace("rose", "fell").replace("Law", "Laws")


def test_a_parts_edit_a_phrase_and_a_side_kept_together_reach_the_next_version(workspace):
    more = "".join(f"r{at},premise {at // 2},claim {at},{'yes' if at % 2 else 'no'}\n" for at in range(40))
    store_version(workspace, corpus := loaded({"a.csv": PAIRS + more}), None)
    desk = Desk(workspace, Splitter(group="premise").apply(workspace.identify(corpus)))
    (row,) = desk.draft.find("an animal")
    assert text_parts(desk.draft, row) == {"premise": "a dog runs", "hypothesis": "an animal moves"}
    desk.log.append(retyped(desk.draft, row, ["a dog runs", "it moves"]), "Ada")
    write_bulk(desk.log, remove_phrase(desk.draft, "sleeps"), "Ada")
    held_out = text_parts(desk.draft, len(corpus.provenance.positions) - 1)["premise"]
    later = loaded({"a.csv": f"{PAIRS}{more}new,{held_out},a new claim,no\n"})
    later = workspace.corpus(store_version(workspace, later, desk.corpus.provenance.source.lineage))
    written = fix_corpus(later, workspace=workspace).data.decode()
    assert later.is_pair
    assert all(line in written for line in ("a,a dog runs,it moves,yes", "b,a cat,mail", "a new claim,no,test"))


@pytest.mark.parametrize("cell", ["law, tax", "TAX;law", '["tax", "law"]', "0,2", "tax law"])
def test_a_set_of_labels_is_edited_however_it_is_typed(workspace, cell):
    written = fixed(loaded(SETS), workspace, id=["a", "b", "d"], label=[cell, "law|fee", "(none)"])
    assert written == SETS["a.csv"].replace("one,0", 'one,"0,2"').replace("three,2", "three,[]")


def test_an_unknown_label_in_a_set_is_named(workspace):
    with refused("unknown-class", '"taxx" is'):
        fixed(loaded(SETS), workspace, id=["a"], label=["law; taxx"])


def test_a_conflict_between_sets_is_settled_by_a_new_set_and_can_be_undone(workspace):
    desk = Desk(workspace, loaded(SETS))
    assert len(desk.asked("conflict").answers) == 4
    action = write_bulk(desk.log, merge_conflicts(desk.worklist, "union"), "Ada")
    assert labels(desk)[1:3] == ["fee, law, tax"] * 2 and "conflict" not in desk.issues
    desk.log.undo("Ada", action=action)
    assert labels(desk)[1:3] == ["fee, law", "fee, tax"]


def test_a_label_is_changed_in_many_sets_but_not_in_one_that_a_person_decided(workspace):
    desk = Desk(workspace, loaded(SETS))
    desk.set(4, "label", "fee, law")
    preview = change_labels(desk.draft, add=["tax"], remove=["fee"], having=["fee"])
    write_bulk(desk.log, preview, "Bo")
    assert labels(desk) == ["law", "law, tax", "tax", "tax", "fee, law"]
    assert codes(preview.notes) == ["rows-spared"]


def test_copies_without_labels_are_fixed_and_a_label_is_refused(workspace):
    corpus = loaded({"a.csv": "text,split\nthe fee,train\nthe law,train\nthe law,train\nThe fee,test\n"})
    assert Desk(workspace, corpus).issues == ["leak", "repeat"]
    own = fix_corpus(corpus, remove_leakage=True, workspace=workspace)
    assert own.data.decode() == "text,split\nthe law,train\nThe fee,test\n"
    with refused("unknown-class", "no labels"):
        fixed(corpus, workspace, id=["a.csv:2"], label=["x"])


def _fix_tab(fingerprint):
    from pages.audit import download
    from pages.audit.fix import tab
    from pages.audit.fix.desk import desk_of
    from pages.widgets import visitor
    from pyhighlights_core import audit_corpus

    corpus = visitor.workspace().corpus(fingerprint)
    audit, desk = audit_corpus(corpus), desk_of(corpus)
    desk.refresh(audit)
    tab.render(desk, audit)
    download.render(corpus)


def test_a_set_is_changed_on_the_page_and_comes_in_the_download(workspace):
    stored = workspace.corpus(workspace.store(loaded(SETS)))
    page = AppTest.from_function(_fix_tab, args=[stored.fingerprint], default_timeout=120).run()
    assert [field.value for field in page.multiselect][:2] == [["fee", "law"], ["fee", "tax"]]
    page.multiselect[0].select("tax").run()
    assert not page.exception
    assert "**1 row changed, 0 removed.**" in [text.value for text in page.markdown]
    assert b'b,two,"0,1,2"' in fix_corpus(stored, workspace=workspace).files["a.csv"]


def test_a_doubt_about_one_label_of_a_set_changes_that_label_alone(workspace):
    desk = Desk(workspace, loaded(SETS))
    item = Item("label", [4], "fee, tax", None, True, (), "fee")
    desk.log.append([desk.draft.edit(4, "label", "fee, law", FOR_MANY)], "Bo")
    (answer,) = question(desk.draft, item).answers
    assert [edit.after for edit in answer.edits()] == ["fee, law, tax"]


def test_a_suggested_set_that_no_text_has_yet_has_its_reason(workspace):
    desk = Desk(workspace, loaded({"a.csv": "text,labels\nthe fee rose,fee\nno fee by law,fee;law\nit is due,tax\n"}))
    assert reason_to_doubt(desk.draft, Item("label", [0], "fee, tax", None, True, (), "fee"), 0).nearest == [1]


def test_annotators_are_combined_label_by_label_also_after_a_merge():
    votes = {"one": ["fee;law", "fee;tax", "fee;toll"], "two": ["law", "law", "fee;law"]}
    votes["three"] = ["tax;law;fee", "toll;law;debt", "debt"]
    rows = [f"{text},{cell},{who}" for text, cells in votes.items() for cell, who in zip(cells, "ABC", strict=True)]
    corpus = loaded({"a.csv": "\n".join(["text,labels,annotator", *rows])})
    assert "whole sets of labels" in agreement(corpus).label_sentence
    assert AnnotationAggregator().apply(corpus).fingerprint == corpus.fingerprint
    merged = AnnotationAggregator().apply(LabelMapper({"toll": "tax"}).apply(corpus))
    assert list(map(merged.class_name, merged.splits["train"]["label"])) == ["fee, tax", "law", "debt, law, tax"]


def test_texts_without_labels_are_known_again_in_their_next_version(workspace):
    first = "id,text\na,the fee rose\nb,the law changed\nc,the tax fell\n"
    lineage = workspace.lineage(workspace.corpus(workspace.store(loaded({"a.csv": first}))))
    assert likely_destination(workspace, loaded({"a.csv": first + "d,one more text\n"})).lineage.id == lineage
