"""The app in Chromium, on loopback."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, expect

from benchmarks.measuring import MILLION, Rows, frame, mb, ms, watching_memory
from tests.browser.driving import chromium, new_page, serving, settle, upload, wait_for_views

_BARE = [
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false", "--server.port"),
]
# Counts the animation frames in which the drawn path differs from the frame before.
_COUNT_REDRAWS = """selector => {
  const read = () => [...document.querySelectorAll(selector)].map(path => path.getAttribute("d")).join("");
  let last = read();
  window.redraws = 0;
  const look = () => { const now = read(); window.redraws += now !== last; last = now; requestAnimationFrame(look); };
  look();
}"""


@contextmanager
def _file(rows: int, features: int = 1, slope: float = 2.0) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        frame(rows, features, slope).to_csv(path := Path(folder, "data.csv"), index=False)
        yield path


def _opened(browser: Browser, url: str) -> Page:
    page = new_page(browser)
    page.goto(url)
    wait_for_views(page)
    settle(page)
    return page


def _wait_for(page: Page, selector: str, text: str = "") -> None:
    """Checked on every frame: Playwright's own assertions poll too seldom to time with."""
    check = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
    page.wait_for_function(check, arg=[selector, text], polling="raf")


def _load(page: Page, path: Path, rows: int) -> None:
    upload(page, path)
    _wait_for(page, "[data-testid=lsq-equation]", f"rows used {rows:,}")


def _redraws_per_second(page: Page, selector: str, track: dict[str, float]) -> float:
    def move(share: float) -> None:
        page.mouse.move(track["x"] + share * track["width"], track["y"])

    move(0.1)
    page.mouse.down()
    page.evaluate(_COUNT_REDRAWS, selector)
    began = time.perf_counter()
    for share in np.tile(np.concatenate([np.linspace(0.1, 0.9, 40), np.linspace(0.88, 0.12, 40)]), 3):
        move(share)
    rate: float = page.evaluate("window.redraws") / (time.perf_counter() - began)
    page.mouse.up()
    return rate


def _track(page: Page, selector: str, height: float) -> dict[str, float]:
    box = page.locator(selector).bounding_box()
    assert box
    return {"x": box["x"], "width": box["width"], "y": box["y"] + height * box["height"]}


def drag() -> Rows:
    with chromium() as browser, serving() as app, serving(_BARE) as bare:
        page = new_page(browser)
        page.goto(f"{bare.url}/?slider=1")
        page.wait_for_selector(".js-line", state="attached")
        theirs = _redraws_per_second(page, ".js-line", _track(page, "[data-testid=stSlider]", 0.7))
        page.wait_for_function("window.redraws > 0")  # it does draw once released
        page.close()
        for rows in (100, MILLION):
            with _file(rows) as path:
                _load(page := _opened(browser, app.url), path, rows)
            settle(page)
            ours = _redraws_per_second(
                page, "[data-testid=lsq-surface] :is(.path, .thin)", _track(page, ".lsq-track input", 0.5)
            )
            page.close()
            yield (
                f"Dragging the rate, {rows:,} rows",
                f"{ours:.0f} redraws/s",
                f"st.slider: {theirs:.0f} until release",
                "",
            )


def settings() -> Rows:
    changes: dict[str, list[float]] = {}
    with chromium() as browser, serving() as app:
        for rows in (100, MILLION):
            with _file(rows) as path:
                _load(page := _opened(browser, app.url), path, rows)
            times: dict[str, list[float]] = {"scaling": [], "an exact rate": [], "the intercept": []}
            for turn in range(8):
                settle(page)
                began = time.perf_counter()
                page.get_by_text("Scale features").click()
                _wait_for(page, ".lsq-limit", "limit 1" if turn % 2 else "limit 0.000")
                times["scaling"].append(time.perf_counter() - began)
            for turn in range(8):
                settle(page)
                page.get_by_label("Exact rate").fill(f"{0.1 + turn / 100}" if turn % 2 else f"{2 + turn}")
                began = time.perf_counter()
                page.keyboard.press("Enter")
                _wait_for(page, "[data-testid=lsq-verdict]", "Converged" if turn % 2 else "Diverged")
                times["an exact rate"].append(time.perf_counter() - began)
            for turn in range(8):
                settle(page)
                began = time.perf_counter()
                page.get_by_test_id("stSidebar").get_by_text("Intercept").click()
                _wait_for(page, "[data-testid=lsq-equation]", "R² 0" if turn % 2 else "uncentred")
                times["the intercept"].append(time.perf_counter() - began)
            page.close()
            for name, own in times.items():
                changes.setdefault(name, []).append(statistics.median(own))
    for name, (small, large) in changes.items():
        yield f"Changing {name}, 1M rows", ms(large), f"100 rows: {ms(small)}", f"{large / small:.2f}× the time"


def first_chart() -> Rows:
    ours, theirs = [], []
    with chromium() as browser, _file(MILLION) as path:
        for _ in range(3):
            with serving() as app:
                page = _opened(browser, app.url)
                began = time.perf_counter()
                _load(page, path, MILLION)
                _wait_for(page, "[data-testid=lsq-line] .xtitle", "x1")
                ours.append(time.perf_counter() - began)
                page.close()
            with serving(_BARE) as bare:
                (page := new_page(browser)).goto(bare.url)
                page.wait_for_selector("input[type=file]", state="attached")
                settle(page)
                began = time.perf_counter()
                upload(page, path)
                _wait_for(page, "[data-testid=stDataFrame] canvas")
                theirs.append(time.perf_counter() - began)
                page.close()
    mine, other = statistics.median(ours), statistics.median(theirs)
    yield "Upload to first chart, 1M rows", ms(mine), f"a bare page: {ms(other)}", f"{mine / other:.1f}× the time"


def peak_memory() -> Rows:
    with chromium() as browser, _file(MILLION, 20) as path, serving() as app:
        page = _opened(browser, app.url)
        with watching_memory(app.pid) as sizes:
            _load(page, path, MILLION)
            page.get_by_role("combobox", name="Features").click()
            page.get_by_role("option", name="Select all").click()
            _wait_for(page, "[data-testid=lsq-equation]", "+ 15 more")
            page.keyboard.press("Escape")
            for method, says in (("OLS", "by algebra"), ("scikit-learn", "agrees")):
                page.get_by_text(method, exact=True).click()
                _wait_for(page, "[data-testid=lsq-verdict]", says)
        extra, table = max(sizes) - sizes[0] - path.stat().st_size, MILLION * 21 * 8
    yield "Peak memory, 1M × 20, three methods", mb(extra), f"the float64 table: {mb(table)}", f"{extra / table:.1f}×"


def visitors() -> Rows:
    count, rows = 20, 200_000
    with (
        chromium() as browser,
        serving(STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="5") as app,
        tempfile.TemporaryDirectory() as folder,
    ):
        memory = psutil.Process(app.pid).memory_info
        pages = [new_page(browser) for _ in range(count)]
        for page in pages:
            page.goto(f"{app.url}/diagnose")
            expect(page.locator(".lsq-answer")).to_be_visible()
        slopes = []
        for i in range(count):
            data = frame(rows, slope=i + 1)
            (path := Path(folder, str(i), "data.csv")).parent.mkdir()
            data.to_csv(path, index=False)
            slopes.append(np.polyfit(data.x1, data.y, 1)[0])
        idle = memory().rss
        for i, page in enumerate(pages):
            upload(page, Path(folder, str(i), "data.csv"))
        for page, slope in zip(pages, slopes, strict=True):
            expect(page.locator(".lsq-answer")).to_contain_text(f"{slope:.5f} ±")
        busy = memory().rss
        for page in pages:
            page.context.close()
        time.sleep(20)
        left = memory().rss
    yield (
        f"{count} visitors, each with their own {rows:,} rows and their own right slope",
        f"+{mb(busy - idle)} while there",
        f"after they leave: {(left - idle) / 1e6:+,.0f} MB",
        f"{(busy - left) / (busy - idle):.0%} returned",
    )
