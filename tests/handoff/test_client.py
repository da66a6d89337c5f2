"""Each way of not reaching Label Studio has its own message, and none shows the key."""

import base64
import json
import socket
import traceback

import pytest

from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff import client
from pyhighlights_core.handoff.client import Server, connected
from tests.handoff.stub_server import stub_server

LEGACY_KEY = "0123456789abcdef" * 2


def personal_key(expires=4_000_000_000):
    parts = [{"alg": "HS256", "typ": "JWT"}, {"token_type": "refresh", "exp": expires}, "signature"]
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


either_key = pytest.mark.parametrize("key", [LEGACY_KEY, personal_key()], ids=["legacy", "personal"])


def failure(address, key):
    with pytest.raises(InputError) as raised, connected(Server.at(address, key)):
        pass
    assert key not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("", "is missing (LABEL_STUDIO_URL)"),
        ("localhost:8080", "must start with http://"),
        (LEGACY_KEY, "must start with http://"),
        ("http://", "no valid host and port"),
        ("http://127.0.0.1:port", "no valid host and port"),
        ("http://127.0.0.1:99999", "no valid host and port"),
        ("http://a..invalid", "no valid host and port"),
        (f"http://me:{LEGACY_KEY}@127.0.0.1:8080", "Leave the user name and password out"),
        ("http://127.0.0.1:8080/projects/1/data?tab=2", "Give the server's own: http://127.0.0.1:8080"),
        ("https://studio.invalid/ls/projects", "Give the server's own: https://studio.invalid/ls"),
    ],
)
def test_a_faulty_address_is_refused_before_any_request(address, expected):
    with pytest.raises(InputError) as raised:
        Server.at(address, LEGACY_KEY)
    assert expected in str(raised.value)
    assert LEGACY_KEY not in str(raised.value)


def test_pasted_values_are_tidied():
    server = Server.at(" http://projects/ls/ \n", f"{LEGACY_KEY}\n")
    assert (server.url, server.key) == ("http://projects/ls", LEGACY_KEY)
    assert LEGACY_KEY not in repr(server)


@pytest.mark.parametrize(("key", "expected"), [(" ", "is missing"), ("abc\ndef", "line break"), ("abc…", "special")])
def test_a_faulty_key_is_refused_before_any_request(key, expected):
    with pytest.raises(InputError, match=expected):
        Server.at("http://studio.invalid", key)


def test_the_environments_key_goes_to_the_environments_address_alone(monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", LEGACY_KEY)
    with pytest.raises(InputError, match="Give the key"):
        Server.at("http://studio.invalid")
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://studio.invalid/")
    assert Server.at() == Server.at("http://studio.invalid") == Server("http://studio.invalid", LEGACY_KEY)
    assert Server.at("http://other.invalid", "typed").key == "typed"
    for other in "http://other.invalid", "http://studio.invalid:81", "http://studio.invalid/other":
        with pytest.raises(InputError, match="Give the key"):
            Server.at(other)


@either_key
def test_a_closed_port(key):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert "Nothing answers at" in failure(f"http://127.0.0.1:{reserved.getsockname()[1]}", key)


@either_key
def test_a_silent_server(key, monkeypatch):
    monkeypatch.setattr(client, "FIRST_ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "stayed silent" in failure(f"http://127.0.0.1:{silent.getsockname()[1]}", key)


@either_key
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((200, {}, b"<html>Welcome</html>"), "it is not Label Studio"),
        ((404, {}, b"<html>Not found</html>"), "it is not Label Studio"),
        ((404, {}, b'{"detail": "Not Found"}'), "it is not Label Studio"),
        ((200, {}, b'{"status": "ok"}'), "it is not Label Studio"),
        ((200, {}, b"[]"), "it is not Label Studio"),
        ((502, {}, b"<html>Bad gateway</html>"), "error 502"),
        ((403, {}, b'{"detail": "No."}'), "may not do this"),
        (None, "broke off"),
    ],
)
def test_another_kind_of_server(key, reply, expected):
    with stub_server(lambda request: reply) as url:
        assert expected in failure(url, key)


@either_key
def test_a_key_does_not_follow_a_redirect(key):
    seen = []
    with stub_server(seen.append) as elsewhere, stub_server(lambda _: (307, {"Location": elsewhere}, b"")) as url:
        assert f"sends visitors on to {elsewhere}" in failure(url, key)
    assert seen == []


def test_a_key_that_the_server_echoes_is_not_shown():
    def echo(request):
        return 400, {}, json.dumps({"detail": request.headers["Authorization"]}).encode()

    with stub_server(echo) as url:
        assert "Token [the key]" in failure(url, LEGACY_KEY)


def test_an_expired_key_and_https_to_a_plain_server():
    with stub_server(lambda request: None) as url:
        assert "has expired" in failure(url, personal_key(expires=1_000_000_000))
        assert "No secure connection" in failure(url.replace("http", "https"), LEGACY_KEY)
