import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.handoff.label_config import find_controls, labelling_config
from tests.helpers import refused

TEXT = '<Text name="t" value="$text"/>'
WORDS = '<Labels name="w" toName="t"><Label value="highlight"/></Labels>'


def choices(name="c", extra="", **aliases):
    options = "".join(f'<Choice value="{value}" alias="{alias}"/>' for value, alias in aliases.items())
    return f'<Choices name="{name}" toName="t" {extra}>{options}</Choices>'


def aliases_in(*tags):
    return find_controls(f"<View>{''.join(tags)}</View>", ["neg", "pos"]).aliases


@pytest.mark.slow
@given(st.lists(st.text(st.sampled_from("ab5$&<>\"'\n\t\x00é👍"), min_size=1), min_size=1, unique=True))
def test_any_class_names_get_distinct_aliases_and_hold_no_variable(classes):
    config = labelling_config(classes)
    aliases = find_controls(config, classes).aliases
    assert len(set(aliases.values())) == len(classes)
    assert all(aliases[name] == name for name in classes if name.isprintable())
    assert re.findall(r"""<Choice value=(?:"[^"]*\$|'[^']*\$)""", config) == []


def test_the_name_that_annotators_read_decides():
    assert aliases_in(TEXT, WORDS, choices(pos="neg", neg="pos")) == {"neg": "pos", "pos": "neg"}
    assert aliases_in(TEXT, WORDS, choices(Positive="pos", Negative="neg")) == {"neg": "neg", "pos": "pos"}


def test_the_choices_that_hold_the_classes_are_found_among_others():
    assert aliases_in(TEXT, WORDS, choices("label", sure=""), choices(neg="0", pos="1")) == {"neg": "0", "pos": "1"}


@pytest.mark.parametrize(
    ("tags", "code", "fact"),
    [
        (['<Text name="t" value="$body"/>', WORDS, choices(neg="", pos="")], "config-lacks-text", 'value="$text"'),
        ([TEXT, choices(neg="", pos="")], "config-lacks-highlight", '<Label value="highlight"'),
        (
            [TEXT, WORDS.replace("highlight", "Person"), choices(neg="", pos="")],
            "config-lacks-highlight",
            '<Label value="highlight"',
        ),
        ([TEXT, WORDS], "config-lacks-class", "<Choices "),
        ([TEXT, WORDS, choices(extra='perRegion="true"', neg="", pos="")], "config-lacks-class", "<Choices "),
        ([TEXT, WORDS, choices(ham="c0", spam="c1")], "config-lacks-class", '"neg" and "pos"'),
        ([TEXT, WORDS, choices(neg="x", pos="x")], "config-ambiguous", '"neg" and "pos"'),
        ([TEXT, WORDS, choices(neg="pos")], "config-ambiguous", '"neg" and "pos"'),
        ([TEXT, WORDS, choices("a", neg="", pos=""), choices("b", neg="", pos="")], "config-ambiguous", '"a" and "b"'),
        (["<Text"], "invalid-xml", "line 1"),
    ],
)
def test_a_config_that_could_mislabel_is_refused(tags, code, fact):
    with refused(code, fact):
        aliases_in(*tags)
