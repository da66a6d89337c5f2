"""What a workspace keeps about corpora: their snapshots, source tables, edit logs and shortcut judgements."""
