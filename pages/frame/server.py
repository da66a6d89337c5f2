"""What happens outside the pages: as the server starts, and on each web request."""

import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.parse import quote, unquote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from pages.frame.gate import WANTED_LINK, checked_policy
from pages.widgets import visitor
from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting import caps, slips


def exit_if_unsafe() -> None:
    """Before the first request is served."""
    try:
        for doubt in slips.doubts(visitor.policy(), visitor.owners_settings()):
            print(f"Warning: {doubt}", file=sys.stderr)
        checked_policy(st.get_option("server.address"))
    except InputError as error:
        print(error, *slips.unreadable(st.get_option("secrets.files")), sep="\n", file=sys.stderr)
        sys.exit(2)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    if demo := visitor.demo():
        config.set_option("server.maxUploadSize", caps.UPLOAD_MEGABYTES)
        demo.open()
    host, port, path = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = f"{scheme}://{'localhost' if host in (None, '0.0.0.0', '::', '::1') else host}:{port}/{path}"
    print(f"Highlights Workbench is at {address} (Ctrl+C stops it)", flush=True)
    if not st.get_option("server.headless"):
        # Streamlit opens a browser for a plain script only.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


class _Cookies:
    """Tells the demo's visitors apart, and brings a team member back to their link after the login."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.in_demo = app, visitor.policy().mode == "demo"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def amended(message: Message) -> None:
            if message["type"] == "http.response.start":
                (_name_visitor if self.in_demo else _keep_link)(Request(scope), message)
            await send(message)

        await self.app(scope, receive, amended)


def _name_visitor(request: Request, response: Message) -> None:
    headers = MutableHeaders(scope=response)
    if "text/html" in headers.get("content-type", "") and visitor.COOKIE not in request.cookies:
        # A Space's frame needs the first kind, which browsers keep only where they also send this header.
        sites = "SameSite=None; Secure; Partitioned" if "sec-fetch-dest" in request.headers else "SameSite=Lax"
        headers.append("set-cookie", f"{visitor.COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; {sites}")


def _keep_link(request: Request, response: Message) -> None:
    """Streamlit's login always ends on the first page, or on a bare error if the provider does not answer."""
    headers = MutableHeaders(scope=response)
    if request.url.path.endswith("/auth/login"):
        link = urlsplit(request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl()
        headers.append("set-cookie", f"{WANTED_LINK}={quote(link)}; Path=/; HttpOnly; SameSite=Lax; Max-Age=600")
        if response["status"] == HTTPStatus.BAD_REQUEST:
            response["status"], headers["location"] = HTTPStatus.FOUND.value, link if _is_own_page(link) else "../"
    elif request.url.path.endswith("/auth/logout"):
        headers.append("set-cookie", f"{WANTED_LINK}=; Path=/; Max-Age=0")
    elif request.url.path.endswith("/oauth2callback") and "location" in headers:
        link = unquote(request.cookies.get(WANTED_LINK, ""))
        if _is_own_page(link):
            headers["location"] = link


def _is_own_page(link: str) -> bool:
    """And never //another.host."""
    return bool(re.fullmatch(r"/(?![/\\])[!-~]*", link))


MIDDLEWARE = [Middleware(_Cookies)]
