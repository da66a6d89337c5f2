"""Setting a team server up, and logging in to it."""


def write_secrets(folder, text):
    (folder / ".streamlit").mkdir(exist_ok=True)
    (folder / ".streamlit" / "secrets.toml").write_text(text)


def login_secrets(provider, port, scheme="http", allow="@example.org"):
    return f"""
        HIGHLIGHTS_ALLOW = ["{allow}"]
        [auth]
        redirect_uri = "{scheme}://127.0.0.1:{port}/oauth2callback"
        cookie_secret = "for this test only, and long enough to sign with"
        client_id = "workbench"
        client_secret = "for this test only"
        server_metadata_url = "{provider}/.well-known/openid-configuration"
    """


def log_in(page, account):
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("button", name=account, exact=True).click()


def stay_on_loopback(context):
    """The provider's form asks for a style sheet from outside."""
    context.route(lambda url: "://127.0.0.1:" not in url, lambda route: route.abort())
