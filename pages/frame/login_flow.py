"""Amends Streamlit's login routes: each tab has a login of its own, which ends on its link or says why it failed."""

import re
from http import HTTPStatus
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Scope

from pages.widgets import visitor

FAILURE_COOKIE, DENIED, FAILED = "highlights_login_failure", "denied", "failed"
# Streamlit's: the one login under way, and the finished one.
_SESSION_COOKIE, _USER_COOKIE = "_streamlit_session", "_streamlit_user"
_SECONDS_TO_LOG_IN = 600


def amend_request(scope: Scope) -> None:
    """Starting a login makes Authlib forget another tab's, so each comes back with its own copy of the session."""
    if scope["path"].endswith("/oauth2callback") and (session := _pending(Request(scope))[0]):
        headers = MutableHeaders(scope=scope)
        # Of two cookies with one name, Starlette takes the last.
        headers["cookie"] = "; ".join([*headers.getlist("cookie"), f"{_SESSION_COOKIE}={session}"])


def amend_response(request: Request, response: Message) -> None:
    headers = MutableHeaders(scope=response)
    if request.url.path.endswith("/auth/login"):
        _on_start(request, response)
    elif request.url.path.endswith("/auth/logout"):
        visitor.logins().end(request.cookies.get(visitor.COOKIE, ""))
        _set_cookie(headers, FAILURE_COOKIE, "")
    # Some providers also come back here after Log out, with neither.
    elif request.url.path.endswith("/oauth2callback") and request.query_params.keys() & {"code", "error"}:
        _on_return(request, headers)


def _on_start(request: Request, response: Message) -> None:
    headers = MutableHeaders(scope=response)
    link = urlsplit(request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl()
    # Streamlit ends on a bare error if the provider does not answer.
    if response["status"] == HTTPStatus.BAD_REQUEST:
        response["status"], headers["location"] = HTTPStatus.FOUND.value, link if _is_own_page(link) else "../"
        _set_cookie(headers, FAILURE_COOKIE, FAILED)
        return
    asked = dict(parse_qsl(urlsplit(headers.get("location", "")).query))
    if "state" in asked:
        pending = quote(f"{_cookie_set(headers, _SESSION_COOKIE)} {link}")
        _set_cookie(headers, _pending_cookie(asked["state"]), pending, urlsplit(asked["redirect_uri"]).path)


def _on_return(request: Request, headers: MutableHeaders) -> None:
    session, link = _pending(request)
    if session:
        _set_cookie(headers, _pending_cookie(request.query_params["state"]), "", request.url.path)
    if _is_own_page(link):
        headers["location"] = link
    failure = DENIED if request.query_params.get("error") == "access_denied" else FAILED
    _set_cookie(headers, FAILURE_COOKIE, "" if _cookie_set(headers, _USER_COOKIE) else failure)


def _pending(request: Request) -> tuple[str, str]:
    """The session and the link of the login that `request` finishes."""
    cookie = request.cookies.get(_pending_cookie(request.query_params.get("state", "")), "")
    session, _, link = unquote(cookie).partition(" ")
    return session if re.fullmatch(r"[\w.=+/-]+", session, re.ASCII) else "", link


def _pending_cookie(state: str) -> str:
    return f"highlights_login_{quote(state, safe='')}"


def _cookie_set(headers: MutableHeaders, name: str) -> str:
    cookies = SimpleCookie()
    for line in headers.getlist("set-cookie"):
        cookies.load(line)
    return cookies[name].value if name in cookies else ""


def _set_cookie(headers: MutableHeaders, name: str, value: str, path: str = "/") -> None:
    """An empty value deletes it."""
    seconds = _SECONDS_TO_LOG_IN if value else 0
    headers.append("set-cookie", f"{name}={value}; Path={path}; HttpOnly; SameSite=Lax; Max-Age={seconds}")


def _is_own_page(link: str) -> bool:
    """And never //another.host."""
    return bool(re.fullmatch(r"/(?![/\\])[!-~]*", link))
