"""The user's own files back, with only the decided cells changed. One writer a format."""
