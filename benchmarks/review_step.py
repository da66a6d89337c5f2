"""What a step to the next text costs on the Review page, in a real browser. The predictions are generated.

python -m benchmarks.review_step [--rows 10000,100000] [--steps 20]
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from scripts.browser import installed_chromium

_WORDS = 20
# Timed inside the page, from the key to the frame that shows another text.
_STEP = """async (key) => {
  const host = [...document.querySelectorAll("*")].find((element) => element.shadowRoot?.querySelector(".hw-card"));
  const text = () => host.shadowRoot.querySelector(".hw-text").textContent;
  const [before, start] = [text(), performance.now()];
  for (const type of ["keydown", "keyup"]) document.dispatchEvent(new KeyboardEvent(type, key));
  while (text() === before && performance.now() - start < 60000) await new Promise(requestAnimationFrame);
  if (text() === before) throw new Error("The page did not step.");
  return performance.now() - start;
}"""
_KEYS = {
    "next": {"key": "ArrowRight", "code": "ArrowRight", "keyCode": 39},
    "verdict": {"key": "1", "code": "Digit1", "keyCode": 49},
}


def generated_run(workspace: Workspace, rows: int) -> Run:
    rng = np.random.default_rng(0)
    tokens = rng.choice([f"word{number}" for number in range(5000)], (rows, _WORDS)).tolist()
    test = make_frame(list(map(" ".join, tokens)), tokens, rng.integers(2, size=rows).tolist())
    corpus = Corpus(f"generated-{rows}", {"test": test}, ("fair", "unfair"))
    run = workspace.create_run(
        Manifest(
            name=corpus.name,
            created=time.time(),
            kind="imported",
            corpus=workspace.store(corpus),
            corpus_name=corpus.name,
            classes=corpus.classes,
            model="generated",
            settings={},
        )
    )
    scores = rng.random((rows, _WORDS)).round(3)
    predictions = {
        "split": "test",
        "sample_id": test["sample_id"],
        "predicted": rng.integers(2, size=rows),
        "confidence": rng.uniform(0.5, 1, rows),
        "selected": np.sort(scores.argsort()[:, -4:]).tolist(),
        "scores": scores.tolist(),
    }
    run.store_result(pd.DataFrame(predictions), {}, {})
    run.log("finished")
    return run


@contextmanager
def run_server(workspace: Workspace) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"HIGHLIGHTS_HOME": str(workspace.root), "STREAMLIT_SERVER_HEADLESS": "true"}
    command = [sys.executable, "-m", "pyhighlights_core", "app", "--port", str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            process = psutil.Process(server.pid)
            while server.poll() is None and not any(one.status == "LISTEN" for one in process.net_connections()):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}", process
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="10000,100000")
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        workspace = Workspace(folder)
        runs = {rows: generated_run(workspace, rows) for rows in map(int, arguments.rows.split(","))}
        browser = playwright.chromium.launch(executable_path=installed_chromium())
        with run_server(workspace) as (url, server):
            # A window each, since a tab in the background draws once a second.
            pages = {rows: browser.new_page() for rows in runs}
            for rows, page in pages.items():
                page.set_default_timeout(300_000)
                page.context.add_cookies([{"name": "highlights-reviewer", "value": "benchmark", "url": url}])
                page.goto(f"{url}/review?{urlencode({'run': runs[rows].id, 'queue': 'Random sample'})}")
                page.get_by_role("button", name="Judge them").click()
                page.locator(".editable").wait_for()
            for name, key in _KEYS.items():
                costs: dict[int, list[tuple[float, float]]] = {rows: [] for rows in runs}
                # In turns, so that other work on the machine weighs on each size alike.
                for rows, page in [*pages.items()] * arguments.steps:
                    page.wait_for_timeout(400)  # Sooner, the same key would be a double tap.
                    before = sum(server.cpu_times()[:2])
                    waited = page.evaluate(_STEP, key)
                    page.locator("[data-test-script-state=notRunning]").wait_for()
                    costs[rows].append((waited, 1000 * (sum(server.cpu_times()[:2]) - before)))
                medians = {rows: list(map(statistics.median, zip(*costs[rows], strict=True))) for rows in runs}
                for rows, (waited, cpu) in medians.items():
                    print(
                        f"{name:8}{rows:>9,} predictions {waited:5.0f} ms from key to text {cpu:5.0f} ms of server CPU"
                    )
                first, *_, last = medians.values()
                print(f"{name:8}ratio x{last[0] / first[0]:.2f} on the clock, x{last[1] / first[1]:.2f} in CPU")


if __name__ == "__main__":
    main()
