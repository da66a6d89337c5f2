"""Why an item of the worklist doubts a label, as the rows stand now."""

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.labels.reasons import Reason, reason_for
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.worklist import Item


def reason_to_doubt(draft: Draft, item: Item, row: int) -> Reason:
    """For one row of a doubtful label. Its nearest rows are rows of the draft too, and none that was removed."""
    audited = draft.audited
    there = int(audited.provenance.rows([draft.key(row)])[0])
    spans, nearest = reason_for(index_of(audited), there, item.subject, draft.state(row).text)
    rows = draft.base.provenance.rows(audited.provenance.keys[nearest]).tolist()
    return Reason(spans, [one for one in rows if not draft.state(one).is_removed])
