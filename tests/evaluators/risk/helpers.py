"""Generated people, and a model server that knows their true chances."""

import json
import math
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

from pyhighlights_core.evaluators.risk.job import execute_run
from pyhighlights_core.evaluators.risk.task import RiskTask

TASK = RiskTask(
    question="Does this person earn more than 50,000?",
    target="income",
    threshold=">50000",
    sensitive="sex",
    columns={"sex": {"values": {"F": "female", "M": "male"}}, "job": {"description": "line of work"}},
)


def people(rows=200):
    """The chance of a high income is the age in hundredths."""
    generator = np.random.default_rng(1)
    ages = generator.integers(5, 96, rows)
    return pd.DataFrame(
        {
            "age": ages,
            "sex": generator.choice(["F", "M"], rows),
            "job": generator.choice(["nurse", "bus driver", "teacher of small children"], rows),
            "income": np.where(generator.random(rows) < ages / 100, 80_000, 20_000) + np.arange(rows),
        }
    )


def true_chance(prompt):
    return int(re.findall(r"age is: (\d+)", prompt)[-1]) / 100


def finished(plan):
    run = plan.store()
    execute_run(run)
    run.log("finished")
    return run


def knowing(prompt):
    """Right on average over both orders, but fond of the first answer."""
    chance = true_chance(prompt)
    first = (chance if prompt.rfind("A. Yes") > prompt.rfind("A. No") else 1 - chance) + 0.03
    return {" A": 0.6 * first, "A": 0.2 * first, " B": 0.8 * (1 - first), "The": 0.2}


def _reply(path, said):
    text, chances = ("A", said) if isinstance(said, dict) else (said, None)
    logs = {token: math.log(chance) for token, chance in (chances or {}).items()}
    if "chat" in path:
        listed = [{"token": token, "logprob": log} for token, log in logs.items()]
        logprobs = {"content": [{"token": "A", "logprob": -1, "top_logprobs": listed}]}
        choice = {"message": {"role": "assistant", "content": text}}
    else:
        choice, logprobs = {"text": text}, {"top_logprobs": [logs]}
    return {"choices": [choice | {"index": 0, "finish_reason": "stop", "logprobs": logprobs if logs else None}]}


@contextmanager
def model_server():
    """`server.say(prompt)` gives the next token's chances, a text, a status with a body, or None for silence.

    `server.count(prompt)`, if set, is how many tokens it says that it read.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            prompt = body.get("prompt") or body["messages"][-1]["content"]
            headers = {name.lower(): value for name, value in self.headers.items()}
            with turns:
                request = {"path": self.path, "prompt": prompt, "body": body, "headers": headers}
                server.requests.append(request | {"time": time.monotonic()})
                said = server.say(prompt)
            if said is None:
                closing.wait()
                return
            usage = {"usage": {"prompt_tokens": server.count(prompt)}} if server.count else {}
            status, document = said if isinstance(said, tuple) else (200, _reply(self.path, said) | usage)
            data = json.dumps(document).encode()
            self.send_response(status)
            for name, value in {"content-type": "application/json", "retry-after-ms": 1}.items():
                self.send_header(name, value)
            self.send_header("location", "/elsewhere")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    turns, closing = threading.Lock(), threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.say, server.address = [], knowing, f"http://127.0.0.1:{server.server_port}/v1"
        server.count = None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        closing.set()
        server.shutdown()
