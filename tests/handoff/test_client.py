"""Each way of not reaching Label Studio has its own message, and none shows the key."""

import base64
import json
import socket
import traceback

import pytest

from pyhighlights_core.handoff import client
from pyhighlights_core.handoff.client import Server, connect
from tests.handoff.stub_server import stub_server
from tests.helpers import refused

LEGACY_KEY = "0123456789abcdef" * 2


def personal_key(expires=4_000_000_000):
    parts = [{"alg": "HS256", "typ": "JWT"}, {"token_type": "refresh", "exp": expires}, "signature"]
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


either_key = pytest.mark.parametrize("key", [LEGACY_KEY, personal_key()], ids=["legacy", "personal"])


def assert_fails(address, key, code, *facts):
    with refused(code, *facts) as raised, connect(Server.at(address, key)):
        pass
    assert key not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("address", "code", "fact"),
    [
        ("", "missing-address", "LABEL_STUDIO_URL"),
        ("localhost:8080", "invalid-address", "start with http://"),
        (LEGACY_KEY, "invalid-address", "start with http://"),
        ("http://", "invalid-address", "host and port"),
        ("http://127.0.0.1:port", "invalid-address", "host and port"),
        ("http://127.0.0.1:99999", "invalid-address", "host and port"),
        ("http://a..invalid", "invalid-address", "host and port"),
        (f"http://me:{LEGACY_KEY}@127.0.0.1:8080", "invalid-address", "password"),
        ("http://127.0.0.1:8080/projects/1/data?tab=2", "invalid-address", "own: http://127.0.0.1:8080"),
        ("https://studio.invalid/ls/projects", "invalid-address", "own: https://studio.invalid/ls"),
    ],
)
def test_a_faulty_address_is_refused_before_any_request(address, code, fact):
    with refused(code, fact) as raised:
        Server.at(address, LEGACY_KEY)
    assert LEGACY_KEY not in str(raised.value)


def test_pasted_values_are_tidied():
    server = Server.at(" http://projects/ls/ \n", f"{LEGACY_KEY}\n")
    assert (server.url, server.key) == ("http://projects/ls", LEGACY_KEY)
    assert LEGACY_KEY not in repr(server)


@pytest.mark.parametrize(("key", "code"), [(" ", "missing-key"), ("abc\ndef", "invalid-key"), ("abc…", "invalid-key")])
def test_a_faulty_key_is_refused_before_any_request(key, code):
    with refused(code):
        Server.at("http://studio.invalid", key)


def test_the_environments_key_goes_to_the_environments_address_alone(monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", LEGACY_KEY)
    with refused("missing-key", "http://studio.invalid"):
        Server.at("http://studio.invalid")
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://studio.invalid/")
    assert Server.at() == Server.at("http://studio.invalid") == Server("http://studio.invalid", LEGACY_KEY)
    assert Server.at("http://other.invalid", "typed").key == "typed"
    for other in "http://other.invalid", "http://studio.invalid:81", "http://studio.invalid/other":
        with refused("missing-key", other):
            Server.at(other)


@pytest.mark.slow
@either_key
def test_a_closed_port(key):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert_fails(f"http://127.0.0.1:{reserved.getsockname()[1]}", key, "unreachable")


@either_key
def test_a_silent_server(key, monkeypatch):
    monkeypatch.setattr(client, "FIRST_ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert_fails(f"http://127.0.0.1:{silent.getsockname()[1]}", key, "timeout")


@pytest.mark.slow
@either_key
@pytest.mark.parametrize(
    ("reply", "code", "facts"),
    [
        ((200, {}, b"<html>Welcome</html>"), "wrong-server", []),
        ((404, {}, b"<html>Not found</html>"), "wrong-server", []),
        ((404, {}, b'{"detail": "Not Found"}'), "wrong-server", []),
        ((200, {}, b'{"status": "ok"}'), "wrong-server", []),
        ((200, {}, b"[]"), "wrong-server", []),
        ((502, {}, b"<html>Bad gateway</html>"), "server-error", ["502"]),
        ((403, {}, b'{"detail": "No."}'), "forbidden", []),
        (None, "connection-lost", []),
    ],
)
def test_another_kind_of_server(key, reply, code, facts):
    with stub_server(lambda request: reply) as url:
        assert_fails(url, key, code, *facts)


@either_key
def test_a_key_does_not_follow_a_redirect(key):
    seen = []
    with stub_server(seen.append) as elsewhere, stub_server(lambda _: (307, {"Location": elsewhere}, b"")) as url:
        assert_fails(url, key, "redirected", elsewhere)
    assert seen == []


def test_a_key_that_the_server_echoes_is_not_shown():
    def echo(request):
        return 400, {}, json.dumps({"detail": request.headers["Authorization"]}).encode()

    with stub_server(echo) as url:
        assert_fails(url, LEGACY_KEY, "request-refused", "Token [the key]")


def test_an_expired_key_and_https_to_a_plain_server():
    with stub_server(lambda request: None) as url:
        assert_fails(url, personal_key(expires=1_000_000_000), "expired-key")
        assert_fails(url.replace("http", "https"), LEGACY_KEY, "tls-failed")
