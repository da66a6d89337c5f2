from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.fixing import history
from pyhighlights_core.fixing.bulk import accept_suggestions, keep_one_copy, remove_phrase, write_bulk
from pyhighlights_core.fixing.fix_files import fix_corpus
from pyhighlights_core.fixing.phrases import whole_phrase
from pyhighlights_core.workspace.corrections import cell_edit
from tests.fixing.desk import Desk, faulty
from tests.helpers import codes, corpus_of, refused


def texts(corpus):
    return [text for frame in corpus.splits.values() for text in frame["text"]]


def test_keeping_one_copy_is_the_repair_as_one_action_that_can_be_undone_after_the_next_audit(workspace):
    desk, repair = Desk(workspace, faulty()), Repair(near_duplicates=True)
    preview = keep_one_copy(desk.draft, repair)
    action = write_bulk(desk.log, preview, "Ada")
    assert write_bulk(desk.log, preview, "Ada") is None
    assert (desk.edited().fingerprint, desk.issues) == (repair.apply(desk.corpus).fingerprint, [])
    again = desk.audited_again()
    again.log.undo("Ada", action=action)
    assert again.draft.is_ahead and again.edited().fingerprint == desk.corpus.fingerprint


def test_rows_that_a_person_kept_or_labelled_are_spared(workspace):
    desk = Desk(workspace, faulty())
    desk.log.append(desk.asked("leak").keep.edits(), "Ada")
    desk.set(1, "label", "a")
    preview = keep_one_copy(desk.draft, Repair())
    assert preview.table["text"].tolist() == ["torn", "twice", ""] and "rows-spared" in codes(preview.notes)


def test_a_preview_is_refused_once_a_copy_that_it_keeps_is_gone(workspace):
    desk = Desk(workspace, faulty())
    preview = keep_one_copy(desk.draft, Repair())
    desk.set(9, "removed", True, "Bo")
    with refused("preview-outdated"):
        write_bulk(desk.log, preview, "Ada")
    assert len(desk.log.decisions().entries) == 1


def test_an_old_tab_cannot_remove_the_copy_that_a_bulk_action_left(workspace):
    desk = Desk(workspace, faulty())
    write_bulk(desk.log, keep_one_copy(desk.draft, Repair()), "Ada")
    desk.set(9, "removed", True, "Bo", seen=0)
    assert "leaked" in texts(desk.edited()) and desk.issues[0] == "clash"


def test_the_command_spares_what_the_page_spares(workspace):
    desk = Desk(workspace, faulty())
    desk.log.append([cell_edit(desk.corpus, "train", 0, "highlights", [0])], "Bo", "review")
    desk.set(1, "label", "a")
    fixed = fix_corpus(desk.corpus, remove_leakage=True)
    assert fixed.removed == len(keep_one_copy(desk.draft, Repair()).table) == 3
    assert "rows-spared" in codes(fixed.notes)


def test_votes_that_never_saw_a_decision_do_not_outvote_it(workspace):
    desk = Desk(workspace, faulty())
    desk.set(8, "label", "a")
    for annotator in "Bo", "Cy":
        desk.set(8, "label", "b", annotator, place="label studio", seen=0)
    assert (desk.draft.state(8).label, desk.issues[0]) == ("a", "clash")


def test_the_other_of_two_equal_rows_can_be_removed_instead(workspace):
    desk = Desk(workspace, faulty())
    action = desk.set(4, "removed", True)
    again = desk.audited_again()
    again.log.undo("Ada", action=action)
    again.set(5, "removed", True)
    assert not again.audited_again().draft.is_ahead


def test_suggestions_spare_held_out_rows_unasked_and_a_persons_label_always(workspace):
    corpus = corpus_of(train=[("one", "a"), ("two", "a"), ("both", "a"), ("z", "b")], test=[("both", "a"), ("t", "a")])
    desk = Desk(workspace, corpus, ["one", "two", "both", "t"])
    desk.set(1, "label", "a", place="review")
    preview, whole = accept_suggestions(desk.worklist), accept_suggestions(desk.worklist, held_out=True)
    assert (preview.table["text"].tolist(), codes(preview.notes)) == (["one"], ["held-out-left-out"])
    assert (whole.table["text"].tolist(), codes(whole.notes)) == (["one", "both", "both", "t"], ["held-out-changed"])
    write_bulk(desk.log, preview, "Ada")
    assert desk.edited().splits["train"]["label"].tolist() == [1, 0, 0, 1]


def test_a_phrase_is_one_rule_and_its_preview_is_what_happens(workspace):
    desk = Desk(workspace, corpus_of(train=[("Bad. Sent  by X", "a"), ("sent by x", "b"), ("consent by x", "a")]))
    preview = remove_phrase(desk.draft, " sent by  x")
    assert (preview.table["after"].tolist(), codes(preview.notes)) == (["Bad.", ""], ["texts-emptied"])
    write_bulk(desk.log, preview, "Ada")
    assert (len(desk.log.decisions().entries), texts(desk.edited())) == (1, ["Bad.", "", "consent by x"])
    assert not remove_phrase(desk.draft, "sent by x").edits
    desk.set(1, "text", "typed, sent by x")
    write_bulk(desk.log, remove_phrase(desk.draft, "sent by x"), "Ada")
    assert texts(desk.edited())[1] == "typed,"


def test_a_phrase_grows_to_its_footer_but_not_into_the_sentence_before():
    rows = [(f"Clause {at}. [Drafted by Acme & Co, do not copy.]", "a") for at in range(9)] + [("by Acme itself", "b")]
    assert whole_phrase(corpus_of(train=rows), "by Acme") == "[Drafted by Acme & Co, do not copy.]"


def test_the_history_tells_each_edit_and_one_of_an_action_is_undone_and_redone(workspace):
    desk = Desk(workspace, faulty())
    desk.set(11, "label", "b", "Bo")
    write_bulk(desk.log, keep_one_copy(desk.draft, Repair()), "Ada")
    bulk, single = history.actions(desk.log.decisions())
    assert history.history_table(desk.draft).loc[single.id, ["who", "id", "before", "after"]].tolist() == [
        "Bo",
        "test:2",
        "a",
        "b",
    ]
    assert [action.id for action, _ in history.search(desk.draft, "TEST:2")] == [single.id]
    desk.log.undo("Ada", entries=[bulk.entries[0].id])
    assert [desk.draft.state(row).is_removed for row in (0, 1)] == [False, True]
    desk.log.undo("Ada", entries=history.undoings(desk.log.decisions(), bulk.entries))
    table = history.history_table(desk.draft)
    assert desk.draft.state(0).is_removed and table["change"].tolist()[:3] == ["Redo", "Undo", "Removed"]


def test_an_undone_removal_that_a_copy_cannot_show_is_told(workspace):
    desk = Desk(workspace, faulty())
    action = desk.set(11, "removed", True)
    copy = Desk(workspace, Repair().apply(desk.edited()))
    copy.log.undo("Ada", action=action)
    assert (codes(copy.draft.view.out_of_reach()), desk.draft.view.out_of_reach()) == (["undo-too-late"], [])
