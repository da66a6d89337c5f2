"""Generated corpora in which the words that give the class are known."""

from random import Random

from pyhighlights_core import Corpus, Splitter, ToyLoader
from pyhighlights_core.corpus.corpus import make_frame

_PHRASES = {"billing": "charged me twice", "delivery": "parcel never arrived", "login": "password was rejected"}


def phrase_corpus(texts: int = 1500) -> Corpus:
    """Three classes of 9 to 18 words. One phrase gives the class, among filler words that say nothing of it."""
    chance = Random(0)
    filler = [first + second for first in ("ba", "ko", "mi", "su", "te", "lo", "ra", "ne") for second in "dklmnprstv"]
    rows = []
    for number in range(texts):
        phrase = list(_PHRASES.values())[number % len(_PHRASES)].split()
        words = chance.choices(filler, k=chance.randint(6, 15))
        at = chance.randint(0, len(words))
        gold = [0] * at + [1] * len(phrase) + [0] * (len(words) - at)
        words[at:at] = phrase
        rows.append((" ".join(words), words, number % len(_PHRASES), gold))
    lines, tokens, labels, highlights = zip(*rows, strict=True)
    return Splitter().apply(Corpus("phrase", {"train": make_frame(lines, tokens, labels, highlights)}, tuple(_PHRASES)))


def contaminated_toy() -> Corpus:
    """Three patterns of three letters, among unhighlighted pieces of them, so that no piece gives a class away."""
    sizes = {"train": 1600, "val": 400, "test": 1000}
    return ToyLoader(sizes=sizes, triggers=("aba", "baa", "abc"), contaminations=2).corpus()


GENERATED = {"phrase": phrase_corpus, "contaminated-toy": contaminated_toy}
