"""Judging predictions in the app: queues, verdicts and agreement."""
