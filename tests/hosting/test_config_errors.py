import tomllib

import pytest

from pyhighlights_core.hosting.config_errors import check_login, ineffective_settings, toml_errors
from pyhighlights_core.hosting.policy import Policy
from tests.helpers import refused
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
    assert ineffective_settings(Policy.read(secrets), secrets) == []


def test_the_provider_may_have_a_table_of_its_own_and_an_empty_secret():
    provider = {key: LOGIN[key] for key in ("client_id", "server_metadata_url")} | {"client_secret": ""}
    secrets = SOUND | {"auth": {key: LOGIN[key] for key in LOGIN.keys() - provider.keys()} | {"default": provider}}
    check_login(Policy.read(secrets), secrets)
    assert ineffective_settings(Policy.read(secrets), secrets) == []


@pytest.mark.parametrize(
    ("secrets", "code", "facts"),
    [
        ({"HIGHLIGHTS_ALLOW": "@example.org"}, "invalid-login-config", ["no [auth] section"]),
        (
            SOUND | {"auth": {key.replace("t_secret", "t_secert"): value for key, value in LOGIN.items()}},
            "invalid-login-config",
            ["client_secret"],
        ),
        (
            SOUND | {"auth": LOGIN | {"redirect_uri": "https://workbench.example.org"}},
            "invalid-login-config",
            ["/oauth2callback"],
        ),
        ({"auth": LOGIN | {"HIGHLIGHTS_ALLOW": ["@example.org"]}}, "empty-allow-list", ["[auth]"]),
        (SOUND | {"HIGHLIGHTS_ALLOW": ["example.org"]}, "empty-allow-list", []),
        (SOUND | {"HIGHLIGHTS_ALLOW": ["*@example.org"]}, "empty-allow-list", []),
    ],
)
def test_a_login_that_cannot_work_is_refused(secrets, code, facts):
    with refused(code, *facts) as refusal:
        check_login(Policy.read(secrets), secrets)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "code", "facts"),
    [
        ({"auth": LOGIN | {"LABEL_STUDIO_API_KEY": "hush"}}, "misplaced-setting", ["LABEL_STUDIO_API_KEY", "[auth]"]),
        ({"HIGHLIGHTS_FOLDER": "hush"}, "unknown-setting", ['"HIGHLIGHTS_FOLDERS"']),
        ({"highlights_demo": "1"}, "unknown-setting", ['"HIGHLIGHTS_DEMO"']),
        ({"HIGHLIGHTS_ALLOW": "@example.org, example.net"}, "invalid-allow-entry", ['"@example.net"']),
        ({"HIGHLIGHTS_FOLDERS": ["no such folder"]}, "missing-folder", ["no such folder"]),
    ],
)
def test_a_setting_without_effect_is_pointed_out(change, code, facts):
    (doubt,) = ineffective_settings(Policy.read(SOUND | change), SOUND | change)
    assert doubt.code == code and all(fact in doubt for fact in facts) and "hush" not in doubt


def test_the_manuals_example_does_not_start_until_it_has_a_secret_of_its_own():
    secrets = tomllib.loads(blocks("hosting.md", "toml")[0])
    with refused("example-secret"):
        check_login(Policy.read(secrets), secrets)
    secrets["auth"]["cookie_secret"] = "hush"
    check_login(Policy.read(secrets), secrets)


def test_a_typing_mistake_is_placed_without_showing_the_line(tmp_path):
    (path := tmp_path / "secrets.toml").write_text('a = 1\nkey = hush"')
    (cause,) = toml_errors([str(path), str(tmp_path / "absent.toml")])
    assert "line 2" in cause and "hush" not in cause
