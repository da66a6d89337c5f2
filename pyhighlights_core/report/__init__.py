"""One offline page about a run, for whoever signs the model off."""
