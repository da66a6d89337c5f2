"""Who may get in. It runs before every page."""

from urllib.parse import urlsplit

import streamlit as st

from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.policy import UNGUARDED, Policy
from pyhighlights_core.hosting.slips import check_login

# Holds the link that a visitor wanted, for ten minutes from the press of Log in, or until they log out.
WANTED_LINK = "highlights_link"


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
    if policy.mode != "team" or (st.user.get("is_logged_in") and policy.admits(st.user)):
        return None
    if not st.user.get("is_logged_in"):
        return ""
    account = st.user.get("email") or "An account with no email address"
    return f"{account} is not on this server's list, or is not verified. Ask the server's owner, or log in as another."


def render(reason: str) -> None:
    st.title("Highlights Workbench", anchor=False)
    if not reason:
        st.write("This server belongs to a team. Log in to go on.")
        own = urlsplit(st.secrets["auth"]["redirect_uri"]).hostname
        if st.context.url and urlsplit(st.context.url).hostname != own:
            st.warning(plain(f"The login works only under the name {own}. Put that in the address bar, and try again."))
        elif WANTED_LINK in st.context.cookies:
            st.warning(
                "The last login did not finish. If that happens again, ask the server's owner to check that the login "
                "provider is running, and `server_metadata_url`, `client_id` and `client_secret` in secrets.toml.",
                icon=":material/warning:",
            )
        st.button("Log in", type="primary", icon=":material/login:", on_click=st.login)
        return
    st.error(plain(reason), icon=":material/lock:")
    if st.user.get("is_logged_in"):
        st.button("Log out", icon=":material/logout:", on_click=st.logout)
