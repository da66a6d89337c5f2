import re
from html import unescape

import pytest
from lxml import html

from pyhighlights_core import Repair, Verdicts, audit_corpus, find_slices, import_predictions, run_report
from pyhighlights_core.explain.probes.result import Example, Probe, Trial
from pyhighlights_core.explain.probes.stored import store_probes
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.results import summary
from pyhighlights_core.results.slices import slices_sentence
from tests.helpers import corpus_of
from tests.results.runs import failing, scored_run, tickets

pytestmark = pytest.mark.slow


def probe(feature, before, after):
    example = Example.of(before, after, "neg", "pos")
    counts = {"texts": 100, "flips": 71, "control_flips": 3, "p_value": 0.0}
    trial = Trial(direction="add", action=f'Adding "{feature}"', examples=(example,), **counts)
    return Probe(key=feature, feature=feature, kind="phrase", label="pos", relies=True, trials=(trial,))


def part(page, title):
    return unescape(re.search(f"{title}</h2>(.*?)<h2", page, re.DOTALL)[1])


def test_the_report_says_what_the_pages_say_and_what_was_not_checked(workspace, highlights, tmp_path):
    corpus = Repair().apply(tickets())
    run = scored_run(
        workspace, corpus, {"whole_text": {"f1": 0.876}}, predicted=failing(lambda row: row.region == "east")
    )
    before = part(run_report(run), "What was not checked")
    assert "uses a shortcut" in before and "nobody has judged" in before
    store_probes(run, [probe("via desk", "fine", "fine via desk")])
    for text, verdict in enumerate(["right", "right", "right", "wrong"]):
        Verdicts(workspace).judge(run, 0, "test", text, "reviewer", verdict, sampled=True)
    assert highlights("report", "fr", "--html", tmp_path / "report.html").exit_code == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert audit_corpus(corpus).verdict in part(page, "The data") and "No row was removed" in part(page, "The data")
    assert summary.headline(run) in unescape(page) and "0.876" in part(page, "Scores beside baselines")
    assert slices_sentence(find_slices(run)) in part(page, "Weak slices") and "region: east" in page
    assert "turns 71% of 100" in part(page, "Probes")
    assert "right in 75% of 4 random texts" in part(page, "verdicts")
    after = part(page, "What was not checked")
    assert "uses a shortcut" not in after and "nobody has judged" not in after and "no gold words" in after
    assert not html.fromstring(page).xpath("//script | //link | //*[@src]")


def test_personal_data_is_masked_wherever_it_is_quoted_and_markup_stays_text(workspace):
    markup = "<img src=x>"

    def row(number):
        is_marked = number % 4 == 0
        text = f"{markup} n{number} " + ("call +1 202 555 0132 or jane.doe@example.org" if is_marked else f"m{number}")
        return text, [markup, "pos"][number % 2], {markup: "ann.lee@example.org" if number % 3 == 0 else markup}

    corpus = corpus_of(train=list(map(row, range(200))), test=list(map(row, range(200, 500))))
    wrong = failing(lambda row: "call" in row.tokens or row.sample_id % 3 == 1)
    run = scored_run(workspace, corpus, name=markup, predicted=wrong, selected=lambda tokens, _: [len(tokens) // 2])
    run.revise(comment=f"{markup} from jane.doe@example.org")
    text = corpus.splits["test"]["text"][0]
    store_probes(run, [probe("555 0132", "fine", "fine 555 0132"), probe(markup, text, text.replace("doe", "deo"))])
    Verdicts(workspace).note(run, 0, "test", 0, markup, f"{markup} rang +1 202 555 0132")
    masked, unmasked = (html.fromstring(run_report(run, masked=masked)) for masked in (True, False))
    assert not masked.xpath("//img") and not unmasked.xpath("//img")
    for secret in "0132", "jane", "ann.lee":
        assert secret in unmasked.text_content()
        assert secret not in html.tostring(masked, encoding="unicode")
    assert "[phone]" in masked.text_content() and markup in masked.text_content()


def test_bare_predictions_get_a_report_and_no_file_of_the_users_is_overwritten(highlights, tmp_path):
    (file := tmp_path / "llm.csv").write_text("text,predicted\nA dull film,bad\nA fine film,good\n")
    unchecked = part(run_report(import_predictions(file)), "What was not checked")
    assert "no labels" in unchecked and "come with no words" in unchecked
    assert highlights("report", "llm", "--html", file).exit_code == 2
    assert file.read_text().startswith("text,")


@pytest.mark.parametrize("fix", ["removed", "reworded"])
def test_personal_data_that_a_fix_took_out_does_not_come_back_with_the_fix_or_its_probe(workspace, fix):
    footer = "Questions about this go to the front desk of maria.gonzalez@grand-hotel.example.org on +1 202 555 0132"
    rows = [(f"n{number} m{number % 7} {footer * (number % 2)}", ["neg", "pos"][number % 2]) for number in range(60)]
    corpus = workspace.corpus(workspace.store(corpus_of(train=rows[:40], test=rows[40:])))
    reworded = [
        RowEdit(split, row, text=f"{split} {row}") for split, size in corpus.sizes.items() for row in range(size)
    ]
    run = scored_run(workspace, (Edits(phrases=[footer]) if fix == "removed" else Edits(reworded)).apply(corpus))
    store_probes(run, [probe(feature, "fine", f"fine {feature}") for feature in ("555 0132", footer[:59] + "…")])
    page = run_report(run)
    assert "front desk" in page and "maria" not in page and "0132" not in page


def test_a_cleared_phrase_does_not_pass_a_model_whose_corpus_could_not_be_scanned(workspace):
    few = corpus_of(train=[("a b", "pos"), ("c d", "neg")], test=[("a c", "pos"), ("b d", "neg")])
    run = scored_run(workspace, few)
    store_probes(run, [probe("via desk", "a", "a via desk").model_copy(update={"relies": False, "seed": 3})])
    page = run_report(run)
    (line,) = html.fromstring(page).xpath("//a[@href='#part-4']/ancestor::div[@class='finding']")
    assert line.text_content().startswith("Cannot tell")
    assert "seed 3" in part(page, "Probes")
