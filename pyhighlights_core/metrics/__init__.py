"""Arrays and frames in, numbers out. Nothing here knows of runs or files."""
