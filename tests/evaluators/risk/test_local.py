from pathlib import Path

import pytest
import torch

from pyhighlights_core.evaluators.risk.local import LocalModel
from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.report import risk_report
from tests.evaluators.risk.helpers import TASK, finished, people
from tests.helpers import codes, refused

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def llama(tiny_model):
    return tiny_model()


def asked(folder, **settings):
    """The model, its answers, and a way to get each prompt's tokens."""
    plan = plan_risk(people(), TASK, folder, rows=8, fit_rows=0, **settings)
    model, answers = LocalModel(folder, plan.settings), {}
    model.answer(plan.prompts, answers.update)
    assert set(answers) == {prompt for prompts in plan.prompts for prompt in prompts}
    return model, [(model.tokenizer.encode(model.render(prompt)), answer) for prompt, answer in answers.items()]


@torch.no_grad()
def next_logits(model, tokens):
    return model.model(torch.tensor([tokens]), use_cache=False, logits_to_keep=1).logits[0, -1]


@pytest.mark.parametrize(
    ("kind", "changes", "settings"),
    [
        ("llama", {}, {"shots": 2, "reuse_shots": True, "chat": True, "system_prompt": "Be brief."}),
        ("mistral", {"sliding_window": 24}, {}),
        ("gpt2", {}, {"both_orders": False}),
    ],
)
def test_shared_caches_give_what_reading_each_prompt_whole_gives(tiny_model, kind, changes, settings):
    model, answers = asked(tiny_model(kind, **changes), **settings)
    for tokens, answer in answers:
        chances = next_logits(model, tokens).softmax(-1)
        whole = [sum(chances[model.tokenizer.encode(it)[0]].item() for it in (key, f" {key}")) for key in "AB"]
        assert answer.letters == pytest.approx(whole, rel=1e-3)
    assert len({answer.letters for _, answer in answers}) > 4


def test_shared_words_are_read_once(llama):
    plan = plan_risk(people(), TASK, llama, fit_rows=0, shots=3, reuse_shots=True)
    model, read = LocalModel(llama, plan.settings), []
    model.model.get_input_embeddings().register_forward_hook(lambda _, given, __: read.append(given[0].numel()))
    model.answer(plan.prompts, lambda answers: None)
    assert sum(read) < 0.2 * sum(len(model.tokenizer.encode(it.plain)) for row in plan.prompts for it in row)


def test_a_number_is_read_digit_by_digit(llama):
    plan = plan_risk(people(), TASK, llama, rows=8, fit_rows=0, method="numeric")
    model, answers = LocalModel(llama, plan.settings), {}
    digits = model.tokenizer.convert_tokens_to_ids(list("0123456789"))
    # A random model would hardly ever choose a second digit.
    model.model.lm_head.weight.data[digits] *= 6
    model.answer(plan.prompts, answers.update)
    for prompt, answer in answers.items():
        tokens = model.tokenizer.encode(prompt.plain)
        first = int(next_logits(model, tokens)[digits].argmax())
        second = int(next_logits(model, [*tokens, digits[first]]).argmax())
        assert answer.text == f"0.{first}{digits.index(second) if second in digits else ''}"
    assert any(len(answer.text) == 4 for answer in answers.values())


def test_reasoning_in_a_batch_is_what_each_prompt_gives_alone(llama):
    model, answers = asked(llama, method="reasoning", max_tokens=4, chat=True)
    for tokens, answer in answers:
        alone = model.model.generate(torch.tensor([tokens]), max_new_tokens=4, do_sample=False)[0, len(tokens) :]
        assert (answer.text, answer.cut) == (model.tokenizer.decode(alone), True)


def test_a_prompt_past_the_window_is_reported_and_not_cut(llama):
    table = people().replace({"nurse": "night " * 500})
    report = risk_report(finished(plan_risk(table, TASK, llama, fit_rows=0)))
    found = report.to_dict()
    assert 0 < found["failed"]["too_long"] == report.scores["score"].isna().sum() < 20
    assert codes(report.calibration.notes)[:2] == ["unscored-rows", "low-answer-probability"]
    assert "context window" in found["notes"][0]


def test_a_model_that_never_states_a_probability_gets_no_score(llama):
    with refused("no-scores", "max_tokens"):
        finished(plan_risk(people(), TASK, llama, rows=6, fit_rows=0, method="reasoning", max_tokens=2))


@pytest.mark.parametrize(
    ("gone", "code", "facts"), [("*", "model-unavailable", []), ("token*", "incomplete-model", ["tokenizer"])]
)
def test_an_incomplete_folder_says_so(tiny_model, gone, code, facts):
    for path in (folder := Path(tiny_model("gpt2"))).glob(gone):
        path.unlink()
    with refused(code, *facts):
        finished(plan_risk(people(), TASK, folder))


def test_a_model_that_is_not_there_is_refused_before_any_run(workspace):
    with refused("model-unavailable"):
        plan_risk(people(), TASK, "./no/such/folder").start()
    assert not workspace.runs()
