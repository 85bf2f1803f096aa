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

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

LSQ = (sys.executable, "-m", "lsq", "--no-browser", "--port")
OTHER_NAME = "classroom.test"
_FLAGS = [
    f"--host-resolver-rules=MAP {OTHER_NAME} 127.0.0.1",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
_WATCHING = Path(__file__).with_name("watching.js")
_NO_WEBGL = """{
  const own = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.includes("webgl") ? null : own.call(this, kind, ...rest);
  };
}"""
FLAT_VIEWS = ["lsq-line", "lsq-loss", "lsq-contour"]
VIEWS = [*FLAT_VIEWS, "lsq-surface"]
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
            for _ in range(2400):
                with socket.socket() as probe:
                    if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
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


def new_page(browser: Browser, width: int = 1366, height: int = 768, webgl: bool = False, **options: Any) -> Page:
    """Return a page in a context of its own. WebGL takes seconds to start without a GPU, so it has to be asked for."""
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    context.add_init_script(path=_WATCHING)
    if not webgl:
        context.add_init_script(_NO_WEBGL)
    context.set_default_timeout(PATIENCE)
    return context.new_page()


def settle(page: Page) -> None:
    """Wait until the server has answered all that the page has sent, and the answer has been drawn."""
    page.wait_for_function("since => window.isSettled(since)", arg=page.evaluate("performance.now()"), polling="raf")


def wait_for_views(page: Page) -> None:
    """Wait until the flat views are drawn and the slider has its rates."""
    page.wait_for_selector("[data-testid=lsq-line][data-drawn]", state="attached")
    page.evaluate("async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame); }")  # one view each
    page.wait_for_function("!document.querySelector('.lsq-rate[aria-busy=true]:not([hidden])')", polling="raf")


def wait_for_surface(page: Page) -> None:
    page.wait_for_selector("[data-testid=lsq-surface][data-drawn=traces]", state="attached")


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


def centre(locator: Locator) -> NDArray[np.float64]:
    box = locator.bounding_box()
    assert box
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def chart(page: Page, view: str) -> Locator:
    """Return the element of a view that Plotly draws in, which has its `data` and its `layout`."""
    return page.get_by_test_id(view).locator(".js-plotly-plot")


def traces(graph: Locator, name: str) -> list[dict[str, Any]]:
    """Return the coordinates of a chart's traces that have this name."""
    script = "(graph, name) => graph.data.filter(own => own.name === name).map(({ x, y, z }) => ({ x, y, z }))"
    found: list[dict[str, Any]] = graph.evaluate(script, name)
    return found


def markers(page: Page, view: str, name: str) -> Locator:
    """Return the markers that Plotly has drawn for a flat view's trace."""
    uid = chart(page, view).evaluate("(graph, name) => graph._fullData.find(own => own.name === name).uid", name)
    return chart(page, view).locator(f".trace{uid} .point")


def overlaid(page: Page, view: str, name: str) -> Locator:
    return page.get_by_test_id(view).locator(f".lsq-overlay path.{name}")


def drag_across(page: Page, view: str, start: tuple[float, float], end: tuple[float, float]) -> None:
    """Drag the pointer between two places in a view, each given as shares of its width and height."""
    box = chart(page, view).bounding_box()
    assert box
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=4)
    page.mouse.up()
    settle(page)


def use_textbook_settings(page: Page) -> None:
    (more := page.get_by_role("button", name="More")).click()
    (button := page.get_by_role("button", name="Textbook settings")).click()
    settle(page)
    more.click()
    expect(button).to_have_count(0)


def choose(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label)
    if page.evaluate("window.isUnfolding()"):
        settle(page)
    box.evaluate("box => box.scrollIntoView({ block: 'center' })")
    settle(page)  # a scroll closes the list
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
    settle(page)
    page.mouse.click(*cell)
    expect(page.locator("[data-testid=stDataFrame] td[aria-selected=true]")).to_be_attached()
    settle(page)
    page.keyboard.press("Enter")
    page.locator(":is(#portal, [data-testid=portal]) :is(input, textarea)").fill(text)
    settle(page)
    page.keyboard.press("Enter")
    settle(page)


def download(page: Page, label: str, folder: Path) -> Path:
    with page.expect_download() as event:
        page.get_by_role("button", name=label).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path
