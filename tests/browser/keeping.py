"""Steps that wait for the work that the browser keeps, which changes once the server has taken an action in."""

import re
from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import expect

from tests.browser.driving import upload

_KEPT = "JSON.parse(sessionStorage.getItem('lsq-work'))"


def wait_until_idle(page):
    page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")


def wait_until_kept(page, text=""):
    page.wait_for_function(f"(text) => {_KEPT}?.choices.includes(text)", arg=text)
    wait_until_idle(page)


@contextmanager
def changing(page):
    """Wait, after the block, until its action has changed the kept work."""
    wait_until_kept(page)
    before = page.evaluate(f"{_KEPT}.choices")
    yield
    page.wait_for_function(f"(before) => {_KEPT}.choices !== before", arg=before)
    wait_until_idle(page)


def load(page, content, name):
    upload(page, content, name)
    wait_until_kept(page, name)


def type_in(page, label, value):
    with changing(page):
        box = page.get_by_role("textbox", name=re.compile(f"^\\W*{label}\\W*$"))
        box.fill(value)
        box.press("Enter")


def pick(page, label, option):
    with changing(page):
        box = page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        page.get_by_role("option", name=option).first.click()


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("heading", name=name, exact=True).wait_for()
    wait_until_idle(page)


def unfold(page, title):
    """Open an expander, and wait until it has stopped growing."""
    page.locator("summary", has_text=title).click()
    page.wait_for_function("!document.getAnimations().some((one) => one.effect.target.tagName === 'DETAILS')")


def type_in_cell(page, row, text, share=0.9):
    """Edit the first grid's cell in this row, and in the column at this share of the width."""
    grid = page.get_by_test_id("stDataFrame").first
    selected = grid.locator(f"[data-testid^=glide-cell][data-testid$='-{row}'][aria-selected=true]")
    for _ in range(20):  # a grid gives no sign of when it is laid out, and misses a click until then
        grid.click(position={"x": share * grid.bounding_box()["width"], "y": 35 * (row + 1.5)}, delay=20)
        with suppress(Timeout):
            selected.wait_for(state="attached", timeout=1500)
            break
    page.keyboard.press("Enter")
    box = page.locator(":is(#portal, [data-testid=portal]) :is(input, textarea)")
    box.fill(text)
    box.press("Enter")
    box.wait_for(state="detached")


def shows(page, text):
    expect(page.get_by_test_id("stMain")).to_contain_text(text)
