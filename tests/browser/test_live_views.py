import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import enter, go, hold_slider, new_page, settle, upload, wait_for_views

VIEWS = ["lsq-line", "lsq-loss", "lsq-contour", "lsq-surface"]
POINTS = "dose,effect\n1,3\n2,5\n3,7\n4,9\n"


def paths(page):
    drawn = [
        page.get_by_test_id(view)
        .locator("path.path, path.thin")
        .evaluate_all("all => all.map(p => p.getAttribute('d')).join('')")
        for view in VIEWS
    ]
    return [*drawn, page.get_by_test_id("lsq-equation").inner_text()]


def plot(page, view):
    return page.get_by_test_id(view).locator(".lsq-stage")


def ticks(page, view):
    return page.get_by_test_id(view).locator(".lsq-axes").inner_html()


def drag(page, view, start, end):
    box = plot(page, view).bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=4)
    page.mouse.up()
    settle(page)


def test_upload_switch_methods_and_drag(page):
    upload(page, POINTS)
    equation, verdict = page.get_by_test_id("lsq-equation"), page.get_by_test_id("lsq-verdict")
    for method, says in [
        ("OLS", "by algebra"),
        ("scikit-learn", "agrees with OLS"),
        ("Gradient descent", "Converged in"),
    ]:
        expect(equation).to_contain_text("effect = 1 + 2 · dose")
        page.get_by_text(method, exact=True).click()
        expect(verdict).to_contain_text(says)
        expect(page.get_by_role("slider", name="Learning rate")).to_have_count(int(method == "Gradient descent"))
    settle(page)
    for name in [*VIEWS, "lsq-equation"]:
        expect(page.get_by_test_id(name)).to_be_in_viewport(ratio=1)

    before = ticks(page, "lsq-surface")
    drag(page, "lsq-surface", (0.5, 0.5), (0.7, 0.45))
    drag(page, "lsq-contour", (0.3, 0.4), (0.7, 0.6))
    camera, zoom = ticks(page, "lsq-surface"), ticks(page, "lsq-contour")
    assert camera != before
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()

    seen = paths(page)
    for share, press in ((0.3, True), (0.45, False)):
        hold_slider(page, share, press=press)
        page.wait_for_timeout(300)
        assert all(old != new for old, new in zip(seen, paths(page), strict=True))
        seen = paths(page)
    hold_slider(page, 0.97)
    expect(verdict).to_contain_text("Diverged")
    page.mouse.up()
    settle(page)
    assert not re.search(r"NaN|Infinity|\binf\b", page.locator(".lsq-live").inner_html())
    verdict.get_by_role("button").click()
    expect(verdict).to_contain_text("Converged")
    assert (ticks(page, "lsq-surface"), ticks(page, "lsq-contour")) == (camera, zoom)


def read_off(page, view, pixel):
    """Where a pixel lies, by the axes' own labels."""
    labels = (
        page.get_by_test_id(view)
        .locator(".lsq-axes text")
        .evaluate_all(
            "all => all.map(t => [t.getAttribute('text-anchor'), t.textContent.replace('−', '-'), "
            "t.x.baseVal[0].value, t.y.baseVal[0].value - 4])"
        )
    )
    lines = [
        np.polyfit(*zip(*((place[i], float(text)) for anchor, text, *place in labels if anchor == own), strict=True), 1)
        for i, own in enumerate(["middle", "end"])
    ]
    return [np.polyval(line, at) for line, at in zip(lines, pixel, strict=True)]


def end_of(page, view, layer="path"):
    return list(
        map(float, page.get_by_test_id(view).locator(f"path.{layer}").get_attribute("d").split("L")[-1].split())
    )


def test_the_path_lines_up_with_the_axes_and_the_surface(blank, server):
    blank.goto(f"{server.url}/?example=two&scale=0&rate=0.05&steps=1")
    wait_for_views(blank)
    # One step from (0, 0) on the points (1, 3) and (2, 5), worked by hand.
    intercept, slope = 0.4, 0.65
    cost = ((intercept + slope - 3) ** 2 + (intercept + 2 * slope - 5) ** 2) / 2
    assert read_off(blank, "lsq-contour", end_of(blank, "lsq-contour")) == pytest.approx([intercept, slope], abs=0.02)
    assert read_off(blank, "lsq-loss", end_of(blank, "lsq-loss")) == pytest.approx([1, cost], rel=0.01)
    expect(blank.get_by_test_id("lsq-equation")).to_have_text(
        f"y = 0.4 + 0.65 · x R² {1 - cost:.4g} cost {cost:.4g} rows used 2".replace("-", "−")
    )
    # Seen from any side, the path ends on the painted surface.
    drag(blank, "lsq-surface", (0.5, 0.5), (0.4, 0.55))
    opacity = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[3]"
    assert plot(blank, "lsq-surface").locator("canvas").evaluate(opacity, end_of(blank, "lsq-surface")) > 200


def test_keyboard_box_start_and_playback(page):
    verdict, box = page.get_by_test_id("lsq-verdict"), page.get_by_label("Exact rate")
    page.get_by_role("slider", name="Learning rate").press("End")
    expect(page).to_have_url(re.compile("rate="))
    expect(verdict).to_contain_text("Diverged")
    enter(page, "Exact rate", "0.0123456")
    expect(page).to_have_url(re.compile(r"rate=0\.0123456"))
    enter(page, "Number of steps", "20")
    verdict.get_by_role("button", name="Run until it converges").click()
    expect(verdict).to_contain_text("Converged in")
    expect(box).to_have_value("0.0123456")

    area = plot(page, "lsq-contour").bounding_box()
    page.mouse.click(area["x"] + 200, area["y"] + 60)
    expect(page).to_have_url(re.compile("start="))
    settle(page)
    start = page.get_by_test_id("lsq-contour").locator("path.start").bounding_box()
    assert [start["x"] + start["width"] / 2 - area["x"], start["y"] + start["height"] / 2 - area["y"]] == pytest.approx(
        [200, 60], abs=2
    )

    page.get_by_role("button", name="Textbook").click()
    expect(verdict).to_contain_text("Not converged after 10 steps")
    page.get_by_role("slider", name="Iteration").press("Home")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("y = 0 + 0 · x")
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 1 of 10")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("at step 1 ")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 10 of 10")
    expect(page.get_by_test_id("lsq-equation")).not_to_contain_text("at step")


def test_data_and_choices_survive_a_page_switch_and_stay_private(page, browser, server):
    upload(page, POINTS, "same.csv")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect")
    enter(page, "Exact rate", "0.2")
    for name in ("Compare", "Data", "Fit"):
        go(page, name)
    expect(page.get_by_label("Exact rate")).to_have_value("0.2")
    assert "?" not in page.url

    other = new_page(browser)
    other.goto(server.url)
    wait_for_views(other)
    assert "effect" not in other.inner_text("body")
    upload(other, "dose,effect\n1,0\n2,-5\n", "same.csv")
    expect(other.get_by_test_id("lsq-equation")).to_contain_text("effect = 5 − 5 · dose")
    other.context.close()

    upload(page, "", "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect = 1 + 2 · dose")
    upload(page, POINTS, "same.csv")
    settle(page)
    upload(page, POINTS.replace("9", "4"), "same.csv")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect = 3.5 + 0.5 · dose")
