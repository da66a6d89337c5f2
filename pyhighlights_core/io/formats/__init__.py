"""One reader a file format. `detection` picks it."""
