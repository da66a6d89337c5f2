"""What a workspace keeps about corpora: the stored corpora, shortcut judgements, and finding one by name."""
