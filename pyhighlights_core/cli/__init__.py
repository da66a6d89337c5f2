"""The `highlights` command."""
