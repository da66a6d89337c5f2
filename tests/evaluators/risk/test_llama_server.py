"""Against llama.cpp's own server, where it is installed."""

import shutil
import subprocess

import httpx
import pytest

from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.report import risk_report
from tests.app_server import free_port, listens
from tests.evaluators.risk.gguf import CHANCE_OF_A, write_gguf
from tests.evaluators.risk.helpers import TASK, finished, people
from tests.helpers import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server")]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("llama"), free_port()
    model = write_gguf(folder / "generated.gguf")
    command = f"llama-server --host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 1024 --jinja".split()
    command += ["--chat-template-kwargs", '{"enable_thinking": true}']
    root = f"http://127.0.0.1:{port}"
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen([*command, "--model", model], stdout=log, stderr=log)
    try:
        wait_until(lambda: server.poll() is not None or (listens(port) and httpx.get(f"{root}/health").is_success))
        assert server.poll() is None, (folder / "log").read_text()
        yield f"{root}/v1"
    finally:
        server.terminate()
        server.wait()


def report_on(table, address, **settings):
    usual = {"endpoint": address, "requests_per_minute": 10**6, "fit_rows": 0, "both_orders": False, "val_size": 0}
    return risk_report(finished(plan_risk(table, TASK, "generated", **usual | settings, test_size=1)))


def test_the_model_thinks_unless_it_is_told_not_to(address):
    body = {"messages": [{"role": "user", "content": "A or B?"}], "max_tokens": 1, "logprobs": True, "temperature": 0}
    (choice,) = httpx.post(f"{address}/chat/completions", json=body, timeout=60).json()["choices"]
    assert choice["logprobs"]["content"][0]["token"] == "<think>"


@pytest.mark.parametrize("chat", [True, False])
def test_either_route_gives_the_models_own_chances_and_refuses_a_prompt_past_the_window(address, chat):
    table = people(8)
    table.loc[0, "job"] = "a very long title " * 100
    scores = report_on(table, address, chat=chat).scores
    assert scores["failure"].value_counts().to_dict() == {"": 7, "too_long": 1}
    assert scores["score"].dropna().tolist() == pytest.approx([CHANCE_OF_A] * 7, abs=1e-3)
