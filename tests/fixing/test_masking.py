import json

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.audit.personal_data import check_personal_data
from pyhighlights_core.fixing.bulk import write_bulk
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.fix_files import fix_corpus
from pyhighlights_core.fixing.masking import mask_personal_data
from pyhighlights_core.io import read_corpus
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import with_edits
from tests.helpers import codes, corpus_of

FILE = """id,text,label,sender
007,"Ring +44 20 7946 0958, please",a,jo@example.com
008,  nothing here  ,b,
009,write to help@example.com,a,
"""


def masking(draft):
    return mask_personal_data(draft, check_personal_data(draft.audited))


def stored(workspace, corpus):
    corpus = workspace.corpus(workspace.store(corpus))
    log = EditLog.of(workspace, corpus)
    return corpus, log, lambda: Draft(corpus, corpus).followed_by(log.decisions())


def test_masking_is_one_action_that_leaves_highlights_on_their_words_and_can_be_undone(workspace):
    rows = [
        ("phone 020 7946 0958 for a refund by email", "a", {"highlights": [0, 0, 0, 0, 0, 0, 1, 0, 1]}),
        ("pay 4111 1111 1111 1111 card now", "b", {"highlights": [0, 1, 1, 1, 1, 0, 1]}),
    ]
    corpus, log, draft = stored(workspace, corpus_of(train=rows))
    preview = masking(draft())
    action = write_bulk(log, preview, "Ada")
    assert write_bulk(log, preview, "Ada") is None and not masking(draft()).edits
    train = with_edits(workspace, corpus).corpus.splits["train"]
    assert train["text"].tolist() == ["phone [phone] for a refund by email", "pay [card] card now"]
    assert list(map(list, train["highlights"])) == [[0, 0, 0, 0, 1, 0, 1], [0, 1, 0, 1]]
    log.undo("Ada", action=action)
    assert with_edits(workspace, corpus).corpus.fingerprint == corpus.fingerprint


def test_it_goes_by_the_texts_as_they_stand_and_spares_a_kept_row(workspace):
    texts = ["kept a@example.com", "gone b@example.com", "clean", "hi c@example.com"]
    _, log, draft = stored(workspace, corpus_of(train=[(text, "a") for text in texts]))
    decided = [(0, "keep", True, "", "personal-data"), (1, "removed", True), (2, "text", "hi d@example.com")]
    log.append([draft().edit(*one) for one in decided], "Bo")
    preview = masking(draft())
    assert preview.table["before"].tolist() == ["hi d@example.com", "hi c@example.com"]
    assert codes(preview.notes) == ["rows-spared", "masking-makes-copies"]


@pytest.mark.parametrize("is_kept", [False, True])
def test_the_users_file_comes_back_masked_and_says_where_personal_data_is_left(workspace, tmp_path, is_kept):
    (tmp_path / "mail.csv").write_bytes(FILE.encode())
    corpus, wanted = read_corpus(tmp_path / "mail.csv"), FILE.replace("+44 20 7946 0958", "[phone]")
    if is_kept:
        corpus, log, draft = stored(workspace, corpus)
        log.append([draft().edit(2, "keep", True, subject="personal-data")], "Bo")
    own = fix_corpus(corpus, mask_personal_data=True, workspace=workspace)
    assert own.data.decode() == (wanted if is_kept else wanted.replace("help@example.com", "[email]"))
    assert {"personal-data-masked", "changes-unmasked", "personal-data-in-columns"} <= set(codes(own.notes))


def _page(fingerprint):
    from pages.audit import personal_data
    from pages.audit.fix import many
    from pages.audit.fix.desk import desk_of
    from pages.widgets import visitor
    from pyhighlights_core.audit.audit import Audit
    from pyhighlights_core.audit.personal_data import check_personal_data

    corpus = visitor.workspace().corpus(fingerprint)
    audit, desk = Audit(corpus, personal_data=check_personal_data(corpus)), desk_of(corpus)
    desk.refresh()
    personal_data.render(audit)
    many.render(desk, audit)


def test_the_section_leads_to_the_preview_and_one_press_masks(workspace):
    corpus, *_ = stored(workspace, corpus_of(train=[("hi c@example.com", "a"), ("clean", "b")]))
    page = AppTest.from_function(_page, args=[corpus.fingerprint], default_timeout=120).run()
    page.button("open-masking").click().run()
    assert page.dataframe[-1].value[["masked", "text"]].to_numpy().tolist() == [["c@example.com", "hi [email]"]]
    next(button for button in page.button if button.key.startswith("fix-apply")).click().run()
    assert not page.exception
    assert with_edits(workspace, corpus).corpus.splits["train"]["text"].tolist() == ["hi [email]", "clean"]


def test_the_command_masks(highlights, tmp_path):
    (source := tmp_path / "mail.csv").write_bytes(FILE.encode())
    result = highlights("fix", str(source), "--mask-personal-data", "--out", str(tmp_path / "out.csv"), "--json")
    assert json.loads(result.stdout)["changed"] == 2
    assert "Ring [phone], please" in (tmp_path / "out.csv").read_text()
