"""Who may get in. It is asked before every page, and by the guard before everything else."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from pages.frame import login_flow
from pages.widgets import visitor
from pages.widgets.plain import plain, show_error
from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.config_errors import check_login
from pyhighlights_core.hosting.policy import UNGUARDED, Policy

_FAILURES = {
    login_flow.DENIED: "The login was declined at the login provider. To get in, log in again and allow it there.",
    login_flow.FAILED: "The last login did not finish. If that happens again, ask the server's owner to check that the "
    "login provider is running, and `server_metadata_url`, `client_id` and `client_secret` in secrets.toml.",
}


def checked_policy(address: str | None) -> Policy:
    """Raises if a server on `address` is not safe to use as it is set up."""
    policy = visitor.policy()
    policy.check_listening(address)
    if policy.mode == "team":
        check_login(policy, visitor.owners_settings())
    return policy


def refusal() -> str | None:
    """Why this visitor may see no page, or None. Empty for one who has yet to log in."""
    try:
        # Again on each visit, since Streamlit reloads the secrets. Under AppTest nothing listens.
        policy = checked_policy(st.get_option("server.address") or "localhost")
        visitor.workspace()
    except InputError as error:
        return str(error)
    if policy.mode == "personal" and any(name in st.context.headers for name in ("X-Forwarded-For", "Forwarded")):
        return f"You came through a proxy, and this server trusts its own computer only. For its owner: {UNGUARDED}"
    claims = st.user.to_dict()
    if claims.get("is_logged_in"):
        visitor.logins().register(claims, visitor.browser_id())
    return login_refusal(claims)


def login_refusal(claims: Mapping[str, Any]) -> str | None:
    """The part of `refusal` that goes by the login's claims, and so can be asked outside a script."""
    policy = visitor.policy()
    if policy.mode != "team":
        return None
    if not claims.get("is_logged_in") or visitor.logins().has_ended(claims):
        return ""
    if policy.admits(claims):
        return None
    account = claims.get("email") or "An account with no email address"
    return f"{account} is not on this server's list, or is not verified. Ask the server's owner, or log in as another."


def log_out() -> None:
    try:
        visitor.logins().end(visitor.browser_id())
    finally:
        st.logout()


def render(reason: str) -> None:
    st.title("Highlights Workbench", anchor=False)
    if not reason:
        st.write("This server belongs to a team. Log in to go on.")
        own = urlsplit(st.secrets["auth"]["redirect_uri"]).hostname
        if st.context.url and urlsplit(st.context.url).hostname != own:
            st.warning(plain(f"The login works only under the name {own}. Put that in the address bar, and try again."))
        elif failure := _FAILURES.get(st.context.cookies.get(login_flow.FAILURE_COOKIE, "")):
            st.warning(failure, icon=":material/warning:")
        st.button("Log in", type="primary", icon=":material/login:", on_click=st.login)
        return
    show_error(reason, icon=":material/lock:")
    if st.user.get("is_logged_in"):
        st.button("Log out", icon=":material/logout:", on_click=log_out)
