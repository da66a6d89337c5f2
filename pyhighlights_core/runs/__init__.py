"""Runs of any kind: manifests, the worker and its queue, stored results, reviews and archives."""
