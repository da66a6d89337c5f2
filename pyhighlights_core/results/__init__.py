"""Runs read back: tables, comparisons, calibration, and other tools' predictions."""
