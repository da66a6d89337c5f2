import json
from collections import Counter

import pytest

from pyhighlights_core.cache import Cache
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk import endpoint
from pyhighlights_core.evaluators.risk.answers import Answer
from pyhighlights_core.evaluators.risk.job import execute_run
from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.report import risk_report
from pyhighlights_core.runs.run import Cancelled
from tests.evaluators.risk.helpers import TASK, finished, knowing, people, true_chance
from tests.helpers import codes, refused

pytestmark = pytest.mark.slow
KEY = "generated-key-123"


def plan_for(server, **settings):
    usual = {"endpoint": server.address, "requests_per_minute": 10**6, "fit_rows": 0}
    return plan_risk(people(), TASK, "served", **usual | settings)


def chances(plan):
    return [true_chance(prompts[0].user) for prompts in plan.prompts]


@pytest.mark.parametrize("chat", [True, False])
def test_scores_are_averaged_over_answer_orders(server, chat):
    plan = plan_for(server, chat=chat, system_prompt="Be brief.")
    assert risk_report(finished(plan)).scores["score"].tolist() == pytest.approx(chances(plan))
    body = server.requests[0]["body"]
    assert body["messages"][0]["content"] == "Be brief." if chat else body["prompt"].startswith("Be brief.")
    assert len(server.requests) <= plan.requests


@pytest.mark.parametrize(
    ("settings", "say"),
    [
        ({"method": "numeric"}, lambda chance: f"{chance:.2f}"),
        ({"method": "numeric", "chat": False}, lambda chance: f"{chance * 100:02.0f}\n\nInformation: 9"),
        ({"method": "reasoning", "thinking": True}, lambda it: f"<think>Probability: 1%</think>Probability: {it:.0%}"),
    ],
)
def test_stated_probabilities_are_scores(server, settings, say):
    server.say = lambda prompt: say(true_chance(prompt))
    plan = plan_for(server, **settings)
    assert risk_report(finished(plan)).scores["score"].tolist() == pytest.approx(chances(plan))


def test_threshold_recalibration_and_baselines_learn_from_other_rows(server):
    server.say = lambda prompt: f"{true_chance(prompt) / 5:.3f}"
    settings = {"endpoint": server.address, "requests_per_minute": 10**6, "method": "numeric", "test_size": 0.3}
    run = finished(plan_risk(people(900).assign(job="x"), TASK, "m", **settings))
    report = risk_report(run)
    model = report.calibration.metrics
    assert model["ece"] > 0.3 and model["threshold"] == pytest.approx(0.1, abs=0.04) and model["accuracy"] > 0.65
    assert list(report.baselines) == ["recalibrated", "logistic_regression", "gradient_boosting"]
    assert all(each.metrics["ece"] < 0.15 < 0.7 < each.metrics["roc_auc"] for each in report.baselines.values())
    assert set(report.calibration.groups.table.index) == {"female", "male"}
    assert run.metrics()["test"]["ece"]["mean"] == model["ece"]


def test_a_busy_server_is_asked_again_within_the_rate_limit(server):
    seen = Counter()
    server.say = lambda prompt: seen.update([prompt]) or (knowing(prompt) if seen[prompt] > 1 else (429, {}))
    report = risk_report(finished(plan_for(server, rows=6, requests_per_minute=3000)))
    assert report.calibration.metrics["coverage"] == 1 and set(seen.values()) == {2}
    assert server.requests[-1]["time"] - server.requests[0]["time"] > 0.5 * 23 * 60 / 3000


@pytest.mark.parametrize("stop", [Cancelled, InputError])
def test_a_stopped_run_resumes_and_pays_for_nothing_twice(server, stop):
    plan, paid = plan_for(server, retries=1), []
    run = plan.store()

    def say(prompt):
        if len(paid) >= 9 and stop is InputError:
            return 429, {}
        if len(paid) == 9:
            run.cancel()
        return paid.append(prompt) or knowing(prompt)

    server.say = say
    with pytest.raises(stop):
        execute_run(run)
    assert len(paid) < 20
    server.say = lambda prompt: paid.append(prompt) or knowing(prompt)
    run.reopen()
    execute_run(run)
    finished(plan)
    assert sorted(paid) == sorted({prompt.user for prompts in plan.prompts for prompt in prompts})


@pytest.mark.parametrize(
    ("said", "failure"),
    [
        ("A", "no_logprobs"),
        ({"Well": 0.9}, "no_letter"),
        ((400, {"error": {"message": "This model's maximum context length is 8 tokens"}}), "too_long"),
        ((200, {"error": {"message": "The prompt is too long"}}), "too_long"),
    ],
)
def test_an_unread_answer_lowers_coverage_and_has_no_score(server, said, failure):
    server.say = lambda prompt: said if "nurse" in prompt else knowing(prompt)
    plan = plan_for(server)
    nurses = sum("nurse" in prompts[0].user for prompts in plan.prompts)
    report = risk_report(finished(plan))
    found = report.to_dict()
    assert found["failed"] == {failure: nurses} and found["metrics"]["coverage"] == pytest.approx(1 - nurses / 20)
    assert report.scores["score"].isna().sum() == nurses > 0 and f"No score for {nurses} test" in found["notes"][0]
    assert len(report.baselines["logistic_regression"].scored) == 20 - nurses


@pytest.mark.parametrize(
    ("said", "code", "facts"),
    [
        ("A", "no-logprobs", ["--method numeric"]),
        ((404, {}), "endpoint-refused", ["404", '"served"']),
        ((200, "<html>"), "endpoint-incompatible", []),
        ((200, {"error": {"message": "Out of credit", "code": 402}}), "endpoint-refused", ['"Out of credit"']),
        ((200, {"error": "No model is loaded"}), "endpoint-refused", ["No model is loaded"]),
        ((200, {"choices": [{"error": {"message": "Upstream is down"}}]}), "endpoint-refused", ["Upstream is down"]),
        ((200, [{"error": {"message": "Quota spent"}}]), "endpoint-refused", ['"Quota spent"']),
        ((403, [{"error": {"message": "Wrong region"}}]), "endpoint-refused", ['"Wrong region"']),
        ((307, {}), "endpoint-refused", ["307"]),
    ],
)
def test_a_server_that_cannot_help_stops_the_run_early(server, said, code, facts):
    server.say = lambda prompt: said
    with refused(code, *facts):
        finished(plan_for(server))
    assert len(server.requests) < 15


@pytest.mark.parametrize("configured", ["", "/other", None])
def test_the_environments_key_goes_only_to_its_own_address(server, monkeypatch, configured):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID":
        monkeypatch.setenv(name, KEY)
    if configured is not None:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address + configured)
    server.say = lambda prompt: (401, {"error": {"message": f"Wrong key {server.requests[-1]['headers']}"}})
    with refused("endpoint-refused", "401") as refusal:
        finished(plan_for(server))
    sent = {name for name, value in server.requests[0]["headers"].items() if KEY in value}
    assert sent == ({"authorization"} if configured == "" else set()) and KEY not in str(refusal.value)


def test_a_given_key_reaches_the_worker_but_no_file(server, workspace):
    run = plan_for(server).start(key=KEY).wait()
    assert {request["headers"]["authorization"] for request in server.requests} == {f"Bearer {KEY}"}
    assert not [path for path in workspace.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert run.state == "finished"


def test_the_command_scores_a_corpus(server, highlights, worker_in_this_process):
    server.say = lambda prompt: "0.25"
    flags = ["--endpoint", server.address, "--method", "numeric", "--rows", 12, "--set", "requests_per_minute=100000"]
    found = json.loads(highlights("evaluate", "risk", "demo", "--model", "m", *flags, "--json").stdout)
    assert (found["metrics"]["mean_score"], found["metrics"]["roc_auc"], found["rows"]) == (0.25, 0.5, 12)
    assert found["baselines"]["logistic_regression"]["metrics"]["roc_auc"] > 0.7


@pytest.mark.parametrize("cancel", [True, False])
def test_a_silent_server_ends_in_a_timeout_or_at_cancel_and_the_run_resumes(server, monkeypatch, cancel):
    monkeypatch.setattr(endpoint, "_SECONDS_TO_FINISH", 0.1)
    run = plan_for(server, rows=6, timeout=86_400 if cancel else 1).store()
    server.say = lambda prompt: run.cancel() if cancel else None
    with pytest.raises(Cancelled) if cancel else refused("endpoint-timeout", "1 second", "timeout=5"):
        execute_run(run)
    assert len(server.requests) <= 4
    server.say = knowing
    run.reopen()
    if cancel:
        execute_run(run)
        assert run.metrics()["test"]["coverage"]["mean"] == 1


@pytest.mark.parametrize(
    ("method", "unusable"), [("choice", {"Well": 0.9}), ("choice", "A"), ("numeric", "Hard to say")]
)
def test_a_mended_server_is_asked_again_when_the_run_resumes(server, method, unusable):
    server.say = lambda prompt: unusable
    run = plan_for(server, rows=4, method=method).store()
    with refused("no-scores"):
        execute_run(run)
    server.say = knowing if method == "choice" else lambda prompt: "0.3"
    execute_run(run)
    assert run.metrics()["test"]["coverage"]["mean"] == 1


def test_an_unusable_answer_that_an_earlier_version_cached_is_asked_again(server, monkeypatch):
    stale = Answer(letters=(0, 0)).model_dump_json().encode()
    monkeypatch.setattr(Cache, "get_many", lambda self, keys: dict.fromkeys(keys, stale))
    plan = plan_for(server, rows=4)
    assert risk_report(finished(plan)).scores["score"].tolist() == pytest.approx(chances(plan))


@pytest.mark.parametrize("unknown", [(), ("reasoning_effort",), ("chat_template_kwargs", "reasoning_effort")])
def test_thinking_is_turned_off_in_every_way_that_the_server_takes(server, unknown):
    server.say = lambda prompt: (400, {}) if server.requests[-1]["body"].keys() & unknown else knowing(prompt)
    assert risk_report(finished(plan_for(server))).calibration.metrics["coverage"] == 1
    switches = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
    sent = server.requests[-1]["body"]
    assert {name: sent.get(name) for name in switches} == switches | dict.fromkeys(unknown)
    assert len(server.requests) <= 40 + 3 * 4


@pytest.mark.parametrize(
    ("window", "cut_to", "cut"), [(700, 700, True), (700, 352, True), (60, 60, True), (10**6, 0, False)]
)
def test_a_prompt_that_the_server_cut_in_silence_gets_no_score(server, window, cut_to, cut):
    """Ollama keeps a window's worth, or in later versions half of one."""
    server.count = lambda prompt: cut_to if len(prompt) // 4 > window else len(prompt) // 4
    table = people().replace({"nurse": "nurse " * 480})
    settings = {"endpoint": server.address, "requests_per_minute": 10**6, "fit_rows": 0, "both_orders": False}
    plan = plan_risk(table, TASK, "m", **settings)
    report = risk_report(finished(plan))
    expected = ["too_long" if cut and "nurse" in prompts[0].user else "" for prompts in plan.prompts]
    assert report.scores["failure"].tolist() == expected and "prompts-unchecked" not in codes(report.calibration.notes)
    assert cut or len(server.requests) <= plan.requests + 2


def test_long_prompts_to_a_server_that_counts_no_tokens_are_not_taken_as_read(server):
    assert "prompts-unchecked" in codes(finished(plan_for(server, rows=4, system_prompt="Think. " * 400)).warnings())


def test_a_small_table_gives_half_its_rows_to_the_test_and_ends_with_advice(server):
    settings = {"endpoint": server.address, "requests_per_minute": 10**6}
    found = risk_report(finished(plan_risk(people(100), TASK, "m", **settings))).to_dict()
    assert found["rows"] in (49, 50, 51) and "test-share-raised" in codes(found["notes"])
    assert "Too few rows" not in found["verdict"] and "Measure on about" in found["advice"]
    assert (plan_risk(people(100), TASK, "m", test_size=0.1).rows["split"] == "test").sum() == 10


@pytest.mark.parametrize("route", ["/chat/completions", "/completions/"])
def test_the_address_of_one_route_will_do(server, route):
    finished(plan_for(server, endpoint=server.address + route, rows=2))
    assert {request["path"] for request in server.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize(("method", "flag"), [("numeric", "--method reasoning"), ("reasoning", "max_tokens")])
def test_an_answer_that_ran_out_of_room_gets_advice_that_its_method_heeds(server, method, flag):
    server.say = lambda prompt: (200, {"choices": [{"message": {"content": "Let me see"}, "finish_reason": "length"}]})
    with refused("no-scores", flag):
        finished(plan_for(server, method=method, rows=2))
