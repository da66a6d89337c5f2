"""Word scores and probes for any model that gives class probabilities."""
