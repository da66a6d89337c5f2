"""Whether a run gets pretrained word vectors, from which model, and what that downloads."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import short_name
from pyhighlights_core.models.registry import DEFAULT_METHOD
from pyhighlights_core.models.settings import GRU_SETTINGS, SettingHint, Settings
from pyhighlights_core.models.vocabulary import normalize_token
from pyhighlights_core.models.word_encoder import ENGLISH, MEGABYTES, MULTILINGUAL, local_revision
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import quoted

WORD_ENCODER = "HIGHLIGHTS_WORD_ENCODER"
"""In the environment: the model to use for every language, or nothing, for none."""
DOWNLOAD, WORD_VECTORS = "download", "word-vectors"

# Function words that are rare in other languages, and those of other languages that are rare in English.
_ENGLISH = "the and of to you that it for with my this is are have not be on at from your i can how"
_FOREIGN = (
    "de la el que los las del por una le les des et est un pas der und das ist nicht ein ich che di il non uma "
    "het een van och att og ikke ja nie yang dan tidak bir ve ang ng na hai ki"
)
_LEAST_ENGLISH, _MOST_FOREIGN = 0.03, 0.03
# So few words, each seen so often, are letters or codes: their order tells, and a GRU reads that.
_FEW_WORDS, _OFTEN = 300, 40


def word_encoder_for(texts: Iterable[Sequence[str]]) -> str:
    """The model that suits these words, or nothing where pretrained vectors would not help."""
    counts: Counter[str] = Counter()
    for token, seen in Counter(chain.from_iterable(texts)).items():
        counts[normalize_token(token)] += seen
    if len(counts) < _FEW_WORDS and counts.total() >= _OFTEN * len(counts):
        return ""
    words = Counter({word: seen for word, seen in counts.items() if word.isalpha() or not word.isascii()})
    english = sum(words[word] for word in _ENGLISH.split())
    foreign = sum(words[word] for word in [*_FOREIGN.split(), *filter(_has_foreign_letter, words)])
    is_english = english >= _LEAST_ENGLISH * words.total() and foreign <= _MOST_FOREIGN * words.total()
    return ENGLISH if is_english else MULTILINGUAL


def _has_foreign_letter(word: str) -> bool:
    return not word.isascii() and any(letter.isalpha() and not letter.isascii() for letter in word)


def needs_gru(settings: Settings, changed: Collection[str], model: str) -> bool:
    """Whether the user chose a method, a recipe or a setting that only a GRU has."""
    return model != DEFAULT_METHOD or settings.recipe != "workbench" or not set(changed).isdisjoint(GRU_SETTINGS)


def default_word_encoder(suited: str, typed: Settings, changed: Collection[str], model: str) -> str:
    return "" if not suited or needs_gru(typed, changed, model) else os.environ.get(WORD_ENCODER, suited)


def download_note(settings: Settings) -> Note | None:
    """What a run will download for its word vectors, and how large that is. None if it needs nothing."""
    name = settings.word_encoder
    if not name or os.path.isdir(name) or local_revision(name):  # noqa: PTH112 - never raises
        return None
    size = f" ({MEGABYTES[name]} MB)" if name in MEGABYTES else ""
    return Note(
        f"The first run downloads {short_name(name)}{size} from huggingface.co, for its word vectors.",
        SettingHint("The scratch recipe needs no download.", "recipe"),
        code=DOWNLOAD,
    )


def vectors_note(name: str) -> Note:
    return Note(f"Its word vectors come from {short_name(name)}.", code=WORD_VECTORS)


def out_of_reach(name: str) -> InputError:
    return InputError(
        f"The model {quoted(name, 200)} is not on this computer, and huggingface.co does not answer for it. "
        "Check its name and the network, then resume the run.",
        SettingHint("A new run with the scratch recipe needs no download.", "recipe"),
        code="model-unavailable",
    )


def offline_note(name: str) -> Note:
    return Note(
        f"{short_name(name)} could not be downloaded, so this run used the scratch recipe, which learns its words "
        "from the corpus alone. For better highlights, start a new run when huggingface.co is within reach.",
        code="offline-recipe",
        severity="warning",
    )
