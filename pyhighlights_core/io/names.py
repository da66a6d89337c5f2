"""The names that people usually give to columns and splits, the likeliest first."""

import re
import unicodedata


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


USUAL = {
    "text": _words(
        "text texts sentence review review_text tweet tweet_text message comment_text comment content body sms "
        "utterance clause passage post texte texto testo tekst"
    ),
    "label": _words(
        "label labels gold_label class category sentiment stance verdict target intent polarity classification "
        "categories tags tag topic étiquette etiqueta etichetta klasse classe kategorie categoria catégorie"
    ),
    "split": _words("split data_split partition set subset fold dataset"),
    "highlights": _words(
        "highlights highlight selected_text rationale rationales spans span highlighted_text highlighted_html evidence"
    ),
    "group": _words("group group_id document document_id doc_id author author_id patient patient_id user_id speaker"),
    "annotator": _words("annotator annotator_id rater rater_id worker worker_id coder labeler labeller"),
}
IDS = _words("id text_id textid item_id post_id task_id sample_id")
HIGHLIGHTS_OF = "highlights of "
"""How a column of spans starts whose file says which column they belong to."""

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "devel", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def key(name: object) -> str:
    """A header as it is compared: ' Review Text' and 'review_text' are one."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def fold_value(value: object) -> str:
    """A label or a split name as it is compared: letter case, full-width forms and a closing full stop aside."""
    return unicodedata.normalize("NFKC", str(value)).strip().casefold().removesuffix(".")


def parse_split(value: object) -> str | None:
    return _SPLITS.get(fold_value(value))


def split_in(name: str) -> str | None:
    """The split that a file or sheet is named after: 'dev.tsv', 'imdb_train.csv', 'test-00001-of-00002.parquet'."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    found = {parse_split(word) for word in words} - {None}
    return found.pop() if len(found) == 1 else None


def unused(name: str, taken: set[str]) -> str:
    """`name`, numbered if its key is in `taken`, which then holds it too."""
    free, number = name, 1
    while key(free) in taken:
        number += 1
        free = f"{name} ({number})"
    taken.add(key(free))
    return free
