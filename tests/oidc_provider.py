"""A real OpenID Connect provider on loopback."""

import pytest


@pytest.fixture(scope="session")
def provider():
    import oidc_provider_mock as mock

    accounts = {
        "member": {"email": "Member@Example.org", "name": "Team Member"},
        "outsider": {"email": "outsider@example.com"},
    }
    users = [mock.User(sub=name, claims=claims) for name, claims in accounts.items()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with mock.run_server_in_thread(user_claims=users) as server:
            yield f"http://127.0.0.1:{server.server_port}"
