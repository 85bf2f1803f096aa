"""These time how long a person waits, beside the last release."""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Page

from benchmarks.measuring import Rows, ms
from benchmarks.pages import FLAT_VIEWS, RELEASE, last_release, opened, wait_for
from tests.browser.driving import chromium, go, new_page, serving, settle

# From the press until the line's view has changed and been painted.
_TIME_THE_NEXT_CLICK = """() => {
  const parts = [".lsq-verdict", "[data-testid=lsq-equation]"];
  const shown = () => parts.map(part => document.querySelector(part).textContent).join();
  const before = shown();
  window.took = new Promise(done => addEventListener("pointerdown", ({ timeStamp }) => {
    let changed = false;
    const look = () => {
      if (changed) return done(performance.now() - timeStamp);
      changed = shown() !== before;
      requestAnimationFrame(look);
    };
    look();
  }, { once: true, capture: true }));
}"""


def _click(page: Page, text: str) -> float:
    settle(page)
    page.wait_for_timeout(900)  # a person looks before the next click, and the surface follows meanwhile
    page.evaluate(_TIME_THE_NEXT_CLICK)
    page.get_by_text(text, exact=True).click()
    seconds: float = page.evaluate("window.took") / 1000
    return seconds


def clicks() -> Rows:
    kinds = {"a method": ["OLS", "Gradient descent"], "Scale features": ["Scale features"] * 2}
    times: dict[tuple[str, bool], list[float]] = {}
    with chromium() as browser, serving() as now, last_release() as then:
        for server in (now, then) * 2:
            page = opened(browser, f"{server.url}/?example=valley")
            page.wait_for_timeout(3000)
            for name, texts in kinds.items():
                times.setdefault((name, server is now), []).extend(_click(page, text) for text in texts * 3)
            page.context.close()
    for name in kinds:
        ours, theirs = (statistics.median(times[name, is_now]) for is_now in (True, False))
        yield f"A click on {name}", ms(ours), f"{RELEASE}: {ms(theirs)}", f"{ours / theirs:.2f}× the time"


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def first_times() -> Rows:
    times: dict[str, list[list[float]]] = {"click on scikit-learn": [[], []], "visit to Compare": [[], []]}

    def compare(page: Page) -> None:
        page.get_by_role("link", name="Compare").click()
        page.wait_for_selector(".lsq-lanes [data-drawn]")
        wait_for(page, "[data-testid=stMain]", "digits shared")

    with chromium() as browser:
        for _ in range(3):
            with serving() as app:
                page = opened(browser, app.url)
                page.wait_for_timeout(3000)  # a person looks at the page first
                for turn in times["click on scikit-learn"]:
                    turn.append(_click(page, "scikit-learn"))
                    _click(page, "Gradient descent")
                for turn in times["visit to Compare"]:
                    settle(page)
                    turn.append(_timed(lambda page=page: compare(page)))
                    settle(page)
                    go(page, "Fit")
                page.context.close()
    for name, turns in times.items():
        first, second = map(statistics.median, turns)
        yield f"The first {name}", ms(first), f"the second: {ms(second)}", f"{first / second:.2f}× the time"


def opening() -> Rows:
    times: dict[tuple[str, bool], list[float]] = {}
    with chromium() as browser:
        for is_now in (True, False) * 3:
            with serving() if is_now else last_release() as server:
                for state in ("cold", "warm"):
                    page, began = new_page(browser, webgl=True), time.perf_counter()
                    page.goto(server.url, wait_until="commit")
                    wait_for(page, FLAT_VIEWS)
                    times.setdefault((state, is_now), []).append(time.perf_counter() - began)
                    page.wait_for_timeout(3000)
                    page.context.close()
    for state in ("cold", "warm"):
        ours, theirs = (statistics.median(times[state, is_now]) for is_now in (True, False))
        yield f"Opening, on a {state} server", ms(ours), f"{RELEASE}: {ms(theirs)}", f"{ours / theirs:.2f}× the time"
