"""What the columns of a table mean: texts, labels, splits, highlights and annotators."""
