import typer
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from pyhighlights_core.cli.source import takes_corpus
from tests.io.views import rows

UNCLEAR = "text,label,id\nSaid,Mark,Set\nnice one,x,A\nnot at all,y,A\nso it is,x,B"


def test_a_command_gets_its_corpus_from_several_files_and_flags(write):
    app = typer.Typer()

    @app.command()
    @takes_corpus
    def command(corpus, shout: bool = False):
        typer.echo((rows(corpus, "test"), shout))

    files = [str(write("train.txt", "a;good\nb;bad")), str(write("test.txt", "a;fine"))]
    result = CliRunner().invoke(app, [*files, "--no-header", "--text", "2", "--label", "1", "--shout"])
    assert result.stdout == "([('fine', 'a')], True)\n"
    assert "has no header" in result.stderr


def test_a_repeated_flag_joins_columns(write):
    app = typer.Typer()
    app.command()(takes_corpus(lambda corpus: typer.echo((corpus.parts, corpus.is_pair))))
    words = [str(write("a.csv", "t,b,r,label\none,two,three,x\nfour,five,six,y")), "--text", "2", "--text", "t"]
    assert CliRunner().invoke(app, [*words, "--pair", "r"]).stdout == "(('b', 't', 'r'), True)\n"


def test_the_flags_set_the_header_row_and_map_the_splits(write):
    app = typer.Typer()
    app.command()(takes_corpus(lambda corpus: typer.echo(corpus.sizes)))
    words = [str(write("a.csv", UNCLEAR)), "--header-row", "2", "--split-map", "A=train", "--split-map"]
    assert CliRunner().invoke(app, [*words, "B=dev"]).stdout == "{'train': 2, 'val': 1}\n"
    assert CliRunner().invoke(app, [*words, "B"]).exception.code == "invalid-option"


def loading_page(path):
    script = "from pages.audit import loading\nfrom pages.frame import guard\nguard.settle()\nloading.render()"
    app = AppTest.from_string(script, default_timeout=60).run()
    return app.text_input[0].set_value(str(path)).run()


def box(app, label):
    return next(each for each in (*app.selectbox, *app.multiselect) if each.label == label)


def test_the_page_proposes_columns_and_loads_the_users_choice(write, workspace):
    app = loading_page(write("a.csv", "text,toxic,insult\na b,1,0\nc d,0,0\ne f,1,1"))
    assert "guess" in app.warning[0].value
    assert box(app, "Label").value == ["toxic"]
    box(app, "Label").set_value(["insult"]).run().button[0].click().run()
    assert not app.exception
    assert rows(workspace.corpus(app.session_state["corpus"])) == [("a b", "0"), ("c d", "0"), ("e f", "1")]


def test_the_page_offers_the_labels_that_prodigy_asked_about_one_by_one(write):
    tasks = "text,label,answer\na b,fee,accept\na b,law,accept\nc d,fee,reject\nc d,law,accept"
    app = loading_page(write("a.csv", tasks))
    assert "2 labels" in app.success[0].value
    box(app, "Only one label").select("fee").run()
    assert "2 classes" in app.success[0].value


def test_the_page_finds_a_pair_and_can_join_its_columns_instead(write, workspace):
    app = loading_page(write("a.csv", "premise,hypothesis,label\nA dog runs,It moves,x\nA cat sits,It flies,y"))
    assert box(app, "Second text").value == "hypothesis" and "2 pairs" in app.success[0].value
    box(app, "Text").select("hypothesis").run().button[0].click().run()
    corpus = workspace.corpus(app.session_state["corpus"])
    assert (corpus.parts, corpus.is_pair) == (("premise", "hypothesis"), False)


def test_the_page_asks_whether_a_comma_parts_labels(write):
    app = loading_page(write("a.csv", 'text,labels\na b,"Arts, culture"\nc d,Sport'))
    assert "Labels a text" in app.error[0].value
    assert "2 classes" in box(app, "Labels a text").set_value(False).run().success[0].value


def test_the_page_can_be_told_that_there_are_no_labels(write):
    app = loading_page(write("a.csv", "text,Labelled by\na b,Ann\nc d,Bob"))
    assert len(app.error) == 1
    assert "no labels" in app.checkbox[0].check().run().success[0].value


def test_the_page_sets_the_header_row_and_asks_for_splits_only_where_they_are_not_known(write):
    app = loading_page(write("a.csv", UNCLEAR))
    boxes = len(app.selectbox)
    app.number_input[0].set_value(2).run()
    assert (len(app.warning), len(app.success)) == (1, 0)
    train, test = (each for each in app.selectbox if each.placeholder == "Not known")
    train.select("train"), test.select("test").run()
    assert "2 training and 1 test" in app.success[0].value
    assert len(app.selectbox) == boxes + 2


def test_the_page_reads_a_file_once_it_has_a_split(write):
    write("d/more.csv", "text,label\nc,x")
    app = loading_page(write("d/train.csv", "text,label\na,x\nb,y").parent)
    next(each for each in app.selectbox if "more" in each.label).select("val").run()
    assert "1 validation" in app.success[0].value


def test_the_page_shows_bad_input_and_lets_the_user_mend_it(write):
    app = loading_page(write("a.csv", "text,label,highlights\na b,x,[1]\nc,y,[1]"))
    assert "row 2" in app.error[0].value
    assert not app.button
    assert "2 texts" in box(app, "Highlights").select("").run().success[0].value
