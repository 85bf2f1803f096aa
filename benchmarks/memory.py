"""The server's resident size."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import expect

from benchmarks.measuring import MILLION, Rows, categories, frame, mb, ms, watching_memory
from benchmarks.pages import data_file, load, opened, wait_for
from tests.browser.driving import chromium, download, go, new_page, serving, upload


def peak_memory() -> Rows:
    with chromium() as browser, data_file(MILLION, 20) as path, serving() as app:
        page = opened(browser, app.url)
        with watching_memory(app.pid) as sizes:
            load(page, path, MILLION)
            page.get_by_role("combobox", name="Features").click()
            page.get_by_role("option", name="Select all").click()
            wait_for(page, "[data-testid=lsq-equation]", "+ 15 more")
            page.keyboard.press("Escape")
            for method, says in (("OLS", "by algebra"), ("scikit-learn", "agrees")):
                page.get_by_text(method, exact=True).click()
                wait_for(page, "[data-testid=lsq-verdict]", says)
        extra, table = max(sizes) - sizes[0] - path.stat().st_size, MILLION * 21 * 8
    yield "Peak memory, 1M × 20, three methods", mb(extra), f"the float64 table: {mb(table)}", f"{extra / table:.1f}×"


def wide_model() -> Rows:
    with chromium() as browser, serving() as app, tempfile.TemporaryDirectory() as folder:
        categories(490_000).to_csv(path := Path(folder, "data.csv"), index=False)
        load(page := opened(browser, app.url), path, 490_000)
        page.set_default_timeout(300_000)
        page.get_by_role("combobox", name="Features").click()
        page.get_by_role("option", name="level").click()
        page.keyboard.press("Escape")
        wait_for(page, "[data-testid=lsq-equation]", "+ 395 more")
        on_fit = psutil.Process(app.pid).memory_info().rss

        def compare() -> None:
            page.get_by_role("link", name="Compare").click()
            wait_for(page, "[data-testid=stMain]", "The steps that each rate needs")

        def script() -> None:
            go(page, "Export")
            download(page, "Script and cleaned data", Path(folder))

        for name, work in (("Compare", compare), ("The script's download", script)):
            with watching_memory(app.pid) as sizes:
                began = time.perf_counter()
                work()
            took = ms(time.perf_counter() - began)
            yield (
                f"{name}, 490,000 rows × 401 terms",
                f"{mb(max(sizes))} in {took}",
                f"Fit: {mb(on_fit)}",
                f"{max(sizes) / on_fit:.1f}×",
            )


def visitors() -> Rows:
    waves, count, rows = 5, 8, 200_000
    with (
        chromium() as browser,
        serving(STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="5") as app,
        tempfile.TemporaryDirectory() as folder,
    ):
        memory, slopes, busy, left = psutil.Process(app.pid).memory_info, [], [], []
        for i in range(count):
            (data := frame(rows, slope=i + 1)).to_csv(Path(folder, f"{i}.csv"), index=False)
            slopes.append(np.polyfit(data.x1, data.y, 1)[0])
        for _ in range(waves):
            pages = [new_page(browser) for _ in range(count)]
            for i, page in enumerate(pages):
                page.goto(f"{app.url}/diagnose")
                upload(page, Path(folder, f"{i}.csv"))
            for page, slope in zip(pages, slopes, strict=True):
                expect(page.locator(".lsq-answer")).to_contain_text(f"{slope:.5f} ±")
            busy.append(memory().rss)
            for page in pages:
                page.context.close()
            time.sleep(10)
            left.append(memory().rss)
    yield (
        f"{waves} waves of {count} visitors, each with their own {rows:,} rows and their own right slope",
        f"after each: {', '.join(f'{size / 1e6:,.0f}' for size in left)} MB",
        f"during the last: {mb(busy[-1])}",
        f"last {left[-1] / left[1]:.2f}× the second",
    )
