"""Where a corpus came from, and everything done to it since."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

from pyhighlights_core.note_fields import Notes, WithNotes
from pyhighlights_core.notes import Note

# A loaded receipt is a user's input, and a fingerprint names a folder.
FINGERPRINT_PATTERN = r"^[0-9a-f]{16}$"
Fingerprint = Annotated[str, StringConstraints(pattern=FINGERPRINT_PATTERN)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Removal(_Record):
    """One row that a step took out. Ids are those before the step reset them."""

    split: str
    sample_id: int
    text: str
    label: str | None = None
    """Its class name, if it had one."""
    reason: str
    kept_split: str | None = None
    kept_sample_id: int | None = None
    id: str | None = None
    """The user's id or `FILE:ROW`. With `file`, `row` and `kept_id`, it is missing in receipts of format 1."""
    file: str | None = None
    row: int | None = None
    kept_id: str | None = None


class WithheldLabel(_Record):
    """A row that stayed but lost its label, by its id before the step."""

    split: str
    sample_id: int
    label: str


class Relabel(_Record):
    """A row that stayed but got another label, by its id before the step."""

    split: str
    sample_id: int
    before: str
    after: str
    highlights: tuple[int, ...] | None = None
    """Those of a copy that had the new label, since its own were made for the old one."""
    id: str | None = None


class Step(_Record, WithNotes):
    """One preprocessing step, with the settings that repeat it."""

    step: str
    settings: dict[str, Any]
    parent: Fingerprint
    """The fingerprint of the corpus that the step was applied to."""
    rows_before: dict[str, int]
    rows_after: dict[str, int]
    removed: tuple[Removal, ...] = ()
    withheld: tuple[WithheldLabel, ...] = ()
    relabelled: tuple[Relabel, ...] = ()
    notes: Notes = ()


class Receipt(_Record, WithNotes):
    source: dict[str, Any] = {}
    """{"builtin": name}, or {"files": {name: sha256}, "options": {...}}."""
    notes: Notes = ()
    """Sentences about the source that its user should read: merged class names, blank texts, its credit."""
    steps: tuple[Step, ...] = ()

    def followed_by(self, step: Step) -> "Receipt":
        return self.model_copy(update={"steps": (*self.steps, step)})

    @property
    def all_notes(self) -> list[Note]:
        """The source's notes, then each step's."""
        return [*self.notes, *(note for step in self.steps for note in step.notes)]
