"""From a corpus and settings to a stored run."""
