import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.errors import InputError
from pyhighlights_core.training.grid import read_grid
from tests.app_server import ROOT
from tests.training.reviews import reviews


@pytest.mark.slow
def test_the_form_names_a_setting_by_its_title(workspace):
    workspace.store(reviews())
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run().switch_page("pages/train/page.py").run()
    app.segmented_control[0].set_value("Compare several").run()
    next(box for box in app.multiselect if box.label == "Settings to vary").set_value(["sparsity"]).run()
    next(box for box in app.text_input if box.label.startswith("Share of words")).set_value("0.1, 20").run()
    shown = app.error[0].value.replace("\\", "")
    assert shown == '"Share of words to keep" cannot be "20": it should be less than or equal to 1.'


def test_a_toml_file_keeps_the_name_that_it_uses():
    with pytest.raises(InputError, match=r'^The setting sparsity cannot be "20": it should be less'):
        read_grid(b"[settings]\nsparsity = [0.1, 20]", "grid.toml")
