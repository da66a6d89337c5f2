import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.label_config import find_controls, labelling_config

TEXT = '<Text name="t" value="$text"/>'
WORDS = '<Labels name="w" toName="t"><Label value="highlight"/></Labels>'


def choices(name="c", extra="", **aliases):
    options = "".join(f'<Choice value="{value}" alias="{alias}"/>' for value, alias in aliases.items())
    return f'<Choices name="{name}" toName="t" {extra}>{options}</Choices>'


def aliases_in(*tags):
    return find_controls(f"<View>{''.join(tags)}</View>", ["neg", "pos"]).aliases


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
    ("tags", "expected"),
    [
        (['<Text name="t" value="$body"/>', WORDS, choices(neg="", pos="")], 'value="$text"'),
        ([TEXT, choices(neg="", pos="")], 'no label "highlight"'),
        ([TEXT, WORDS.replace("highlight", "Person"), choices(neg="", pos="")], 'no label "highlight"'),
        ([TEXT, WORDS], "no choice of class"),
        ([TEXT, WORDS, choices(extra='perRegion="true"', neg="", pos="")], "no choice of class"),
        ([TEXT, WORDS, choices(ham="c0", spam="c1")], 'lack "neg" and "pos"'),
        ([TEXT, WORDS, choices(neg="x", pos="x")], "its own alias"),
        ([TEXT, WORDS, choices(neg="pos")], "its own alias"),
        ([TEXT, WORDS, choices("a", neg="", pos=""), choices("b", neg="", pos="")], 'Name the right one "label"'),
        (["<Text"], "not valid XML"),
    ],
)
def test_a_config_that_could_mislabel_is_refused(tags, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        aliases_in(*tags)
