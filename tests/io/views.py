def rows(corpus, split="train"):
    """(text, class name) for each row."""
    frame = corpus.splits[split]
    return list(zip(frame["text"], map(corpus.class_name, frame["label"]), strict=True))


def highlights(corpus):
    return corpus.splits["train"]["highlights"].tolist()


def notes(corpus, code):
    """The text of the notes with that code. Empty if there is none."""
    return "\n".join(note for note in corpus.receipt.notes if note.code == code)
