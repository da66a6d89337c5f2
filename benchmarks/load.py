"""Many browsers on the demo while a run trains, and the pages of a workspace with many runs.

python -m benchmarks.load [--visitors 20] [--runs 500]

The browsers share the machine with the server, so the server's CPU time stands beside each clock time.
"""

import argparse
import asyncio
import os
import re
import shutil
import signal
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import psutil
from playwright.async_api import Browser, Page, async_playwright, expect

from pyhighlights_core import Workspace, open_corpus, start_training
from pyhighlights_core.hosting.showcase import Showcase
from pyhighlights_core.runs.run import Run
from scripts.browser import installed_chromium

Step = Callable[[Page, int], Awaitable[object]]
_PATIENCE = 600_000


class Server:
    def __init__(self, process: psutil.Process, address: str) -> None:
        self.process, self.address = process, address

    def cpu(self) -> float:
        """Seconds so far, without its workers'."""
        return float(sum(self.process.cpu_times()[:2]))

    def memory(self) -> str:
        return f"{self.process.memory_info().rss / 2**20:,.0f} MiB"


@contextmanager
def serving(home: Path, *flags: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"HIGHLIGHTS_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
    command = [sys.executable, "-m", "pyhighlights_core", "app", f"--port={port}", *flags]
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            while not any(one.status == psutil.CONN_LISTEN for one in process.net_connections()):
                time.sleep(0.2)
            # Until its start-up work is done.
            while process.cpu_percent(2) > 2:
                pass
            yield Server(process, f"http://127.0.0.1:{port}")
        finally:
            process.terminate()
            process.wait()
        log.seek(0)
        print(f"Tracebacks in the server's log: {log.read().count('Traceback')}\n", flush=True)


@asynccontextmanager
async def visitors(browser: Browser, number: int) -> AsyncIterator[list[Page]]:
    contexts = [await browser.new_context() for _ in range(number)]
    for context in contexts:
        context.set_default_timeout(_PATIENCE)
    yield [await context.new_page() for context in contexts]
    for context in contexts:
        await context.close()


async def measure(title: str, step: Step, pages: list[Page], server: Server) -> None:
    """Every visitor takes `step` in the same instant."""

    async def timed(page: Page, number: int) -> float:
        start = time.perf_counter()
        await step(page, number)
        await page.locator("[data-test-script-state=notRunning]").wait_for()
        return time.perf_counter() - start

    before = server.cpu()
    seconds = await asyncio.gather(*(timed(page, number) for number, page in enumerate(pages)))
    cpu = (server.cpu() - before) / len(pages)
    errors = sum(
        [await page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count() for page in pages]
    )
    print(
        f"{title:28} median {statistics.median(seconds):6.1f} s  slowest {max(seconds):6.1f} s  "
        f"server CPU {cpu:5.2f} s each  errors {errors}  memory {server.memory()}  load {psutil.getloadavg()[0]:.0f}",
        flush=True,
    )


def demo_steps(address: str) -> dict[str, Step]:
    async def first_page(page: Page, _: int) -> None:
        await page.goto(address)
        await page.get_by_role("heading", name="Not as it is").wait_for()

    async def highlights(page: Page, _: int) -> None:
        await page.get_by_role("button", name="Read a model's highlights").click()
        await page.locator("mark").first.wait_for()

    async def back(page: Page, _: int) -> None:
        await page.get_by_role("link", name="Audit").click()
        await page.get_by_role("heading", name="Not as it is").wait_for()

    async def upload(page: Page, number: int) -> None:
        await page.get_by_role("button", name="Load another corpus").click()
        rows = "".join(f"text {row} of visitor {number},{'ab'[row % 2]}\n" for row in range(200))
        await page.locator("[class*=st-key-loading-files] input").set_input_files(
            {"name": f"visitor{number}.csv", "mimeType": "text/csv", "buffer": f"text,label\n{rows}".encode()}
        )
        await page.get_by_role("button", name=re.compile("(^| )Load$")).click()
        await expect(page.get_by_role("combobox").first).to_have_value(re.compile("visitor"), timeout=_PATIENCE)
        await page.get_by_role("button", name="Train on this corpus").wait_for()

    return {"first page": first_page, "read highlights": highlights, "back to Audit": back, "upload and audit": upload}


async def sees_only_its_own(page: Page, number: int) -> bool:
    # The list closes if the page is drawn again meanwhile.
    async with asyncio.timeout(_PATIENCE / 1000):
        while not (listed := await page.get_by_role("option").all_text_contents()):
            await page.get_by_role("combobox").first.press("ArrowDown")
            await asyncio.sleep(0.5)
    return re.findall(r"visitor(\d+)", " ".join(listed)) == [str(number)]


async def crowd(browser: Browser, home: Path, number: int) -> None:
    with serving(home, "--demo") as server:
        print(f"The demo, started: {server.memory()}")
        for size, training in ((1, False), (number, True), (number, True)):
            print(f"{size} at once{', while a run trains' if training else ''}:")
            endless = {"epochs": 10_000, "patience": 1_000}
            run = training and start_training(open_corpus("toy"), settings=endless, workspace=Workspace(home / "other"))
            try:
                async with visitors(browser, size) as pages:
                    for title, step in demo_steps(server.address).items():
                        await measure(title, step, pages, server)
                    private = sum([await sees_only_its_own(page, number) for number, page in enumerate(pages)])
                    print(f"Saw their own upload and no other: {private} of {size}. The run: {run and run.state}")
            finally:
                if run:
                    run.cancel()


async def many_runs(browser: Browser, workspace: Workspace, number: int) -> None:
    model, *others = workspace.runs()
    for copy in range(number - 1 - len(others)):
        folder = workspace.root / "runs" / f"copy-{copy}" / model.folder.name
        Run(shutil.copytree(model.folder, folder, copy_function=os.link)).revise(name=folder.parent.name)
    start, start_cpu = time.perf_counter(), time.process_time()
    finished = sum(run.state == "finished" for run in workspace.runs())
    seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    print(f"{finished} finished runs, listed with their states: {seconds:.2f} s, CPU {cpu:.2f} s")

    def opening(name: str) -> Step:
        async def step(page: Page, _: int) -> None:
            heading = await page.locator("h1").text_content()
            await page.get_by_role("link", name=re.compile(f"(^| ){name}$")).first.click()
            await expect(page.locator("h1").first).not_to_have_text(heading or "", timeout=_PATIENCE)

        return step

    with serving(workspace.root) as server:
        async with visitors(browser, 1) as pages:
            await measure("first page", demo_steps(server.address)["first page"], pages, server)
            await pages[0].get_by_role("button", name="Train on this corpus").wait_for()
            for again in ("", ", again"):
                for name in ("Train", "Review", "Results"):
                    await measure(name + again, opening(name), pages, server)


async def main(visitors: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        showcase = Showcase(Path(folder))
        showcase.train({"epochs": "1", "baselines": "false"})
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=installed_chromium())
            await crowd(browser, Path(folder), visitors)
            await many_runs(browser, showcase.workspace, runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--runs", type=int, default=500)
    # So that the server and the endless run are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    asyncio.run(main(**vars(parser.parse_args())))
