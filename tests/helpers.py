from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.text import tokenize


def corpus_of(tokenizer="whitespace", group=None, **splits):
    """corpus_of(train=[("good film", "pos"), ("dull", "neg", {"author": "a"})]). A label of None is no label."""
    classes = tuple(sorted({row[1] for rows in splits.values() for row in rows if row[1] is not None}))
    frames = {}
    for name, rows in splits.items():
        texts = [row[0] for row in rows]
        extras = [row[2] if len(row) > 2 else {} for row in rows]
        columns = {column for extra in extras for column in extra} - {"highlights"}
        frames[name] = make_frame(
            texts,
            [tokenize(text, tokenizer) for text in texts],
            [UNLABELLED if row[1] is None else classes.index(row[1]) for row in rows],
            [extra.get("highlights") for extra in extras],
            {column: [extra.get(column, "") for extra in extras] for column in sorted(columns)},
        )
    return Corpus("sample", frames, classes, tokenizer, group)
