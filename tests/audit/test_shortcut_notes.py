import numpy as np
import pytest

from pyhighlights_core.audit.shortcuts.scan import check_shortcuts
from pyhighlights_core.audit.shortcuts.sentences import wording_findings
from pyhighlights_core.audit.shortcuts.shortcut import ContingencyTable, Feature, Shortcut
from tests.helpers import codes, corpus_of


@pytest.mark.parametrize(
    ("phrase", "class_size", "is_told"),
    [("i", 5100, False), ("i am", 5100, False), ("sent by the app", 5100, True), ("autoreply", 3000, True)],
)
def test_a_common_word_of_the_usual_class_is_not_called_telltale(phrase, class_size, is_told):
    table = ContingencyTable(193, 195, class_size, 6000)
    feature = Feature(phrase, "words", phrase, f"have {phrase}", tuple(phrase.split()))
    shortcut = Shortcut(feature, 0, "ham", table, table, 0.001, {}, None, np.arange(195))
    assert shortcut.telltale
    assert codes(wording_findings([shortcut], "train")) == ["telltale-wording"] * is_told


def findings_with(middle):
    """On 600 texts, of two classes in turn, with `middle(row)` inside each."""
    words = np.random.default_rng(0).integers(400, size=(600, 2, 4))
    halves = [[" ".join(f"w{chr(97 + n % 20)}{chr(97 + n // 20)}" for n in half) for half in text] for text in words]
    rows = [(f"{start} {middle(row)} {end}", ("glad", "sad")[row % 2]) for row, (start, end) in enumerate(halves)]
    return [(one.code, one.severity) for one in check_shortcuts(corpus_of(train=rows)).findings({})]


def test_a_phrase_inside_texts_warns_unless_one_of_its_words_is_evidence_elsewhere():
    def phrase(row):
        return "happy new year" if row % 4 == 0 else "wx wy wz"[row % 3 * 3 :][:2] + " and so"

    assert ("shortcut", "warning") in findings_with(phrase)
    assert ("shortcut", "warning") not in findings_with(lambda row: "happy and so" if row % 8 == 2 else phrase(row))


def test_the_label_in_the_text_warns_and_perfect_evidence_does_not():
    assert findings_with(lambda row: ("Glad", "Sad")[row % 2]) == [("shortcut", "warning")]
    assert findings_with(lambda row: ("Nice", "Bad")[row % 2]) == [("predictive-wording", "note")]
