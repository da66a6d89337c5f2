"""What happens outside the pages: as the server starts, and on each web request."""

import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from pages.frame import login_flow
from pages.frame.gate import checked_policy
from pages.widgets import visitor
from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting import caps, config_errors


def exit_if_unsafe() -> None:
    """Before the first request is served."""
    try:
        for doubt in config_errors.ineffective_settings(visitor.policy(), visitor.owners_settings()):
            print(f"Warning: {doubt}", file=sys.stderr)
        checked_policy(st.get_option("server.address"))
    except InputError as error:
        print(error, *config_errors.toml_errors(st.get_option("secrets.files")), sep="\n", file=sys.stderr)
        sys.exit(2)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    if demo := visitor.demo():
        config.set_option("server.maxUploadSize", caps.UPLOAD_MEGABYTES)
        demo.open()
    host, port, path = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    if visitor.policy().mode == "personal" and not st.get_option("server.allowedHosts"):
        # Or any web page could reach this server, by pointing a name of its own at 127.0.0.1 (DNS rebinding).
        config.set_option("server.allowedHosts", ["localhost", "127.0.0.1", "::1", host])
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = f"{scheme}://{'localhost' if host in (None, '0.0.0.0', '::', '::1') else host}:{port}/{path}"
    print(f"Highlights Workbench is at {address} (Ctrl+C stops it)", flush=True)
    if not st.get_option("server.headless"):
        # Streamlit opens a browser for a plain script only.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


class _Cookies:
    """Tells browsers apart, and amends a team's login."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.in_demo = app, visitor.policy().mode == "demo"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def amended(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._name_browser(Request(scope), MutableHeaders(scope=message))
                login_flow.amend_response(Request(scope), message)
            await send(message)

        if scope["type"] == "http":
            login_flow.amend_request(scope)
        await self.app(scope, receive, amended)

    def _name_browser(self, request: Request, headers: MutableHeaders) -> None:
        if "text/html" in headers.get("content-type", "") and visitor.COOKIE not in request.cookies:
            # A Space's frame needs the first kind, which browsers keep only where they also send this header.
            framed = self.in_demo and "sec-fetch-dest" in request.headers
            sites = "SameSite=None; Secure; Partitioned" if framed else "SameSite=Lax"
            headers.append("set-cookie", f"{visitor.COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; {sites}")


MIDDLEWARE = [Middleware(_Cookies)]
