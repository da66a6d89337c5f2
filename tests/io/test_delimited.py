import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.formats.delimited import read_delimited
from tests.helpers import refused
from tests.io.views import notes, rows

ROWS = [("The café was lovely", "pos"), ("Never again", "neg"), ("Cold room", "neg")]
PLAIN = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.replace("\n", ",,\n") + ",,,\n",
        PLAIN.replace("text,label", " TEXT ,Label"),
        PLAIN.replace("text,label", "Clause wording,Verdict"),
        PLAIN.replace("Cold", "text,label\nCold"),
        "Hotel reviews\nExported:,2024-01-02\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
        "text,label\n" + "".join(f"'{text}','{label}'\n" for text, label in ROWS),
        "\ufeff" + PLAIN.replace("Cold", "\ufefftext,label\nCold"),
        "label\ttext\n" + "".join(f"{label}\t{text}\n" for text, label in ROWS),
    ],
)
def test_the_same_table_however_it_was_saved(load, content):
    assert rows(load(content, "no-extension")) == ROWS


def test_words_that_spell_missing_are_words(load):
    corpus = load("text,label\nnull,None\nN/A,mild\nNA,None\n007,nan\nnan,007")
    assert rows(corpus) == [("null", "None"), ("N/A", "mild"), ("NA", "None"), ("007", "nan"), ("nan", "007")]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("last", ['A 32" screen', 'A screen of 32"', "No quote"])
def test_a_stray_quote_swallows_nothing(load, separator, last):
    expected = [('"Never again', "neg"), ("Lovely stay", "pos"), (last, "pos")]
    corpus = load("\n".join(map(separator.join, [("text", "label"), *expected])))
    assert rows(corpus) == expected
    assert notes(corpus, "quotes-as-text")


def test_a_stray_quote_beside_real_ones(load):
    corpus = load('text,label\n"Never again,neg\n"Warm, clean",pos\n"Two\nlines",pos\n')
    assert rows(corpus) == [('"Never again', "neg"), ("Warm, clean", "pos"), ("Two\nlines", "pos")]


def test_backslashes_and_apostrophes_stay(load):
    texts = ['"say \\"no\\" in C:\\temp"', "sad :\\ day", "'tis the boys'", "'quite so'"]
    assert rows(load("text,label\n" + "".join(f"{text},{n % 2}\n" for n, text in enumerate(texts)))) == list(
        zip(texts, "0101", strict=True)
    )


@pytest.mark.parametrize("between", ["no label yet", "Lovely\tpos\t", "Lovely\tpos\tcheck", "Lovely\tpos\nunseen"])
def test_ragged_lines_between_two_stray_quotes_are_rows(load, between):
    content = f'text\tlabel\tnote\n"Never again\tneg\n{between}\nscreen of 32"\tpos\nok\tpos\tx\nbad\tneg\n'
    assert [text for text, _ in rows(load(content))] == [line.split("\t")[0] for line in content.splitlines()[1:]]


def test_a_quoted_letter_with_tabs_stays_one_text_and_is_noted(load):
    corpus = load('text\tlabel\n"Dear team,\n\tthe room\nwas cold"\tneg\nok\tpos\nbad\tneg\n')
    assert rows(corpus)[0] == ("Dear team,\n\tthe room\nwas cold", "neg")
    assert "1 place (line 2)" in notes(corpus, "multiline-cells")


@pytest.mark.parametrize("separator", ",\t")
def test_letters_that_share_their_greetings_stay_whole(load, separator):
    expected = [(f"Hello,\n\tDear all,\nroom {n} was cold\n\tRegards,\nAnn", "ab"[n % 2]) for n in range(6)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("text", "label"), *expected])
    assert rows(load(file.getvalue())) == expected


@pytest.mark.parametrize("separator", ";|")
def test_the_rarer_separator_wins_a_tie(load, separator):
    expected = [(f"room {n} was fine, really", "ab"[n % 2]) for n in range(6)]
    assert rows(load("\n".join(map(separator.join, expected)))) == expected


@pytest.mark.parametrize(
    "top",
    [
        "No.,Outcome",
        "What did you think of your stay with us?,How would you rate it?",
        "0,1",
        "Exported,2024-01-01\nComplaint,Outcome",
        "Project,Hotels\nAuthor,Ann\n\nComplaint,Outcome",
    ],
)
def test_a_first_row_whose_label_never_comes_again_is_a_header(load, top):
    expected = [(f"room {n} was fine", "ab"[n % 2]) for n in range(12)]
    assert rows(load("\n".join([top, *map(",".join, expected)]))) == expected


def test_a_quote_that_cannot_be_placed_names_its_line(load):
    with refused("unclosed-quote", "corpus.csv, line 3"):
        load('text,label\nfine,pos\n"Never, ever,neg\nok,pos\n')


def test_an_unquoted_separator_names_its_rows(load):
    with refused("too-many-cells", "row 3:", "3 cells", "row 6", option="separator"):
        load("text,label\nfine,pos\nbad, very,neg\nok,pos\nmeh,neg\nyes, yes,pos\n")


def test_without_a_header(load):
    corpus = load("Messages\nHAM\tSee you at ten\nspam\tWin a prize now\nham\tOn my way\nham\tOk then\n", "messages")
    assert rows(corpus)[:2] == [("See you at ten", "ham"), ("Win a prize now", "spam")]
    assert rows(load("a\tgood\nb\tbad\n", header=False, text="2", label="1")) == [("good", "a"), ("bad", "b")]


def test_tabs_win_over_a_comma_in_every_text(load):
    assert rows(load("Hi, there\tpos\nNo, way\tneg\nOh, ok\tpos\n"))[1] == ("No, way", "neg")


def test_control_characters_stay_in_the_text(load):
    assert rows(load(PLAIN + "a\0b,x\nc\u2028d\x0c,y\n"))[3:] == [("a\0b", "x"), ("c\u2028d\x0c", "y")]


def test_a_guessed_encoding_is_noted_and_can_be_named(load):
    content = "text,label\nочень хороший фильм,pos\nплохо,neg\n".encode("cp1251")
    assert "Windows-1251" in notes(load(content), "encoding-guessed")
    assert rows(load(content, encoding="cp1251"))[1] == ("плохо", "neg")
    with refused("wrong-encoding", "line 2", "utf-8", option="encoding"):
        load(content, encoding="utf-8")


@pytest.mark.slow
@given(st.lists(st.text(" ab,;\"'\n\r\\é", min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_reads_back(texts, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("text", "label"), *((text, "x") for text in texts)])
    assert read_delimited(file.getvalue(), "f", ReadOptions()).columns["text"] == texts
