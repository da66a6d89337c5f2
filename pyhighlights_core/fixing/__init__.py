"""Acting on an audit: the worklist, bulk actions, and the edit log as its user reads it."""
