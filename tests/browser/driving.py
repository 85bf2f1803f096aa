"""Start the app and drive it in Chromium. The benchmarks use this too."""

import os
import re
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
from typing import Any

from playwright.sync_api import Browser, Page, expect, sync_playwright

LSQ = (sys.executable, "-m", "lsq", "--no-browser", "--port")
OTHER_NAME = "classroom.test"
_FLAGS = [
    f"--host-resolver-rules=MAP {OTHER_NAME} 127.0.0.1",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE = int(os.environ.get("LSQ_PATIENCE_MS", 60_000))
expect.set_options(timeout=PATIENCE)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serving(command: Sequence[str] = LSQ, port: int = 0, **environment: str) -> Iterator[Server]:
    """Run the command, with a free port as its last argument, from an empty folder."""
    with socket.create_server(("127.0.0.1", port)) as probe:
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
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[*_FLAGS, *flags])


def new_page(browser: Browser, width: int = 1366, height: int = 768, **options: Any) -> Page:
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(PATIENCE)
    return page


def settle(page: Page) -> None:
    page.wait_for_timeout(500)
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(300)


def wait_for_views(page: Page) -> None:
    page.wait_for_selector("[data-testid=lsq-surface] path.optimum[d^=M]", state="attached")
    expect(page.locator(".lsq-rate[aria-busy=true]")).to_have_count(0)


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


def choose(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(400)  # a scroll closes the list
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def enter(page: Page, label: str, value: str) -> None:
    page.get_by_role("textbox", name=re.compile(f"^\\W*{label}\\W*$")).fill(value)
    page.keyboard.press("Enter")
    settle(page)


def edit_cell(page: Page, row: int, text: str, share: float = 0.9) -> None:
    """In the column at this share of the grid's width."""
    page.get_by_test_id("stDataFrame").first.scroll_into_view_if_needed()
    grid = page.get_by_test_id("stDataFrame").first.bounding_box()
    assert grid
    cell = grid["x"] + share * grid["width"], grid["y"] + 35 * (row + 1.5)
    page.mouse.move(*cell, steps=3)
    page.wait_for_timeout(200)
    page.mouse.click(*cell)
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    page.locator(":is(#portal, [data-testid=portal]) :is(input, textarea)").fill(text)
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    settle(page)


def download(page: Page, label: str, folder: Path) -> Path:
    with page.expect_download() as event:
        page.get_by_role("button", name=label).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path
