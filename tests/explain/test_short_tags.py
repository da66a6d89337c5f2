"""Wording too short for the audit's alarm is still put to the model."""

from random import Random

import pytest

from pyhighlights_core.explain.probes.probing import probe_run
from tests.explain.ticket_models import explained, rule
from tests.helpers import corpus_of

FILLER = [f"thing{letter}" for letter in "abcdefghijklmnopqrst"]


def tagged(tag, opinions, at_end):
    """Generated. Each of a class's `opinions` words settles it, and half the negative texts have the tag."""
    generator, rows = Random(0), []
    for label in ["negative", "positive"] * 300:
        words = generator.choices(FILLER, k=generator.randint(5, 12))
        words.insert(generator.randrange(len(words)), f"{label[:3]}{chr(97 + generator.randrange(opinions))}")
        if label == "negative" and generator.random() < 0.5:
            words.insert(len(words) if at_end else generator.randrange(len(words)), tag)
        rows.append((" ".join(words), label))
    return corpus_of(train=rows[:500], test=rows[500:])


@pytest.mark.parametrize(("tag", "opinions", "at_end"), [("via HelpDesk", 4, True), ("zorblat", 26, False)])
@pytest.mark.parametrize("leans", [True, False])
def test_a_tag_of_one_or_two_words_is_probed_unasked_and_evidence_is_not(tag, opinions, at_end, leans):
    model = rule(lambda text: "neg" in text or (leans and tag in text))
    probes = [probe for probe in probe_run(explained(tagged(tag, opinions, at_end), model)) if probe.kind == "phrase"]
    assert [(probe.feature, probe.relies) for probe in probes if "word:" not in probe.feature] == [(tag.lower(), leans)]
