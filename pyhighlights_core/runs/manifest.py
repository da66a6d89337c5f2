"""What a run was asked to do."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel

from pyhighlights_core.corpus.receipt import Fingerprint
from pyhighlights_core.note_fields import Notes, WithNotes
from pyhighlights_core.runs.kinds import ONLY_RESULT, Kind
from pyhighlights_core.version import __version__

LEAK_UNKNOWN = "leakage-not-checked"


class Manifest(WithNotes, BaseModel):
    """All that is needed to repeat a run."""

    name: str
    created: float
    kind: Kind = "training"
    corpus: Fingerprint | None
    """None for a run that predicts no classes."""
    corpus_name: str
    classes: tuple[str, ...]
    model: str
    seeds: tuple[int, ...] = (ONLY_RESULT,)
    """Left out by a kind that has no seeds."""
    settings: dict[str, Any]
    inputs: dict[str, Any] = {}
    """What the run reads besides its corpus, or the digests of that."""
    leak_warning: str = ""
    notes: Notes = ()
    comment: str = ""
    """The user's own."""
    versions: dict[str, str] = {}

    @property
    def leak_unknown(self) -> str:
        """The note that leakage could not be checked, or nothing."""
        return next((note for note in self.notes if note.code == LEAK_UNKNOWN), "")


def versions_of(*libraries: str) -> dict[str, str]:
    """For `Manifest.versions`: this program's, and those of the libraries that shape a run's results."""
    return {"highlights-workbench": __version__} | {name: version(name) for name in libraries}
