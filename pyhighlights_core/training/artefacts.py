"""A shortcut that a person judged an artefact is one that a new model may not use."""

from pyhighlights_core.audit.shortcuts.shortcut import Judgements
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.wording import count, listing, quoted


def artefact_phrases(judgements: Judgements) -> list[str]:
    kinds = (key.partition(":") for key, judgement in judgements.items() if judgement == "artefact")
    return [phrase for kind, _, phrase in kinds if kind == "words"]


def artefact_notes(judgements: Judgements) -> list[Note]:
    notes, phrases = [], artefact_phrases(judgements)
    if phrases:
        text = f"Judged an artefact, and so hidden from the model: {listing(map(quoted, phrases), 5)}."
        notes.append(Note(text, code="artefacts-hidden"))
    if others := sum(judgement == "artefact" for judgement in judgements.values()) - len(phrases):
        text = f"Only phrases can be hidden, so the model may still use {count(others, 'other artefact')}."
        notes.append(Note(text, code="artefacts-not-hidden"))
    return notes


def hiding_artefacts(manifest: Manifest, judgements: Judgements) -> Manifest:
    """The phrases go into the settings, so that the stored model and a repeat do not depend on later judgements."""
    settings = manifest.settings
    if not settings.get("hide_artefacts"):
        return manifest
    never = tuple(dict.fromkeys([*settings["never"], *artefact_phrases(judgements)]))
    notes = (*manifest.notes, *artefact_notes(judgements))
    return manifest.model_copy(update={"settings": {**settings, "never": never}, "notes": notes})
