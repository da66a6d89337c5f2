import tomllib

import pytest

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.config_errors import check_login, doubts, unreadable
from pyhighlights_core.hosting.policy import Policy
from tests.test_docs import blocks

LOGIN = {
    "redirect_uri": "https://workbench.example.org/oauth2callback",
    "cookie_secret": "hush",
    "client_id": "workbench",
    "client_secret": "hush",
    "server_metadata_url": "https://login.example.org/.well-known/openid-configuration",
}
SOUND = {"HIGHLIGHTS_ALLOW": ["@example.org"], "auth": LOGIN}


def test_a_sound_set_up_draws_no_remark(tmp_path):
    secrets = SOUND | {"HIGHLIGHTS_FOLDERS": [str(tmp_path)], "HF_TOKEN": "hush", "OPENAI_API_KEY": "hush"}
    check_login(Policy.read(secrets), secrets)
    assert doubts(Policy.read(secrets), secrets) == []


def test_the_provider_may_have_a_table_of_its_own_and_an_empty_secret():
    provider = {key: LOGIN[key] for key in ("client_id", "server_metadata_url")} | {"client_secret": ""}
    secrets = SOUND | {"auth": {key: LOGIN[key] for key in LOGIN.keys() - provider.keys()} | {"default": provider}}
    check_login(Policy.read(secrets), secrets)
    assert doubts(Policy.read(secrets), secrets) == []


@pytest.mark.parametrize(
    ("secrets", "message"),
    [
        ({"HIGHLIGHTS_ALLOW": "@example.org"}, r"no \[auth\] section"),
        (
            SOUND | {"auth": {key.replace("t_secret", "t_secert"): value for key, value in LOGIN.items()}},
            "lacks client_secret",
        ),
        (SOUND | {"auth": LOGIN | {"redirect_uri": "https://workbench.example.org"}}, "/oauth2callback"),
        ({"auth": LOGIN | {"HIGHLIGHTS_ALLOW": ["@example.org"]}}, r"Above the line \[auth\]"),
        (SOUND | {"HIGHLIGHTS_ALLOW": ["example.org"]}, "admits nobody"),
        (SOUND | {"HIGHLIGHTS_ALLOW": ["*@example.org"]}, "admits nobody"),
    ],
)
def test_a_login_that_cannot_work_is_refused(secrets, message):
    with pytest.raises(InputError, match=message) as refusal:
        check_login(Policy.read(secrets), secrets)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"auth": LOGIN | {"LABEL_STUDIO_API_KEY": "hush"}}, "LABEL_STUDIO_API_KEY stands below [auth]"),
        ({"HIGHLIGHTS_FOLDER": "hush"}, 'Did you mean "HIGHLIGHTS_FOLDERS"?'),
        ({"highlights_demo": "1"}, 'Did you mean "HIGHLIGHTS_DEMO"?'),
        ({"HIGHLIGHTS_ALLOW": "@example.org, example.net"}, '"@example.net"'),
        ({"HIGHLIGHTS_FOLDERS": ["no such folder"]}, "is no folder"),
    ],
)
def test_a_setting_without_effect_is_pointed_out(change, message):
    (doubt,) = doubts(Policy.read(SOUND | change), SOUND | change)
    assert message in doubt and "hush" not in doubt


def test_the_manuals_example_does_not_start_until_it_has_a_secret_of_its_own():
    secrets = tomllib.loads(blocks("hosting.md", "toml")[0])
    with pytest.raises(InputError, match="manual's example"):
        check_login(Policy.read(secrets), secrets)
    secrets["auth"]["cookie_secret"] = "hush"
    check_login(Policy.read(secrets), secrets)


def test_a_typing_mistake_is_placed_without_showing_the_line(tmp_path):
    (path := tmp_path / "secrets.toml").write_text('a = 1\nkey = hush"')
    (cause,) = unreadable([str(path), str(tmp_path / "absent.toml")])
    assert "line 2" in cause and "hush" not in cause
