"""Work outlives a reload and a restart, and can be saved and reopened."""

import re

import pytest
from playwright.sync_api import expect

from lsq.app.shell.kept_files import MAX_KEPT_BYTES
from tests.browser.driving import (
    choose,
    download,
    edit_cell,
    enter,
    go,
    new_page,
    serving,
    settle,
    upload,
    wait_for_views,
)

MINE = "dose;effect\n1;3,0\n2;5,0\n3;7,0\n4;9,0\n5;40,0\n"
OTHER = "hours,grade\n1,0\n2,-5\n"


def equation(page):
    return page.get_by_test_id("lsq-equation")


def test_everything_comes_back_after_a_reload_and_after_a_restart(blank):
    page = blank
    with serving() as first:
        page.goto(first.url)
        upload(page, MINE, "mine.csv")
        expect(equation(page)).to_contain_text("effect")
        enter(page, "Exact rate", "0,25")
        go(page, "Data")
        choose(page, "Decimal mark", "comma")
        edit_cell(page, 3, "11,5")
        go(page, "Diagnose")
        enter(page, "Or exclude by line number", "6")
        go(page, "Predict")
        enter(page, "dose", "2,5")
        page.reload()
        expect(page.get_by_role("textbox", name="dose")).to_have_value("2,5")
        expect(page.get_by_role("cell", name="6.625")).to_be_visible()
        go(page, "Fit")
        expect(equation(page)).to_contain_text("effect = −0.25 + 2.75 · dose")
        stale = equation(page).element_handle()
    with serving(port=int(first.url.rpartition(":")[2])):
        # It must come back unasked, or the first action would go to a server that knows none of these controls.
        stale.wait_for_element_state("hidden")
        expect(equation(page)).to_contain_text("effect")
        enter(page, "Number of steps", "500")
        go(page, "Steps")
        expect(page.get_by_text("effect = −0.25 + 2.75 · dose")).to_be_visible()
        go(page, "Fit")
        expect(page.get_by_label("Exact rate")).to_have_value("0,25")
        expect(page.get_by_role("textbox", name="Number of steps")).to_have_value("500")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("mine.csv (edited)")


def test_tabs_keep_their_own_work_and_offer_each_others(page, server):
    upload(page, MINE, "mine.csv")
    expect(equation(page)).to_contain_text("effect")
    settle(page)
    other = page.context.new_page()
    other.goto(server.url)
    expect(equation(other)).to_contain_text("y = 6.0222")
    expect(other.get_by_role("button", name=re.compile("^mine.csv"))).to_be_visible()
    upload(other, OTHER, "other.csv")
    expect(equation(other)).to_contain_text("grade")
    settle(other)
    for tab, name in ((page, "effect"), (other, "grade")):
        tab.reload()
        expect(equation(tab)).to_contain_text(name)
    other.close()

    page.goto(f"{server.url}/?example=two")
    expect(equation(page)).to_contain_text("y = 1 + 2 · x")
    page.get_by_test_id("lsq-keeper").get_by_role("button", name="mine.csv").click()
    expect(equation(page)).to_contain_text("effect")
    choose(page, "Or an example", "Outliers")
    expect(page.get_by_test_id("lsq-keeper").get_by_role("button", name=".csv")).to_have_count(2)

    page.get_by_role("button", name="Forget all work").click()
    expect(page.get_by_text("Nothing is kept in this browser now")).to_be_visible()
    assert page.evaluate("sessionStorage.getItem('lsq-work')") is None
    page.goto(server.url)
    wait_for_views(page)
    expect(page.get_by_test_id("lsq-keeper").get_by_role("button")).to_have_count(0)


@pytest.mark.parametrize("why", ["refused", "large"])
def test_a_file_that_cannot_be_kept_is_asked_for_again(blank, server, tmp_path, why):
    rows = "1,3,{0}\n2,5,{0}\n".format("z" * 1000) * (14_000 if why == "large" else 2)
    (path := tmp_path / "big.csv").write_text(f"dose,effect,remark\n{rows}")
    if why == "refused":
        blank.add_init_script("indexedDB.open = () => { throw new DOMException('', 'SecurityError'); }")
    blank.goto(server.url)
    upload(blank, path)
    expect(blank.get_by_text("over 25 MB" if why == "large" else "could not keep the file")).to_be_visible()
    enter(blank, "Number of steps", "15")
    blank.reload()
    expect(blank.get_by_text("“big.csv” is needed again")).to_be_visible()
    expect(equation(blank)).to_have_count(0)
    upload(blank, path)
    expect(blank.get_by_test_id("lsq-verdict")).to_contain_text("after 15 steps")


def test_a_file_uploaded_while_the_scripts_load_is_the_one_shown_and_kept(blank, server):
    """Which waiting call goes first is chance, so the ones for the example are held until after the upload."""
    holding = """
        import * as real from "./mount.js?real";
        window.held = [];
        export const { unmount } = real;
        export const mount = (...given) => window.held?.push(() => real.mount(...given)) ?? real.mount(...given);
    """
    blank.route("**/shell/mount.js", lambda route: route.fulfill(body=holding, content_type="text/javascript"))
    blank.goto(server.url)
    expect(blank.get_by_role("heading", name="Coefficients")).to_be_visible()
    blank.wait_for_function("window.held?.length >= 2")
    blank.evaluate("window.late = window.held; window.held = null")
    upload(blank, OTHER, "other.csv")
    expect(equation(blank)).to_contain_text("grade")
    blank.evaluate("window.late.forEach((call) => call())")
    settle(blank)
    assert "grade" in equation(blank).inner_text()
    assert blank.evaluate("JSON.parse(sessionStorage.getItem('lsq-work')).title") == "other.csv"


def test_a_file_just_under_the_limit_comes_back(page, tmp_path):
    (path := tmp_path / "big.csv").write_text("dose,effect,remark\n" + "1,3,{0}\n2,5,{0}\n".format("z" * 1000) * 12_000)
    upload(page, path)
    expect(page.get_by_role("button", name="Forget all work")).to_be_visible()
    page.reload()
    expect(equation(page)).to_contain_text("rows used 24,000")


def test_only_its_own_visitor_can_fetch_a_file(page, browser, server):
    def address_of(tab, content):
        with tab.expect_request("**/lsq-files/**") as event:
            upload(tab, content)
        return event.value.url.rpartition("/")[::2]

    (other := new_page(browser)).goto(server.url)
    (mine, digest), (theirs, _) = address_of(page, MINE), address_of(other, OTHER)
    own = page.request.get(f"{mine}/{digest}")
    assert (own.text(), own.headers["cache-control"]) == (MINE, "no-store")
    for place in (theirs, f"{server.url}/lsq-files/é"):
        assert other.request.get(f"{place}/{digest}").status == 404
    assert other.request.put(f"{server.url}/lsq-files/0/{digest}", data=b"x").status == 404
    assert page.request.put(f"{mine}/{digest}", data=bytes(MAX_KEPT_BYTES + 1)).status == 413
    other.context.close()


def test_share_save_and_reopen(page, browser, tmp_path):
    enter(page, "Number of steps", "15")
    page.get_by_role("button", name="Save or share").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("steps=15")
    page.keyboard.press("Escape")
    upload(page, OTHER, "other.csv")
    expect(equation(page)).to_contain_text("grade")
    enter(page, "Number of steps", "3")
    page.get_by_role("button", name="Save or share").click()
    expect(page.get_by_text("A link holds no data")).to_be_visible()
    saved = download(page, "Save project", tmp_path)
    assert saved.name == "other.lsq"
    page.keyboard.press("Escape")
    choose(page, "Or an example", "Outliers")
    upload(page, saved)
    expect(equation(page)).to_contain_text("grade")
    expect(page.get_by_test_id("lsq-verdict")).to_contain_text("after 3 steps")


def test_the_grid_and_the_fit_agree_through_edits_and_undo(page):
    def agree(effects):
        cells = page.locator("[data-testid^=glide-cell-3-]")
        expect(cells).to_have_text(effects)

    upload(page, MINE, "mine.csv")
    expect(equation(page)).to_contain_text("effect")
    go(page, "Data")
    edit_cell(page, 0, "0,773")
    grid = page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.click(grid["x"] + 16, grid["y"] + 35 * 5.5)
    page.get_by_role("button", name="Delete row").click()
    settle(page)
    edit_cell(page, 1, "6")
    agree(["0,773", "6", "7", "9"])
    page.get_by_role("button", name="Undo edit").click()
    settle(page)
    agree(["0,773", "5", "7", "9"])
    go(page, "Fit")
    expect(equation(page)).to_contain_text("effect = −1.227 + 2.6681 · dose")


def test_edited_runs_outlive_their_fold_and_a_reload(page):
    def type_rate(row, rate):
        page.get_by_text("Change the runs").click()
        settle(page)
        edit_cell(page, row, rate, share=0.22)
        page.get_by_text("Change the runs").click()
        expect(page.get_by_test_id("stDataFrame")).to_have_count(0)

    go(page, "Compare")
    type_rate(0, "0.123")
    type_rate(1, "0.456")
    page.reload()
    page.get_by_text("Change the runs").click()
    expect(page.get_by_test_id("glide-cell-2-0")).to_have_text("0.123")
    expect(page.get_by_test_id("glide-cell-2-1")).to_have_text("0.456")


def test_a_download_holds_what_was_just_typed(page, tmp_path):
    go(page, "Predict")
    enter(page, "x", "2")
    page.get_by_role("textbox", name=re.compile(r"^\W*x\W*$")).fill("5")
    assert download(page, "Download predictions", tmp_path).read_text().splitlines()[1].startswith("5,")
    page.get_by_role("radio", name="Upload new rows").click()
    chooser = page.get_by_test_id("stMain").locator("input[type=file]")
    chooser.set_input_files({"name": "later.csv", "mimeType": "text/csv", "buffer": b"x\n1\n"})
    expect(page.get_by_text("New rows from “later.csv”")).to_be_visible()
    go(page, "Fit")
    go(page, "Predict")
    expect(page.get_by_text("New rows from “later.csv”")).to_be_visible()


def test_a_refused_paste_is_dismissed_and_leaves_the_data_alone(page):
    upload(page, MINE, "mine.csv")
    expect(equation(page)).to_contain_text("effect")
    page.get_by_role("button", name="Paste cells or text").click()
    page.get_by_label("Rows to paste").fill("only words")
    page.get_by_role("button", name="Use these rows").click()
    expect(page.get_by_role("alert")).to_contain_text("was not loaded")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    go(page, "Data")
    enter(page, "Last data line", "5")
    enter(page, "Rename", "amount")
    expect(page.get_by_test_id("lsq-lines").get_by_role("row").last).to_contain_text("skipped")
    go(page, "Fit")
    expect(equation(page)).to_contain_text("effect = 1 + 2 · amount")
