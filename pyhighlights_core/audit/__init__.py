"""What is wrong with a corpus: leakage, conflicts, shortcuts. Never imports torch."""
