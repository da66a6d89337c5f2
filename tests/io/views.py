def rows(corpus, split="train"):
    """(text, class name) for each row."""
    frame = corpus.splits[split]
    return list(zip(frame["text"], map(corpus.class_name, frame["label"]), strict=True))


def marks(corpus):
    return corpus.splits["train"]["highlights"].tolist()


def notes(corpus):
    return "\n".join(corpus.receipt.notes)
