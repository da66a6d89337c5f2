"""The data type: a corpus, its rows, tokens, votes and receipt."""
