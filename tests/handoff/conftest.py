import uuid

import pytest


@pytest.fixture(autouse=True)
def no_server_of_the_user(monkeypatch):
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)


@pytest.fixture
def title():
    return f"Test {uuid.uuid4().hex[:12]}"


@pytest.fixture
def sdk(label_studio, no_server_of_the_user, monkeypatch):
    """A client of the test server, which the environment now names."""
    import httpx
    from label_studio_sdk import LabelStudio

    monkeypatch.setenv("LABEL_STUDIO_URL", label_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", label_studio.key)
    with httpx.Client(trust_env=False) as http:
        yield LabelStudio(base_url=label_studio.url, api_key=label_studio.key, httpx_client=http, timeout=120)
