from streamlit.testing.v1 import AppTest


def script(lines):
    import pandas as pd

    from pages.widgets.row_table import row_table

    texts = [f"{'=' * (number == 7)}Clause (no. {number})" for number in range(lines)]
    row_table(pd.DataFrame({"id": range(lines), "text": texts, "hidden": "secret"}), "rows", "rows.csv", hidden=None)


def test_a_long_list_is_paged_to_its_end_and_searched_as_a_whole():
    app = AppTest.from_function(script, args=(250,), default_timeout=60).run()
    assert app.dataframe[0].value.shape == (100, 2)
    assert "1 cell" in app.caption[-1].value
    app.session_state["rows-page-250-"] = 3
    assert app.run().dataframe[0].value["id"].tolist() == list(range(200, 250))
    assert app.text_input[0].set_value("CLAUSE (no. 17").run().dataframe[0].value["id"].tolist() == [
        17,
        *range(170, 180),
    ]
    assert not app.text_input[0].set_value("secret").run().dataframe


def test_a_short_list_has_only_its_download():
    app = AppTest.from_function(script, args=(3,), default_timeout=60).run()
    assert (len(app.dataframe[0].value), len(app.text_input), len(app.get("download_button"))) == (3, 0, 1)
