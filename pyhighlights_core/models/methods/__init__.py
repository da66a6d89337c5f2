"""One file per method. `models.registry` finds them, and says what such a file holds."""
