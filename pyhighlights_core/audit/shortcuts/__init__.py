"""What predicts the label, and whether it should."""

from pyhighlights_core.audit.shortcuts.detector import ShortcutDetector, ablated, ablation_gate
from pyhighlights_core.audit.shortcuts.result import ShortcutResult
from pyhighlights_core.audit.shortcuts.scan import check_shortcuts
from pyhighlights_core.audit.shortcuts.shortcut import Judgement, Judgements, Shortcut

__all__ = [
    "Judgement",
    "Judgements",
    "Shortcut",
    "ShortcutDetector",
    "ShortcutResult",
    "ablated",
    "ablation_gate",
    "check_shortcuts",
]
