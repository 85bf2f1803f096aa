"""Start the app and drive it in Chromium. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

LSQ = (sys.executable, "-m", "lsq", "--no-browser", "--port")
_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
expect.set_options(timeout=60_000)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serving(command: Sequence[str] = LSQ, **environment: str) -> Iterator[Server]:
    """Run the command, with a free port as its last argument, from an empty folder."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [*command, str(port)], cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
        )
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()
            process.wait()


def find_chromium() -> str | None:
    names = [os.environ.get("LSQ_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


def new_page(browser: Browser, width: int = 1366, height: int = 768) -> Page:
    page = browser.new_context(viewport={"width": width, "height": height}).new_page()
    page.set_default_timeout(60_000)
    return page


def settle(page: Page) -> None:
    page.wait_for_timeout(500)
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(300)


def wait_for_views(page: Page) -> None:
    page.wait_for_selector("[data-testid=lsq-surface] path.optimum[d^=M]", state="attached")


def upload(page: Page, content: str | Path, name: str = "data.csv") -> None:
    chooser = page.locator("input[type=file]").first
    if isinstance(content, Path):
        chooser.set_input_files(content)
    else:
        chooser.set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def go(page: Page, name: str) -> None:
    page.get_by_role("link", name=name, exact=True).click()
    settle(page)


def hold_slider(page: Page, share: float, steps: int = 1, press: bool = False) -> None:
    """Move the pointer to a share of the learning rate's track."""
    box = page.get_by_role("slider", name="Learning rate").bounding_box()
    assert box
    page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=steps)
    if press:
        page.mouse.down()
