"""The names that people usually give to columns and splits, the likeliest first."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Not "reviewer", who is mostly the text's author.
_LABELLERS = _words(
    "annotator rater worker coder labeler labeller tagger grader assessor annotateur anotador annotatore kodierer "
    "kodiererin 标注者 标注员 标注人"
)
_CHECKERS = _words("checker analyst moderator bearbeiter prüfer 审核人")
ANNOTATORS = _LABELLERS + _CHECKERS
_LABELLED_BY = _words(
    "labelled_by labeled_by annotated_by coded_by rated_by tagged_by assessed_by graded_by judged_by classified_by "
    "annotiert_von bewertet_von kodiert_von annoté_par anotado_por reviewed_by checked_by moderated_by geprüft_von"
)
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
    "annotator": tuple(
        who + what
        for who in (*_LABELLERS, *_LABELLED_BY, *_CHECKERS)
        for what in ("", "_id", "_name", "_email", "_initials")
    ),
}
LIKELY = {
    "text": _words(
        "wording remark response answer feedback complaint description statement question phrase "
        "headline query word term"
    ),
    "label": _words("assessment outcome rating decision judgement judgment annotation result grade emotion gold truth"),
}
"""Names that often stand for a role, but too often for something else to decide it."""
IDS = _words("id text_id textid item_id post_id task_id sample_id")
HIGHLIGHTS_OF = "highlights of "
"""How a column of spans starts whose file says which column they belong to."""

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "devel", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Without accents, as `words` gives them.
_RARER_SPLITS = {
    name: split
    for split, called in {
        "train": "trn entrainement apprentissage entrenamiento treino treinamento addestramento trening treningowy "
        "egitim обучение обучающая тренировочная трейн 训练 訓練 学習 학습 훈련",
        "val": "validierung validierungs entwicklung developpement validacion desarrollo validacao validazione "
        "validatie walidacyjny dogrulama валидация валидационная 验证 驗證 开发 検証 검증",
        "test": "tst prueba pruebas teste testowy тест тестовая 测试 測試 テスト 테스트",
    }.items()
    for name in _words(unicodedata.normalize("NFC", called))
}
_SET_WORDS = _words(
    "set data dataset split subset part partition fold sample rows examples daten datensatz menge satz jeu ensemble "
    "donnees de d di conjunto datos dados выборка 集 数据 数据集 資料 データ 用 데이터 세트"
)
_JOINED_SET_WORD = re.compile(rf"(?<=..)s?({'|'.join(word for word in _SET_WORDS if word not in ('d', 'de', 'di'))})$")
_HELD_OUT_OF_TRAINING = re.compile(r"\btrain(ing)? (h[eo]ld ?out|held ?back|unseen|eval(uation)?)\b")
_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+|[\p{Lo}\p{Lm}]+")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")


def key(name: object) -> str:
    """A header as it is compared: ' Review Text' and 'review_text' are one."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def fold_value(value: object) -> str:
    """A label or a split name as it is compared: letter case, full-width forms and a closing full stop aside."""
    return unicodedata.normalize("NFKC", str(value)).strip().casefold().removesuffix(".")


def words(name: str) -> list[str]:
    """In lower case, without accents or numbers: 'DonnéesTest_2' has 'donnees' and 'test'."""
    plain = unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name)))
    return [word.casefold() for word in _WORD.findall(plain)]


_ANNOTATOR_RANKS = {"".join(words(name)): rank for rank, name in enumerate(USUAL["annotator"])}


def annotators(titles: Iterable[str]) -> list[str]:
    """The headers that say who labelled, the likeliest first. "Coder 1" holds that coder's labels."""
    ranks = {title: _ANNOTATOR_RANKS.get("".join(words(title))) for title in titles if not re.search(r"\d", title)}
    return [title for _, title in sorted((rank, title) for title, rank in ranks.items() if rank is not None)]


def _split_of_word(word: str) -> str | None:
    """Also with a word for "set" joined to it, as in 'testset' and 'Trainingsdaten'."""
    stem = _JOINED_SET_WORD.sub("", word)
    return _SPLITS.get(stem) or _RARER_SPLITS.get(word) or _RARER_SPLITS.get(stem)


def parse_split(value: object) -> str | None:
    """The split that `value` names and nothing else: 'dev', 'Training set', 'test_data'."""
    return _parse_split(text) if len(text := str(value).strip()) < 50 else None


@lru_cache(maxsize=1000)
def _parse_split(text: str) -> str | None:
    found = [word for word in words(fold_value(text)) if word not in _SET_WORDS]
    return _split_of_word(found[0]) if len(found) == 1 and not re.search(r"[\d?/]", text) else None


def split_in(name: str) -> str | None:
    """The split that a file or sheet is named after: 'dev.tsv', 'imdb_train.csv', 'test-00001-of-00002.parquet'."""
    called = words(name)
    if _HELD_OUT_OF_TRAINING.search(" ".join(called)):
        return None
    found = set(map(_SPLITS.get, called)) - {None} or set(map(_split_of_word, called)) - {None}
    # Chinese puts no space before it.
    found = found or {_RARER_SPLITS.get(word[-3:-1]) for word in called if word.endswith("集")} - {None}
    return found.pop() if len(found) == 1 else None


def is_unlabelled(name: str) -> bool:
    return name.lower() in ("unsup", "unsupervised", "unlabelled", "unlabeled")


def unused(name: str, taken: set[str]) -> str:
    """`name`, numbered if its key is in `taken`, which then holds it too."""
    free, number = name, 1
    while key(free) in taken:
        number += 1
        free = f"{name} ({number})"
    taken.add(key(free))
    return free
