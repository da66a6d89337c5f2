"""What the owner's settings allow."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.policy import SHORT_LIST, Policy
from pyhighlights_core.services import configured_key
from tests.helpers import refused


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    root = tmp_path_factory.mktemp("disk").resolve()
    for name in ("data/a.csv", "data/model/config.json", "more/b.csv", "data-private/c.csv"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return Policy("team", folders=(root / "data", root / "more"))


@pytest.mark.parametrize(
    ("secrets", "mode"),
    [
        ({}, "personal"),
        ({"HIGHLIGHTS_DEMO": "false"}, "personal"),
        ({"HIGHLIGHTS_DEMO": True}, "demo"),
        ({"HIGHLIGHTS_DEMO": 1}, "demo"),
        ({"HIGHLIGHTS_NO_LOGIN": "1"}, "open"),
        ({"auth": {}}, "team"),
        ({"HIGHLIGHTS_ALLOW": "a@example.org"}, "team"),
        ({"auth": {}, "HIGHLIGHTS_NO_LOGIN": "1"}, "team"),
    ],
)
def test_the_settings_choose_the_mode(secrets, mode):
    assert Policy.read(secrets).mode == mode


def test_the_environment_holds_lists_as_text(monkeypatch, tmp_path):
    monkeypatch.setenv("HIGHLIGHTS_ALLOW", "A@example.org, @example.net")
    monkeypatch.setenv("HIGHLIGHTS_FOLDERS", os.pathsep.join([str(tmp_path / "a b"), "", str(tmp_path / "c")]))
    assert Policy.read({}) == Policy("team", ("a@example.org", "@example.net"), (tmp_path / "a b", tmp_path / "c"))


@pytest.mark.parametrize(
    ("claims", "admitted"),
    [
        ({"email": "A@Example.org"}, True),
        ({"email": "b@example.net", "email_verified": True}, True),
        ({"email": "b@example.org"}, False),
        ({"email": "b@not-example.net"}, False),
        ({"email": "b@sub.example.net"}, False),
        ({"email": "example.net"}, False),
        ({"email": "a@example.org", "email_verified": False}, False),
        ({"email": "a@example.org", "email_verified": "false"}, False),
        ({"name": "a@example.org"}, False),
    ],
)
def test_the_list_admits_addresses_and_whole_domains(claims, admitted):
    assert Policy("team", ("a@example.org", "@example.net")).admits(claims) is admitted


@pytest.mark.parametrize("address", [None, "", "0.0.0.0", "::", "server.example.org"])
def test_listening_beyond_loopback_takes_a_login_a_demo_or_the_flag(address):
    with refused("unguarded-server", "--demo", "--no-login"):
        Policy().check_listening(address)
    for mode in ("team", "demo", "open"):
        Policy(mode).check_listening(address)
    for own in ("127.0.0.1", "::1", "localhost"):
        Policy().check_listening(own)


def test_only_named_folders_are_read(team):
    data, more = team.folders
    assert team.readable_path(str(data / "a.csv")) == team.readable_path("a.csv") == data / "a.csv"
    assert team.readable_path("b.csv") == more / "b.csv"
    for typed in (data.parent, f"{data}-private/c.csv", "../data-private/c.csv", "a\0"):
        with refused("outside-folders"):
            team.readable_path(typed)
    for policy in (Policy("team"), Policy("open"), Policy("demo")):
        assert not policy.may_type_paths
        with refused("paths-not-allowed"):
            policy.readable_path(data / "a.csv")


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege on Windows")
def test_a_link_out_of_a_named_folder_is_refused(tmp_path):
    (tmp_path / "data" / "corpus").mkdir(parents=True)
    (tmp_path / "private.csv").touch()
    (tmp_path / "data" / "corpus" / "train.csv").symlink_to(tmp_path / "private.csv")
    for typed in ("corpus", "corpus/train.csv"):
        with refused("outside-folders"):
            Policy("team", folders=(tmp_path / "data",)).readable_path(typed)


@given(st.lists(st.sampled_from(["..", ".", "", "~", "data", "data-private", "model", "c.csv", "x" * 300])))
def test_no_typed_path_leads_out(team, parts):
    try:
        path = team.readable_path("/".join(parts))
    except InputError:
        return
    assert ".." not in path.parts
    assert any(path.is_relative_to(folder) for folder in team.folders)


def test_a_dataset_or_model_name_is_no_way_to_a_path(team, monkeypatch):
    data = team.folders[0]
    monkeypatch.chdir(data.parent)
    assert team.corpus_source("hf:owner/name:subset") == "hf:owner/name:subset"
    assert team.model_name("owner/name", "nli") == "owner/name"
    assert team.model_name("model", "nli") == str(data / "model")
    assert team.model_name("data-private", "nli") == str(data / "data-private")
    for typed in (f"hf:{data}-private", "hf:data-private/c.csv", "hf:csv", "hf:../x"):
        with refused("invalid-dataset-name"):
            team.corpus_source(typed)
    with refused("outside-folders"):
        team.model_name(f"{data}-private", "nli")


def test_the_demo_opens_nothing_that_is_typed(monkeypatch):
    demo = Policy("demo")
    monkeypatch.setenv("LABEL_STUDIO_URL", "https://studio.example.org/")
    assert demo.reachable_address("https://studio.example.org") == "https://studio.example.org"
    assert demo.model_name(SHORT_LIST["nli"][0], "nli") == SHORT_LIST["nli"][0]
    for code, ask in (
        ("address-not-allowed", lambda: demo.reachable_address("https://studio.example.org.example.net")),
        ("address-not-allowed", lambda: demo.reachable_address("")),
        ("paths-not-allowed", lambda: demo.corpus_source("hf:owner/name")),
        ("model-not-allowed", lambda: demo.model_name("owner/name", "nli")),
    ):
        with refused(code):
            ask()


def test_a_key_goes_to_its_own_address_alone(monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", "https://studio.example.org")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "key\n")
    monkeypatch.setenv("OPENAI_API_KEY", "other")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert configured_key("https://studio.example.org/", "label-studio") == "key"
    for address in ("http://studio.example.org", "https://studio.example.org:8443", "https://studio.example.org@x", ""):
        assert configured_key(address, "label-studio") is None
    assert configured_key("https://studio.example.org", "model") is configured_key("", "model") is None
