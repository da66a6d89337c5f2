"""Notes as a field of a stored record."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from pyhighlights_core.notes import Note, as_note, note_details, stored_notes


def _validated(sentence: object) -> Note:
    if not isinstance(sentence, str):
        raise ValueError("A note is a string.")
    return as_note(sentence)


Notes = tuple[Annotated[Note, PlainValidator(_validated), PlainSerializer(str, return_type=str)], ...]


class WithNotes(BaseModel):
    """For a record with the field `notes: Notes`. In a file they stay strings, with `note_details` beside them."""

    @model_validator(mode="before")
    @classmethod
    def _restore_notes(cls, fields: Any) -> Any:
        sentences = fields.get("notes") if isinstance(fields, dict) else None
        is_stored = isinstance(sentences, list) or (sentences and "note_details" in fields)
        if is_stored and all(type(sentence) is str for sentence in sentences or ()):
            return fields | {"notes": stored_notes(sentences or (), fields.get("note_details"))}
        return fields

    @model_serializer(mode="wrap")
    def _add_note_details(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = serialize(self)
        return fields | {"note_details": note_details(vars(self)["notes"])} if fields.get("notes") else fields
