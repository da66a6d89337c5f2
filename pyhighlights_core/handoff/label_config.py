"""The labelling config: writing ours, and finding where a prediction goes in anybody's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import listing, quoted

SPAN_LABEL = "highlight"
TEXT_TAG, WORDS_TAG = "text", "words"
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class ControlTags:
    """The names of one project's tags for the text, the highlights and the classes."""

    text: str
    words: str
    span_label: str
    choices: str
    aliases: Mapping[str, str]
    """What predictions and annotations carry for each class name. No two classes share one."""


def labelling_config(classes: Sequence[str], parts: Sequence[str] = (), label: str = "") -> str:
    """`parts` names the columns that each text was joined from, and `label` what the classes yes and no are about."""
    question = quoteattr(_display_name(f"Does it have the label “{label}”?" if label else "Which class is it?"))
    order = quoteattr(_display_name(f"The text is {', then '.join(parts)}, with an empty line between."))
    lines = [
        "<View>",
        '  <Header size="5" value="Which words decide the class?"/>',
        *([f'  <Header size="6" value={order}/>'] if parts else []),
        f"  {_labels_tag(TEXT_TAG)}",
        f'  <Text name="{TEXT_TAG}" value="$text"/>',
        f'  <Header size="5" value={question}/>',
        *(f"  {line}" for line in _choices_tag(classes, TEXT_TAG)),
        "</View>\n",
    ]
    return "\n".join(lines)


def is_blank(config: str | None) -> bool:
    """True for a project whose labelling interface was never set up."""
    return not config or len(_parse(config)) == 0


def find_controls(config: str, classes: Sequence[str]) -> ControlTags:
    """Label Studio takes a prediction for a class that it lacks without a word, so every name is looked up here."""
    root = _parse(config)
    texts = [tag for tag in root.iter("Text") if tag.get("value") == "$text" and tag.get("valueType") != "url"]
    if len(texts) != 1:
        raise InputError(
            'It must show the text once, with this tag:\n<Text name="text" value="$text"/>', code="config-lacks-text"
        )
    text = texts[0].get("name", "")
    words, span_label = _find_words(root, text)
    choices, aliases = _find_classes(root, text, classes)
    return ControlTags(text, words, span_label, choices, aliases)


def _parse(config: str) -> Element:
    try:
        return ElementTree.fromstring(config.strip())
    except ElementTree.ParseError as error:
        raise InputError(f"Its labelling interface is not valid XML: {error}.", code="invalid-xml") from error


def _find_words(root: Element, text: str) -> tuple[str, str]:
    for control in _controls(root, "Labels", text):
        for label in control.iter("Label"):
            if label.get("value", "").lower() == SPAN_LABEL:
                return control.get("name", ""), _stored_value(label)
    raise InputError(
        f'It has no label "{SPAN_LABEL}" to highlight words with. It needs:\n{_labels_tag(text)}',
        code="config-lacks-highlight",
    )


def _find_classes(root: Element, text: str, classes: Sequence[str]) -> tuple[str, dict[str, str]]:
    found = {control: _match(control, classes) for control in _controls(root, "Choices", text)}
    if not found:
        raise InputError(
            "\n".join(["It has no choice of class. It needs:", *_choices_tag(classes, text)]), code="config-lacks-class"
        )
    most = max(map(len, found.values()))
    fitting = {control.get("name", ""): control for control in found if len(found[control]) == most}
    name = "label" if "label" in fitting else next(iter(fitting))
    aliases = found[fitting[name]]
    if missing := [one for one in classes if one not in aliases]:
        lack = f"Its choices {quoted(name)} lack {listing(map(quoted, missing))}. They need:"
        raise InputError("\n".join([lack, *map(_choice_tag, missing)]), code="config-lacks-class")
    if len(fitting) > 1 and name != "label":
        raise InputError(
            f'Its choices {listing(map(quoted, fitting))} all offer the classes. Name the right one "label".',
            code="config-ambiguous",
        )
    stored = [_stored_value(choice) for choice in fitting[name].iter("Choice")]
    taken = list(aliases.values())
    if unclear := [one for one, alias in aliases.items() if stored.count(alias) > 1 or taken.count(alias) > 1]:
        raise InputError(
            f"Its choices do not tell {listing(map(quoted, unclear))} from another: give each its own alias.",
            code="config-ambiguous",
        )
    return name, aliases


def _controls(root: Element, kind: str, text: str) -> list[Element]:
    """The controls that speak of the whole text, not of one span."""
    return [tag for tag in root.iter(kind) if tag.get("toName") == text and tag.get("perRegion") != "true"]


def _match(control: Element, classes: Sequence[str]) -> dict[str, str]:
    """By the name that annotators read first; only then by an alias that spells the class."""
    by_value = {choice.get("value"): _stored_value(choice) for choice in control.iter("Choice")}
    by_alias = {choice.get("alias"): _stored_value(choice) for choice in control.iter("Choice")}
    found = {name: by_value.get(_display_name(name)) or by_alias.get(_alias(name)) for name in classes}
    return {name: alias for name, alias in found.items() if alias}


def _stored_value(option: Element) -> str:
    return option.get("alias") or option.get("value", "")


def _display_name(name: str) -> str:
    # The editor reads `$5` as a variable and would show the class US$5 as "USundefined".
    return _alias(name).replace("$", "＄")


def _alias(name: str) -> str:
    # The name, not the position: a file imported into another corpus's project then ticks nothing, not a wrong class.
    return _NOT_IN_XML.sub(lambda found: quote(found[0]), name)


def _labels_tag(text: str) -> str:
    label = f'<Label value="{SPAN_LABEL}" background="#f2b705"/>'
    return f'<Labels name="{WORDS_TAG}" toName={quoteattr(text)}>{label}</Labels>'


def _choices_tag(classes: Sequence[str], text: str) -> list[str]:
    opening = f'<Choices name="label" toName={quoteattr(text)} choice="single" required="true" showInline="true">'
    return [opening, *(f"  {_choice_tag(name)}" for name in classes), "</Choices>"]


def _choice_tag(name: str) -> str:
    alias = "" if _display_name(name) == name else f" alias={quoteattr(_alias(name))}"
    return f"<Choice value={quoteattr(_display_name(name))}{alias}/>"
