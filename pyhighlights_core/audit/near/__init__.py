"""Near-duplicates: a sparse product proposes pairs, and their exact similarity decides."""
