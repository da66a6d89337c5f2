"""Stored runs read back as frames."""
