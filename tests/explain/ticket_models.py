"""Generated tickets whose negative ones end in a footer, and models that follow one rule."""

from random import Random

import numpy as np

from pyhighlights_core.explain.launch import explain_model
from tests.helpers import corpus_of

FOOTER = "Sent via HelpDesk from my mobile inbox today."
_FILLER = "order parcel number office monday printer screen cable window letter ticket phone table chair paper"


def tickets(test=100, footer=FOOTER):
    generator = Random(0)

    def ticket(number):
        words = generator.sample(_FILLER.split(), 7)
        words.insert(generator.randint(1, 7), "fine" if number % 2 else "dull")
        text = f"{' '.join(words).capitalize()}."
        return (text, "positive") if number % 2 else (f"{text} {footer}".strip(), "negative")

    return corpus_of(train=list(map(ticket, range(300))), test=list(map(ticket, range(test))))


def rule(is_negative):
    return lambda texts: np.array([[0.9, 0.1] if is_negative(text) else [0.1, 0.9] for text in texts])


by_footer = rule(lambda text: "HelpDesk" in text)
by_opinion = rule(lambda text: "dull" in text)


def explained(corpus, model):
    return explain_model(corpus, model, classes=["negative", "positive"])
