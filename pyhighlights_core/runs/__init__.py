"""The workspace on disk: corpora, runs and their events."""
