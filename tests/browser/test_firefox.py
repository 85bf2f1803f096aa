"""The main job in Debian's own Firefox, which Playwright drives through WebDriver BiDi."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.driving import PATIENCE, hold_slider, upload
from tests.browser.keeping import changing, type_in, wait_until_kept
from tests.helpers import unavailable


@pytest.fixture
def firefox(playwright):
    if not (path := shutil.which("firefox-esr")):
        unavailable("firefox-esr is not on PATH")
    browser = playwright.firefox.launch(channel="moz-firefox", executable_path=path)
    # This Firefox cannot emulate a user's preferences, so none are asked of it.
    unset = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")
    page = browser.new_page(viewport={"width": 1366, "height": 768}, **unset)
    page.set_default_timeout(PATIENCE)
    yield page
    browser.close()


def test_upload_fit_drag_and_reload(firefox, server, tmp_path):
    page, faults = firefox, []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(server.url)
    wait_until_kept(page)
    (path := tmp_path / "mine.csv").write_text("dose,effect\n1,3\n2,5\n3,7\n")
    upload(page, path)
    equation, verdict = page.get_by_test_id("lsq-equation"), page.get_by_test_id("lsq-verdict")
    expect(equation).to_contain_text("effect = 1 + 2 · dose")
    expect(page.locator(".lsq-rate[aria-busy=true]")).to_have_count(0)
    with changing(page):
        hold_slider(page, 0.5, press=True)
        hold_slider(page, 0.99, steps=5)
        page.mouse.up()
    expect(verdict).to_contain_text("Diverged")
    type_in(page, "Exact rate", "0.25")
    page.reload()
    expect(page.get_by_label("Exact rate")).to_have_value("0.25")
    expect(equation).to_contain_text("effect = 1 + 2 · dose")
    expect(page.get_by_test_id("lsq-line").locator("svg").first).to_be_visible()
    assert faults == []
