from lxml import html

from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.corpus.prediction import Prediction
from pyhighlights_core.figures.prediction import Shown, prediction_card

TEXT = join_parts(["A fine film", "but <dull>"])
ROW = Prediction(TEXT, TEXT.split(), 0, 0.9, [1], [-0.1, 2.0, 0.0, 0.3, -1.5])


def words_of(card, style):
    return [element.text for element in html.fromstring(card).find_class(style)]


def test_words_against_the_answer_have_a_style_of_their_own_if_scores_are_signed():
    signed = prediction_card(Shown(ROW, ["pos"], signed=True))
    assert (words_of(signed, "marked"), words_of(signed, "against")) == (["fine"], ["<dull>"])
    assert words_of(prediction_card(Shown(ROW, ["pos"])), "against") == []


def test_scores_too_small_to_move_the_answer_are_not_drawn_as_against_it():
    flat = Prediction(TEXT, TEXT.split(), 0, 0.94, [], [-0.02, -0.01, 0.0, -0.03, -0.02])
    card = prediction_card(Shown(flat, ["pos"], signed=True))
    assert words_of(card, "against") == []
    assert "No single word" in card
    assert "No single word" not in prediction_card(Shown(ROW, ["pos"], signed=True))


def test_each_part_of_a_text_is_named_and_its_words_keep_their_places():
    card = prediction_card(Shown(ROW, ["pos"], parts=["<b>title", "body"]))
    assert (words_of(card, "part"), words_of(card, "word")) == (["<b>title", "body"], TEXT.split())
